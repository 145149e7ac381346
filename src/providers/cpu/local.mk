core_sources += src/providers/cpu/cpu.c src/providers/cpu/cpu.h src/providers/cpu/families.def
core_sources += src/providers/cpu/host.c
include src/providers/cpu/gemm/local.mk
