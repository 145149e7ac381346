core_sources += src/providers/cpu/cpu.c src/providers/cpu/cpu.h src/providers/cpu/families.def
core_sources += src/providers/cpu/host.c
include src/providers/cpu/gemm/local.mk
include src/providers/cpu/quantized/local.mk
core_sources += src/providers/cpu/fft.c src/providers/cpu/fft_overlap_add.c
core_sources += src/providers/cpu/fft.h src/providers/cpu/fft_overlap_add.h
core_sources += src/providers/cpu/fft_synthesize.c
simd_sources += src/providers/cpu/fft_overlap_add_simd.c
include src/providers/cpu/pool/local.mk
include src/providers/cpu/recurrent/local.mk
include src/providers/cpu/conv/local.mk
include src/providers/cpu/tile/local.mk
include src/providers/cpu/move/local.mk
include src/providers/cpu/map/local.mk
include src/providers/cpu/reduce/local.mk
core_sources += src/providers/cpu/stop.h
