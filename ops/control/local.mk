core_sources += ops/control/constant.c ops/control/expansion.c ops/control/expansion.h
core_sources += ops/control/flow.c ops/control/scan.c
