core_sources += src/providers/cpu/map/loop.h
core_sources += src/providers/cpu/map/map.c
core_sources += src/providers/cpu/map/program.c
core_sources += src/providers/cpu/map/program.h
core_sources += src/providers/cpu/map/widened.c
simd_sources += src/providers/cpu/map/map_loops.c
simd_sources += src/providers/cpu/map/sweep.h
