/* Multiplies the bytes themselves, where both factors of a product or convolution come from bytes.
 * The sums are then exact, and are scaled once. */
#include "kernel/filter.h"
#include "plan/rewrite/linear.h"
#include "plan/rewrite/quantized.h"

/* Beyond this, a sum of products of bytes could overflow int32. */
enum { MOST_TERMS = INT32_MAX / (255 * 255) };
/* Less than this does not repay packing. */
enum { LEAST_TERMS = 16, LEAST_FILTERS = 4 };

/* Drops the repeats of the zero point and the scale along an axis. Fails if they vary there. */
static bool hold_along(ph_lowering *l, ph_quantized *f, int axis)
{
    if ((f->scale && ph_moves_along(f->scale, axis)) || (f->zero && ph_moves_along(f->zero, axis)))
        return false;
    f->scale = f->scale ? ph_slice(l, f->scale, axis, 0, 1, 1) : NULL;
    f->zero = f->zero ? ph_slice(l, f->zero, axis, 0, 1, 1) : NULL;
    return true;
}

static const ph_view *scaled(ph_lowering *l, const ph_view *sums, const ph_view *a_scale,
                             const ph_view *b_scale)
{
    return ph_scale_sums(l, sums, ph_binary(l, PH_MAP_MUL, a_scale, b_scale));
}

static const ph_view *multiply(ph_lowering *l, const ph_step *step, ph_quantized a, ph_quantized b)
{
    const ph_extent terms = ph_length(a.levels, -1);
    if (ph_less(terms, LEAST_TERMS) || ph_less(MOST_TERMS, terms) || !hold_along(l, &a, -1) ||
        !hold_along(l, &b, -2))
        return NULL;
    const ph_view *sums =
        ph_byte_matmul(l, (ph_byte_operands){a.levels, b.levels, NULL, a.zero, b.zero});
    const ph_view *y = scaled(l, sums, a.scale, b.scale), *addend = ph_step_input(step, 2);
    return addend ? ph_binary(l, PH_MAP_ADD, y, addend) : y;
}

static int64_t terms_of(const ph_step *convolution)
{
    const ph_extents *w = &convolution->operands[1]->shape;
    return ph_pin(ph_extents_product(w, 1, w->rank));
}

bool ph_repays_packing(const ph_step *convolution)
{
    const ph_extents *y = &ph_step_output(convolution, 0)->shape;
    const int64_t groups = ((const ph_conv_params *)convolution->params)->groups;
    return terms_of(convolution) >= LEAST_TERMS && ph_pin(y->dims[1]) / groups >= LEAST_FILTERS;
}

/* The transforms make the weights many times larger, which matters little beside a far larger
 * result. */
bool ph_repays_transforms(ph_lowering *l, const ph_step *convolution, const ph_view *weights)
{
    enum { LEAST_CHANNELS = 32, LEAST_TAPS = 3, RESULTS_TO_A_WEIGHT = 16 };
    const ph_window *window = &((const ph_conv_params *)convolution->params)->window;
    bool can =
        ph_is_constant(weights) && ph_dim(weights, 1) >= LEAST_CHANNELS && weights->shape.rank <= 4;
    for (int axis = 2; axis < weights->shape.rank; axis++)
        can = can && ph_dim(weights, axis) >= LEAST_TAPS && window->strides[axis - 2] == 1;
    if (!can || !ph_less(ph_mul(ph_size(weights), RESULTS_TO_A_WEIGHT),
                         ph_size(ph_step_output(convolution, 0))))
        return false;
    const ph_array filters = ph_pinned_array(weights);
    return !ph_examine_filters(l->planning, &filters, 0);
}

static bool bytes_convolve_faster(ph_lowering *l, const ph_step *step)
{
    return ph_repays_packing(step) && (l->planning->processor.has_byte_dots ||
                                       !ph_repays_transforms(l, step, step->operands[1]));
}

/* Then its patches are its input. */
static bool is_pointwise(const ph_step *step)
{
    const ph_window *window = &((const ph_conv_params *)step->params)->window;
    const ph_view *x = step->operands[0], *y = ph_step_output(step, 0);
    for (int axis = 2; axis < x->shape.rank; axis++)
        if (ph_dim(step->operands[1], axis) != 1 || window->strides[axis - 2] != 1 ||
            window->pads[axis - 2] || !ph_equal(ph_length(x, axis), ph_length(y, axis)))
            return false;
    return true;
}

