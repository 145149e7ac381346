/* A step down a tree is a load that waits for the last, and a turn that no processor can predict.
 * So several walks go in step, and take their turns by arithmetic. */
#include <math.h>
#include <stdlib.h>

#include "ops/ml/forest.h"

enum {
    WALKS = 8,
    /* A tree stays in the cache for so many rows. */
    ROWS_PER_BLOCK = 512,
    STEPS_PER_LOOK_AT_THE_CLOCK = 1 << 14
};

typedef struct walks {
    uint32_t at[WALKS];
    const void *features[WALKS];
    double *scores[WALKS];
} walks;

/* For a missing value, or a test of membership. */
static PH_NOINLINE uint32_t unordered_side(const ph_forest *forest, uint32_t at, double value)
{
    const ph_fork_detail *detail = &ph_details_of(forest)[at];
    if (isnan(value))
        return detail->missing_side;
    return bsearch(&(ph_vote){.value = value}, ph_votes_of(forest) + detail->first, detail->count,
                   sizeof(ph_vote), ph_compare_members) != NULL;
}

/* Returns the number of steps. */
PH_INLINE int64_t descend(const ph_forest *forest, walks *w, bool is_double)
{
    const ph_fork *forks = ph_forks_of(forest);
    int64_t steps = 0;
    for (uint32_t moved = 1; moved; steps++) {
        moved = 0;
        PH_UNROLL
        for (int i = 0; i < WALKS; i++) {
            const uint32_t at = w->at[i];
            const ph_fork fork = forks[at];
            const double value = is_double ? ((const double *)w->features[i])[fork.feature]
                                           : ((const float *)w->features[i])[fork.feature];
            uint32_t side = isgreater(value, fork.threshold);
            if (__builtin_expect(isunordered(value, fork.threshold), 0))
                side = unordered_side(forest, at, value);
            w->at[i] = fork.next + side;
            moved |= fork.next ^ at;
        }
    }
    return steps;
}

/* Returns the number of votes. */
static int64_t cast_votes(const ph_forest *forest, const walks *w, int count)
{
    const ph_fork_detail *details = ph_details_of(forest);
    const ph_vote *votes = ph_votes_of(forest);
    const int64_t aggregate = forest->aggregate;
    int64_t cast = 0;
    for (int i = 0; i < count; i++) {
        const ph_fork_detail leaf = details[w->at[i]];
        for (const ph_vote *vote = votes + leaf.first; vote < votes + leaf.first + leaf.count;
             vote++) {
            double *score = &w->scores[i][vote->target];
            *score = aggregate <= PH_AGGREGATE_SUM   ? *score + vote->value
                     : aggregate == PH_AGGREGATE_MIN ? fmin(*score, vote->value)
                                                     : fmax(*score, vote->value);
        }
        cast += leaf.count;
    }
    return cast;
}

/* Each row meets the trees in their order, so its result does not depend on the batch. */
static phasor_status *walk_block(const ph_host_call *call, int64_t first_row, int64_t end_row)
{
    const ph_tensor *x = call->inputs;
    const ph_forest *forest = call->inputs[1].data;
    const int64_t row_bytes = x->shape.dims[1] * (int64_t)phasor_type_size(x->type);
    for (int64_t tree = 0, row = first_row, steps = 0; tree < forest->tree_count;) {
        walks w;
        int count = 0;
        /* Spare walks go down the last tree again, and do not vote. */
        for (int i = 0; i < WALKS; i++) {
            w.at[i] = (uint32_t)ph_min(tree, forest->tree_count - 1);
            w.features[i] = (const char *)x->data + row * row_bytes;
            w.scores[i] = (double *)call->outputs[0] + row * forest->target_count;
            count += tree < forest->tree_count;
            if (++row == end_row) {
                row = first_row;
                tree++;
            }
        }
        steps += x->type == PHASOR_FLOAT64 ? descend(forest, &w, true) : descend(forest, &w, false);
        steps += cast_votes(forest, &w, count);
        if (steps > STEPS_PER_LOOK_AT_THE_CLOCK) {
            PH_TRY(ph_check_stop(call->stop));
            steps = 0;
        }
    }
    return NULL;
}

phasor_status *ph_walk_forest(const ph_host_call *call)
{
    const ph_forest *forest = call->inputs[1].data;
    const int64_t rows = call->inputs[0].shape.dims[0];
    const bool sums = forest->aggregate <= PH_AGGREGATE_SUM;
    for (int64_t row = 0; row < rows; row += ROWS_PER_BLOCK) {
        const int64_t end = ph_min(row + ROWS_PER_BLOCK, rows);
        const int64_t count = (end - row) * forest->target_count;
        double *scores = (double *)call->outputs[0] + row * forest->target_count;
        if (row)
            PH_TRY(ph_check_stop(call->stop));
        for (int64_t i = 0; i < count; i++)
            scores[i] = sums ? 0 : NAN;
        PH_TRY(walk_block(call, row, end));
        for (int64_t i = 0; !sums && i < count; i++)
            scores[i] = isnan(scores[i]) ? 0 : scores[i];
    }
    return NULL;
}
