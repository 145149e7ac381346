core_sources += ops/fused/operands.c ops/fused/operands.h ops/fused/layers.c ops/fused/norms.c
core_sources += ops/fused/attention.c ops/fused/group_query.c ops/fused/rotary.c
