core_sources += ops/math/activation.c ops/math/elementwise.c ops/math/pow.c ops/math/reduce.c
core_sources += ops/math/activation.h ops/math/log_cum_sum_exp.c
