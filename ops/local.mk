core_sources += ops/ops.c ops/ops.h ops/tables.def
include ops/signal/local.mk
