core_sources += ops/math/activation.c ops/math/elementwise.c ops/math/pow.c ops/math/reduce.c
