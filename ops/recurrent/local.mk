core_sources += ops/recurrent/recurrent.c ops/recurrent/linear_attention.c
