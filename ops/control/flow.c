/* The linker checks the graphs of these two, and the planner runs them. */
#include "ops/ops.h"

const ph_operator ph_flow_operators[] = {
    {"If", 1, 1, 1, PH_MANY, PH_BOOLS, .flags = PH_BRANCHES},
    {"Loop", 1, 2, PH_MANY, PH_MANY, PH_STORED_TYPES, .flags = PH_LOOPS},
    {0},
};
