/* Rewrites make a draft cheaper without changing what it computes, beyond rounding. They match on
 * primitives and on the values of constants, never on names. */
#ifndef PH_PLAN_REWRITE_REWRITE_H
#define PH_PLAN_REWRITE_REWRITE_H

#include "plan/draft.h"

typedef enum ph_rewrite {
    PH_REWRITE_PHASE,
    PH_REWRITE_SKIP_COPY,
    PH_REWRITE_SIMPLIFY,
    PH_REWRITE_UNROUND,
    PH_REWRITE_BYTE_PRODUCT,
    PH_REWRITE_TABULATE,
    PH_REWRITE_PACKED_WEIGHTS,
    PH_REWRITE_NORMALIZE,
    PH_REWRITE_JOIN_UPDATES,
    PH_REWRITE_OVERLAP_ADD,
    PH_REWRITE_BAKED_DFT,
    PH_REWRITE_FFT_CONVOLUTION,
    PH_REWRITE_POLYPHASE,
    PH_REWRITE_CROP,
    PH_REWRITE_FOLD_PAD,
    PH_REWRITE_FFT_WINDOW,
    PH_REWRITE_FFT_POWER,
    PH_REWRITE_FFT_BANK,
    PH_REWRITE_FFT_LOG,
    PH_REWRITE_FFT_MASK,
    PH_REWRITE_FFT_HALVES,
    PH_REWRITE_FFT_OVERLAP_ADD,
    PH_REWRITE_PAD_ENDS_ONLY,
    PH_REWRITE_EPILOGUE,
    PH_REWRITE_PROLOGUE,
    PH_REWRITE_FUSE_MAPS,
    PH_REWRITE_SPLIT_ATTENTION,
    PH_REWRITE_LAYOUT,
    PH_REWRITE_WRITE_IN_PLACE,
    PH_REWRITE_GROW_IN_PLACE,
    PH_REWRITE_COUNT
} ph_rewrite;

static inline uint64_t ph_rewrite_bit(ph_rewrite rewrite)
{
    return (uint64_t)1 << rewrite;
}

const char *ph_rewrite_name(ph_rewrite rewrite);

/* A bit for each of the names, which commas separate. NULL is none. */
phasor_status *ph_rewrites_named(const char *names, uint64_t *rewrites);

static inline bool ph_may_rewrite(const ph_draft *draft, ph_rewrite rewrite)
{
    return draft->allowed_rewrites & ph_rewrite_bit(rewrite);
}

/* Schedules a draft as it was traced, mends its phases, and finds what each step's readers need. */
void ph_ready_draft(ph_draft *draft);
/* Does that, and leaves the steps that will run, in their order. */
void ph_rewrite_draft(ph_draft *draft);

/* Has steps write their results where a copy would have put them. After this a buffer may have
 * several writers, so the draft cannot be scheduled again. */
void ph_write_in_place(ph_draft *draft);

#endif
