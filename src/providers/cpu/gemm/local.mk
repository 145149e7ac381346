core_sources += src/providers/cpu/gemm/gemm.c
core_sources += src/providers/cpu/gemm/integer.c
core_sources += src/providers/cpu/gemm/product.c src/providers/cpu/gemm/product.h
core_sources += src/providers/cpu/gemm/real.c src/providers/cpu/gemm/real.h
simd_sources += src/providers/cpu/gemm/blocks.c
simd_sources += src/providers/cpu/gemm/pack.c
simd_sources += src/providers/cpu/gemm/tiles.c src/providers/cpu/gemm/tiles.h
core_sources += src/providers/cpu/gemm/openblas.c src/providers/cpu/gemm/openblas.h
