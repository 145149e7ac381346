/* Rewrites make a draft cheaper without changing what it computes, beyond rounding. They match on
 * primitives and on the values of constants, never on names. */
#ifndef PH_PLAN_REWRITE_REWRITE_H
#define PH_PLAN_REWRITE_REWRITE_H

#include "plan/draft.h"

typedef enum ph_rewrite { PH_REWRITE_WRITE_IN_PLACE, PH_REWRITE_COUNT } ph_rewrite;

const char *ph_rewrite_name(ph_rewrite rewrite);

/* Takes a scheduled draft, and leaves one. */
void ph_rewrite_steps(ph_draft *draft);

/* Has steps write their results where a copy would have put them. After this a buffer may have
 * several writers, so the draft cannot be scheduled again. */
void ph_write_in_place(ph_draft *draft);

#endif
