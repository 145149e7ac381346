core_sources += ops/recurrent/recurrent.c
