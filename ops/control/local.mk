core_sources += ops/control/constant.c ops/control/flow.c