/* The int32 sums, as filters [N, groups, M, K] times patches [N, groups, K, positions]; or NULL.
 * The scales are left with just the filters' axis. */
static const ph_view *convolve(ph_lowering *l, const ph_step *step, ph_quantized *x,
                               ph_quantized *w)
{
    const ph_conv_params *conv = step->params;
    const ph_extents *shape = &ph_step_output(step, 0)->shape;
    if (ph_is_empty(x->levels))
        return NULL;
    for (int axis = 0; axis < shape->rank; axis++)
        if (!hold_along(l, x, axis) || (axis > 0 && !hold_along(l, w, axis)))
            return NULL;
    const ph_extent batch = shape->dims[0], count = ph_extents_product(shape, 2, shape->rank);
    const int64_t groups = conv->groups, filters = ph_dim(w->levels, 0) / groups,
                  terms = terms_of(step);
    ph_byte_product_params params = {.y_scale = 1,
                                     .patches = {shape->rank - 2, .window = conv->window}};
    ph_extent positions[PH_MAX_SPATIAL] = {0};
    ph_extents grouped = PH_EXTENTS(batch, groups, ph_dim(w->levels, 1));
    for (int axis = 2; axis < shape->rank; axis++) {
        params.patches.taps[axis - 2] = ph_dim(w->levels, axis);
        positions[axis - 2] = shape->dims[axis];
        ph_append_dim(l, &grouped, ph_length(x->levels, axis));
    }
    if (is_pointwise(step)) {
        params.patches = (ph_patches){0};
        grouped = PH_EXTENTS(batch, groups, terms, count);
    }
    const ph_view *inputs[PH_Y] = {
        ph_broadcast(l, ph_reshape(l, w->levels, PH_EXTENTS(groups, filters, terms)),
                     PH_EXTENTS(batch, groups, filters, terms)),
        ph_reshape(l, x->levels, grouped)};
    if (w->zero)
        inputs[PH_A_ZERO] = ph_broadcast(l, ph_reshape(l, w->zero, PH_EXTENTS(groups, filters, 1)),
                                         PH_EXTENTS(batch, groups, filters, 1));
    if (x->zero)
        inputs[PH_B_ZERO] = ph_broadcast(l, ph_reshape(l, x->zero, (ph_extents){0}),
                                         PH_EXTENTS(batch, groups, 1, count));
    const ph_result sums = {PHASOR_INT32, PH_EXTENTS(batch, groups, filters, count)};
    return ph_reshape(l, ph_byte_product(l, &params, positions, inputs, sums), *shape);
}

/* A convolution of integers is cast back to int32. In double it would never be the faster. */
static const ph_view *convolve_integers(ph_draft *draft, const ph_view *reals)
{
    ph_lowering *l = &draft->lowering;
    const ph_step *step = ph_made_by(reals, PH_CONV);
    ph_quantized x, w;
    if (!step || ph_step_input(step, 2) || !ph_find_centred(l, step->operands[0], &x) ||
        !ph_find_centred(l, step->operands[1], &w) ||
        (reals->type == PHASOR_FLOAT32 && !ph_repays_packing(step)))
        return NULL;
    ph_inherit(draft, step);
    const ph_view *sums = convolve(l, step, &x, &w);
    return sums ? ph_moved_to(draft, reals, sums) : NULL;
}

/* It comes before any rule that gives a step an activation or a residual. */
const ph_view *ph_multiply_bytes(ph_draft *draft, ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    ph_quantized a, b;
    if (ph_is_for_device(l))
        return NULL;
    if (ph_only_op(step) == PH_MAP_CAST && ph_step_output(step, 0)->type == PHASOR_INT32)
        return convolve_integers(draft, step->operands[0]);
    if ((step->primitive != PH_GEMM && step->primitive != PH_CONV) ||
        !ph_find_dequantized(l, step->operands[0], &a) ||
        !ph_find_dequantized(l, step->operands[1], &b))
        return NULL;
    if (step->primitive == PH_GEMM)
        return multiply(l, step, a, b);
    const ph_view *sums = terms_of(step) <= MOST_TERMS && bytes_convolve_faster(l, step)
                              ? convolve(l, step, &a, &b)
                              : NULL;
    return sums ? ph_with_bias(l, step, scaled(l, sums, a.scale, ph_move_axis(l, b.scale, 0, 1)))
                : NULL;
}
