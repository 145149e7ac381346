core_sources += ops/ops.c ops/ops.h ops/tables.def
