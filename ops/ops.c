#include "ops/ops.h"

ph_registry ph_operators(void)
{
    static const ph_operator *const tables[] = {
#define PH_OPERATOR_TABLE(name) ph_##name##_operators,
#include "ops/tables.def"
#undef PH_OPERATOR_TABLE
        NULL};
    return tables;
}
