#include "plan/rewrite/quantized.h"

#include <math.h>
#include <string.h>

const ph_view *ph_operand_behind(ph_lowering *l, const ph_view *view, ph_map_op op, int index)
{
    const ph_step *step = view ? view->buffer->producer : NULL;
    ph_view operand;
    if (!step || ph_only_op(step) != op || ph_step_output(step, 0)->type != view->type ||
        !ph_look_through(view, step->operands[index], &operand))
        return NULL;
    return ph_keep_view(l, &operand);
}

bool ph_find_centred(ph_lowering *l, const ph_view *view, ph_quantized *found)
{
    const ph_view *uncentred = ph_operand_behind(l, view, PH_MAP_SUB, 0);
    const ph_view *levels = ph_operand_behind(l, uncentred ? uncentred : view, PH_MAP_CAST, 0);
    if (!levels || !ph_type_in(levels->type, PH_BYTES) || !ph_type_in(view->type, PH_REALS))
        return false;
    const ph_view *zero =
        ph_operand_behind(l, ph_operand_behind(l, view, PH_MAP_SUB, 1), PH_MAP_CAST, 0);
    *found = (ph_quantized){levels, NULL, zero};
    return !uncentred || (zero && zero->type == levels->type);
}

bool ph_find_dequantized(ph_lowering *l, const ph_view *view, ph_quantized *found)
{
    if (!ph_find_centred(l, ph_operand_behind(l, view, PH_MAP_MUL, 0), found))
        return false;
    found->scale = ph_operand_behind(l, view, PH_MAP_MUL, 1);
    return found->scale && view->type == PHASOR_FLOAT32;
}

const ph_step *ph_fit_behind(const ph_view *view, int output)
{
    const ph_step *fit = ph_producer(view);
    const ph_view *given =
        fit && fit->primitive == PH_FIT_BYTES ? ph_step_output(fit, output) : NULL;
    return given && given->buffer == view->buffer && given->type == view->type ? fit : NULL;
}

const ph_view *ph_beside_fitted_scale(ph_lowering *l, const ph_view *scale, const ph_step *fit)
{
    if (ph_fit_behind(scale, PH_FITTED_SCALE) == fit)
        return ph_broadcast(l, ph_scalar(l, scale->type, 1), scale->shape);
    for (int side = 0; side < 2; side++)
        if (ph_fit_behind(ph_operand_behind(l, scale, PH_MAP_MUL, side), PH_FITTED_SCALE) == fit)
            return ph_operand_behind(l, scale, PH_MAP_MUL, 1 - side);
    return NULL;
}

enum { FIXED_PARAMS = offsetof(ph_byte_product_params, patches.positions) };

const ph_view *ph_byte_product(ph_lowering *l, const ph_byte_product_params *params,
                               const ph_extent positions[PH_MAX_SPATIAL],
                               const ph_view *const inputs[PH_Y], ph_result y)
{
    static const ph_extent none[PH_MAX_SPATIAL];
    return ph_emit(l, &(ph_emission){PH_BYTE_PRODUCT, params, FIXED_PARAMS, inputs, PH_Y, &y, 1,
                                     params->patches.rank ? positions : none, PH_MAX_SPATIAL})[0];
}

ph_byte_product_params ph_byte_params_of(const ph_step *step)
{
    ph_byte_product_params params = {.y_scale = 1};
    if (step->primitive == PH_BYTE_PRODUCT)
        memcpy(&params, step->params, FIXED_PARAMS);
    return params;
}

/* ---- Bytes stay bytes ---- */

/* The levels that x was dequantised from, if this scale and zero point would give them back. */
static const ph_view *same_levels(ph_lowering *l, const ph_view *x, double scale, double zero,
                                  phasor_type type)
{
    ph_quantized source;
    const bool is_ordinary = fabs(scale) > 0x1p-100 && fabs(scale) < 0x1p100;
    return is_ordinary && ph_find_dequantized(l, x, &source) && source.levels->type == type &&
                   ph_is_all(l, source.scale, scale) && ph_is_all(l, source.zero, zero)
               ? source.levels
               : NULL;
}

/* Quantising undoes a dequantisation, and goes before padding, which a convolution can then supply.
 */
const ph_view *ph_keep_levels(ph_draft *draft, ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    const ph_view *y = ph_step_output(step, 0);
    double scale, zero;
    if (ph_only_op(step) != PH_MAP_QUANTIZE || !ph_known_scalar(l, step->operands[1], &scale) ||
        !ph_known_scalar(l, step->operands[2], &zero))
        return NULL;
    const ph_view *x = step->operands[0];
    const ph_step *pad = ph_made_by(x, PH_PAD);
    if (!pad || ph_step_input(pad, 1) || !ph_is_read_once(x) || !ph_pull_back(draft, x, x) ||
        !(fabs(scale) > 0))
        return same_levels(l, x, scale, zero, y->type);
    const ph_view *levels = same_levels(l, pad->operands[0], scale, zero, y->type);
    if (!levels)
        levels = ph_to_levels(l, pad->operands[0], ph_scalar(l, x->type, scale),
                              ph_scalar(l, x->type, zero), y->type);
    const ph_view *padded =
        ph_emit(l, &(ph_emission){PH_PAD, pad->params, pad->params_size,
                                  PH_INPUTS(levels, ph_scalar(l, y->type, zero)),
                                  PH_OUTPUT(y->type, ph_step_output(pad, 0)->shape), pad->extents,
                                  pad->extent_count})[0];
    return ph_moved_to(draft, x, padded);
}
