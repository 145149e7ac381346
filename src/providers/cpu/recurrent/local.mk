core_sources += src/providers/cpu/recurrent/recurrent.c src/providers/cpu/recurrent/cells.h
simd_sources += src/providers/cpu/recurrent/cells.c src/providers/cpu/recurrent/gates.h
simd_sources += src/providers/cpu/recurrent/shares.h
