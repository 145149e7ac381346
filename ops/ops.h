#ifndef PH_OPS_OPS_H
#define PH_OPS_OPS_H

#include "kernel/operator.h"

#define PH_OPERATOR_TABLE(name) extern const ph_operator ph_##name##_operators[];
#include "ops/tables.def"
#undef PH_OPERATOR_TABLE

/* Every operator that we have. */
ph_registry ph_operators(void);

#endif
