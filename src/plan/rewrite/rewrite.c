#include "plan/rewrite/rewrite.h"

const char *ph_rewrite_name(ph_rewrite rewrite)
{
    static const char *const names[PH_REWRITE_COUNT] = {"write-in-place"};
    return names[rewrite];
}

void ph_rewrite_steps(ph_draft *draft)
{
    (void)draft;
}
