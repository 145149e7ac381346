core_sources += src/providers/cpu/conv/conv.c src/providers/cpu/conv/plan.h
core_sources += src/providers/cpu/conv/problem.c src/providers/cpu/conv/problem.h
core_sources += src/providers/cpu/conv/direct_plan.c src/providers/cpu/conv/winograd_plan.c
core_sources += src/providers/cpu/conv/pool.c src/providers/cpu/conv/pool.h
simd_sources += src/providers/cpu/conv/direct.c src/providers/cpu/conv/pack.c
simd_sources += src/providers/cpu/conv/tiles.c src/providers/cpu/conv/tiles.h
simd_sources += src/providers/cpu/conv/winograd.c src/providers/cpu/conv/points.h
simd_sources += src/providers/cpu/conv/pool_rows.c src/providers/cpu/conv/quads.h
