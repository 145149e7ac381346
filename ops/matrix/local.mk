core_sources += ops/matrix/matmul.c ops/matrix/matmul.h
