/* Multiplies floats where a model would first round them to bytes over their whole range.
 *
 * That rounding is there only for speed, and the result without it is nearer to the float model's.
 * It goes where floats are faster, and in a stream, which never knows the whole range. */
#include "plan/rewrite/quantized.h"

/* The floats behind levels that were fitted to them, or NULL. */
static const ph_view *unrounded(ph_lowering *l, const ph_view *levels, const ph_view *zero,
                                const ph_step **fit)
{
    ph_view x;
    *fit = ph_fit_behind(levels, PH_FITTED_LEVELS);
    if (!*fit || ph_fit_behind(zero, PH_FITTED_ZERO) != *fit ||
        !ph_look_through(levels, (*fit)->operands[0], &x))
        return NULL;
    return ph_keep_view(l, &x);
}

/* The step that makes all that `view` shows, in that order. */
static const ph_step *maker_of(const ph_view *view, ph_primitive primitive)
{
    const ph_step *step = ph_made_by(view, primitive);
    return step && ph_is_dense(view) && ph_equal(ph_size(view), ph_size(ph_step_output(step, 0)))
               ? step
               : NULL;
}

static const ph_view *cast_from(const ph_view *view)
{
    const ph_step *cast = maker_of(view, PH_MAP);
    return ph_only_op(cast) == PH_MAP_CAST ? cast->operands[0] : NULL;
}

/* The weights' scale, if `factor` is that times the fitted one: a vector along the product's
 * `axis`. */
static const ph_view *weights_scale(ph_draft *draft, const ph_view *factor, const ph_step *fit,
                                    const ph_step *product, int axis)
{
    const ph_view *scale = ph_beside_fitted_scale(&draft->lowering, factor, fit);
    ph_view shaped;
    if (!scale || !ph_try_reshape(scale, &ph_step_output(product, 0)->shape, &shaped) ||
        !ph_varies_only_along(&shaped, axis))
        return NULL;
    return ph_line_of(draft, &shaped, axis);
}

static const ph_view *multiply(ph_draft *draft, const ph_step *step, const ph_view *factor)
{
    ph_lowering *l = &draft->lowering;
    const ph_step *fit;
    const ph_view *x = unrounded(l, step->operands[PH_A], ph_step_input(step, PH_A_ZERO), &fit);
    const ph_view *scale = x ? weights_scale(draft, factor, fit, step, x->shape.rank - 1) : NULL;
    if (!scale || step->operands[PH_ADDEND])
        return NULL;
    return ph_matmul(
        l, x,
        ph_dequantize(l, (ph_quantized){step->operands[PH_B], scale, step->operands[PH_B_ZERO]}),
        NULL);
}

/* A small layer takes no time either way, and so stays exactly as it was written. On a plane, the
 * transforms gain as much as dot instructions would after two more passes over the input. */
static bool floats_convolve_faster(ph_lowering *l, const ph_step *step, const ph_view *w)
{
    enum { LEAST_PRODUCTS = 1 << 22, PLANE_RANK = 4 };
    const ph_view *y = ph_step_output(step, 0);
    const bool may_transform = !l->planning->processor.has_byte_dots || w->shape.rank == PLANE_RANK;
    return (ph_repays_packing(step) ? may_transform && ph_repays_transforms(l, step, w)
                                    : ph_less(ph_size(w), ph_size(y))) &&
           !ph_less(ph_mul(ph_size(y), ph_count(w) / ph_dim(w, 0)), LEAST_PRODUCTS);
}

static const ph_view *convolve(ph_draft *draft, const ph_step *step, const ph_view *factor)
{
    ph_lowering *l = &draft->lowering;
    const ph_step *fit;
    ph_quantized rounded, w;
    if (ph_step_input(step, 2) || !ph_find_centred(l, step->operands[0], &rounded) ||
        !ph_find_centred(l, step->operands[1], &w))
        return NULL;
    const ph_view *x = unrounded(l, rounded.levels, rounded.zero, &fit);
    w.scale = x ? weights_scale(draft, factor, fit, step, 1) : NULL;
    if (!w.scale)
        return NULL;
    while (w.scale->shape.rank < w.levels->shape.rank)
        w.scale = ph_insert_axis(l, w.scale, -1);
    const ph_view *filters = ph_dequantize(l, w);
    if (!ph_is_endless(l) && !floats_convolve_faster(l, step, filters))
        return NULL;
    ph_inherit(draft, step);
    return ph_emit(l, &(ph_emission){PH_CONV, step->params, step->params_size,
                                     PH_INPUTS(x, filters, NULL),
                                     PH_OUTPUT(x->type, ph_step_output(step, 0)->shape)})[0];
}

/* It looks at the step that scales sums, or levels, back. */
const ph_view *ph_unround(ph_draft *draft, ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    if (ph_only_op(step) != PH_MAP_MUL || step->operands[0]->type != PHASOR_FLOAT32)
        return NULL;
    const ph_view *factor = step->operands[1], *sums = cast_from(step->operands[0]);
    const ph_step *fit = ph_fit_behind(factor, PH_FITTED_SCALE), *same;
    ph_quantized rounded;
    if (fit && ph_is_endless(l) && ph_find_centred(l, step->operands[0], &rounded)) {
        const ph_view *x = unrounded(l, rounded.levels, rounded.zero, &same);
        return same == fit ? x : NULL;
    }
    if (!sums || sums->type != PHASOR_INT32)
        return NULL;
    const ph_step *product = maker_of(sums, PH_GEMM),
                  *convolution = maker_of(cast_from(sums), PH_CONV);
    if (product && ph_is_endless(l))
        return multiply(draft, product, factor);
    return convolution ? convolve(draft, convolution, factor) : NULL;
}
