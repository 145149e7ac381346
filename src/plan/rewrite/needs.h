/* What a result's readers need of it beyond a small error. A shortcut that would take such a thing
 * away is not taken. */
#ifndef PH_PLAN_REWRITE_NEEDS_H
#define PH_PLAN_REWRITE_NEEDS_H

#include "plan/draft.h"

enum {
    PH_NEEDS_EXACT_SUMS = 1 << 0, /* it is compared or made an integer, so the last bit counts */
    PH_NEEDS_ITS_NOISE = 1 << 1,  /* a logarithm or divisor: rounding noise keeps that finite */
    PH_NEEDS_DENORMALS = 1 << 2   /* the same of numbers too small to be normal */
};

/* Needs ride above a step's rewrites, so that whatever replaces or absorbs it inherits them. */
enum { PH_NEEDS_SHIFT = 48 };

/* So does the side that a step was placed on before the rewrites. */
#define PH_PLACED_ON_DEVICE ((uint64_t)1 << 63)

static inline bool ph_needs(const ph_step *step, unsigned need)
{
    return step->rewrites >> PH_NEEDS_SHIFT & need;
}

/* Marks the steps of a scheduled draft that has not been rewritten. It starts from the needs of
 * the exports. */
void ph_find_needs(ph_draft *draft);

#endif
