/* Streaming models replace a cache slice by slice, and read its old slices in between. With those
 * reads sent to the original, a cache that is replaced entirely need not be copied first. */
#include "plan/rewrite/rule.h"

enum { BASE, UPDATE, LONGEST_CHAIN = 32 };

/* Whether a step assigns to one slice of a tensor. */
static bool is_update(const ph_step *step)
{
    if (!step || step->primitive != PH_ASSEMBLE || step->input_count != 2)
        return false;
    ph_view base = ph_piece_target(step, BASE);
    return ph_same_view(&base, ph_step_output(step, 0));
}

static bool are_apart(const ph_view *a, const ph_view *b, const ph_extents *tensor)
{
    ph_walk first, second;
    if (!ph_find_walk(a, tensor, &first) || !ph_find_walk(b, tensor, &second))
        return false;
    for (int d = 0; d < tensor->rank; d++)
        if (ph_less(first.high[d], second.low[d]) || ph_less(second.high[d], first.low[d]))
            return true;
    return false;
}

/* Only as far as an input of the plan: a late read of a result would keep it from being updated in
 * place. */
static bool find_original(const ph_view *view, ph_view *original)
{
    *original = *view;
    for (int depth = 0; depth < LONGEST_CHAIN; depth++) {
        const ph_step *step = ph_made_by(original, PH_ASSEMBLE);
        if (!is_update(step))
            return depth > 0 && !ph_producer(original);
        const ph_extents *tensor = &ph_step_output(step, 0)->shape;
        ph_view target = ph_piece_target(step, UPDATE);
        ph_walk walk;
        if (!are_apart(original, &target, tensor) || !ph_find_walk(original, tensor, &walk))
            return false;
        *original = ph_walk_over(original, &walk, step->operands[BASE]);
    }
    return false;
}

const ph_view *ph_read_past_updates(ph_draft *draft, ph_step *step)
{
    for (int i = 0; i < step->input_count; i++) {
        ph_view original;
        if (ph_made_by(step->operands[i], PH_ASSEMBLE) &&
            find_original(step->operands[i], &original))
            ph_draft_set_input(draft, step, i, ph_keep_view(&draft->lowering, &original));
    }
    return NULL;
}

/* The update that made a step's base, if nothing else needs it. */
static const ph_step *previous_update(const ph_step *step)
{
    const ph_view *base = step->operands[BASE];
    const ph_step *previous = ph_made_by(base, PH_ASSEMBLE);
    bool follows = is_update(previous) && ph_is_read_once(base) &&
                   ph_same_view(base, ph_step_output(previous, 0));
    return follows ? previous : NULL;
}

const ph_view *ph_join_updates(ph_draft *draft, ph_step *step)
{
    if (!is_update(step))
        return NULL;
    const ph_view *pieces[LONGEST_CHAIN], *output = ph_step_output(step, 0);
    ph_view targets[LONGEST_CHAIN];
    ph_place places[LONGEST_CHAIN];
    int count = 0;
    ph_extent left = ph_size(output);
    for (const ph_step *next = step; ph_less(0, left); next = previous_update(next), count++) {
        if (!next || count == LONGEST_CHAIN)
            return NULL;
        pieces[count] = next->operands[UPDATE];
        places[count] = ((const ph_place *)next->extents)[UPDATE];
        targets[count] = ph_piece_target(next, UPDATE);
        left = ph_sub(left, ph_size(pieces[count]));
    }
    for (int i = 0; i < count; i++)
        for (int k = 0; k < i; k++)
            if (!are_apart(&targets[i], &targets[k], &output->shape))
                return NULL;
    ph_draft_replace(draft, step,
                     &(ph_emission){PH_ASSEMBLE, .inputs = pieces, .input_count = count,
                                    PH_PLACES(places, count)},
                     NULL);
    return NULL;
}
