core_sources += src/providers/cpu/pool/pool.c src/providers/cpu/pool/pool.h
simd_sources += src/providers/cpu/pool/pool_lanes.c src/providers/cpu/pool/slide.h
