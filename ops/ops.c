#include "ops/ops.h"

#include "base/subset.h"

ph_registry ph_operators(void)
{
    static const ph_operator *const tables[] = {
#ifdef PH_FOR_MODELS
        PH_CHOSEN_OPERATORS
#else
#define PH_OPERATOR_TABLE(name) ph_##name##_operators,
#include "ops/tables.def"
#undef PH_OPERATOR_TABLE
#endif
            NULL};
    return tables;
}
