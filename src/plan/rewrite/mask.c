/* A synthesis multiplies by a real mask as it loads a spectrum, so that the masked one is never in
 * memory. */
#include "plan/rewrite/rule.h"

enum { SPECTRA, WINDOW, MASK };

typedef struct factors {
    ph_view spectrum, mask;
} factors;

/* Of the product that `view` alone reads, with the mask as this operand. */
static bool find_factors(ph_draft *draft, const ph_view *view, int mask, factors *found)
{
    const ph_step *product = ph_made_by(view, PH_MAP);
    if (ph_only_op(product) != PH_MAP_MUL || !ph_is_read_once(view) ||
        !ph_look_through(view, product->operands[mask], &found->mask) ||
        !ph_look_through(view, product->operands[1 - mask], &found->spectrum))
        return false;
    draft->lowering.rewrites |= product->rewrites;
    return true;
}

/* Exporters mask the real and the imaginary parts by themselves, and join them again. */
static bool find_joined_factors(ph_draft *draft, const ph_view *view, int mask, factors *found)
{
    const ph_step *join = ph_made_by(view, PH_ASSEMBLE);
    if (!join || join->input_count != 2 || !ph_is_read_once(view))
        return false;
    const ph_view *joined = ph_step_output(join, 0);
    const int last = joined->shape.rank - 1;
    factors parts[2];
    for (int i = 0; i < 2; i++) {
        const ph_view target = ph_piece_target(join, i);
        if (!ph_is_number(ph_length(joined, last)) || ph_dim(joined, last) != 2 ||
            !ph_same_view(&target, ph_slice(&draft->lowering, joined, last, i, 1, 1)) ||
            !find_factors(draft, join->operands[i], mask, &parts[i]))
            return false;
    }
    factors whole = parts[0];
    whole.spectrum.shape = whole.mask.shape = joined->shape;
    whole.spectrum.strides[last] = ph_sub(parts[1].spectrum.offset, parts[0].spectrum.offset);
    whole.mask.strides[last] = ph_number(0);
    parts[1].spectrum.offset = parts[0].spectrum.offset;
    return ph_same_view(&parts[0].spectrum, &parts[1].spectrum) &&
           ph_same_view(&parts[0].mask, &parts[1].mask) &&
           ph_look_through(view, &whole.spectrum, &found->spectrum) &&
           ph_look_through(view, &whole.mask, &found->mask);
}

const ph_view *ph_fold_mask(ph_draft *draft, ph_step *step)
{
    /* A mask that is not contiguous needs tiles, and longer ones overflow the second cache. */
    enum { LONGEST_TILE = 2048 };
    ph_lowering *l = &draft->lowering;
    const ph_synthesize_params *params = step->params;
    if (step->primitive != PH_SYNTHESIZE)
        return NULL;
    const ph_view *x = step->operands[SPECTRA];
    for (int mask = 0; mask < 2; mask++) {
        factors found;
        if ((!find_factors(draft, x, mask, &found) &&
             !find_joined_factors(draft, x, mask, &found)) ||
            ph_moves_along(&found.mask, x->shape.rank - 1))
            continue;
        if (params->fft.length > LONGEST_TILE && !ph_equal(ph_stride(&found.mask, -2), 1))
            return NULL;
        const ph_view *inputs[] = {ph_keep_view(l, &found.spectrum), ph_step_input(step, WINDOW),
                                   ph_keep_view(l, &found.mask)};
        return ph_emit_like(draft, step, params, inputs, MASK + 1, &ph_step_output(step, 0)->shape);
    }
    return NULL;
}
