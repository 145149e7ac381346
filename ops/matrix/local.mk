core_sources += ops/matrix/matmul.c ops/matrix/matmul.h
core_sources += ops/matrix/attention.c
core_sources += ops/matrix/einsum.c
