/* Identities, and one spelling for what exporters spell in several ways. */
#include <math.h>

#include "plan/rewrite/linear.h"

enum { LONGEST_DOT = 128 };

/* One that can move without an overflow. */
static bool is_mild_scale(ph_lowering *l, const ph_view *scale, double *value)
{
    return ph_known_scalar(l, scale, value) && fabs(*value) > 0x1p-10 && fabs(*value) < 0x1p10;
}

/* A scale on attention's scores costs less on its queries. Constants take theirs in an epilogue. */
static const ph_view *scale_factor(ph_draft *draft, ph_map_op op, const ph_view *y,
                                   const ph_view *scale)
{
    ph_lowering *l = &draft->lowering;
    const ph_step *product = ph_made_by(y, PH_GEMM);
    double value;
    if (!product || !ph_type_in(y->type, PH_REALS) || !ph_is_read_once(y) ||
        ph_step_input(product, 2) || ph_is_constant(product->operands[0]) ||
        ph_is_constant(product->operands[1]) || !is_mild_scale(l, scale, &value) ||
        ph_less(ph_length(ph_step_output(product, 0), -1),
                ph_mul(ph_length(product->operands[0], -1), 2)))
        return NULL;
    const ph_view *inputs[] = {ph_with_scalar(l, op, product->operands[0], value),
                               product->operands[1], NULL};
    return ph_moved_to(draft, y,
                       ph_emit_like(draft, product, product->params, inputs, PH_COUNT(inputs),
                                    &ph_step_output(product, 0)->shape));
}

/* A real mask on a spectrum goes on each part by itself. Then the parts can lie in two planes, in
 * the mask's order, and no loop runs over pairs. */
static const ph_view *mask_by_parts(ph_lowering *l, ph_map_op op, const ph_view *spectrum,
                                    const ph_view *mask)
{
    enum { LEAST_ELEMENTS = 4096 };
    if (ph_is_for_device(l) || !ph_made_by(spectrum, PH_FFT) ||
        !ph_equal(ph_length(spectrum, -1), 2) || ph_moves_along(mask, -1) || mask->buffer->fixed ||
        ph_less(ph_size(spectrum), LEAST_ELEMENTS))
        return NULL;
    const ph_view *parts[2];
    for (int i = 0; i < 2; i++)
        parts[i] =
            ph_binary(l, op, ph_slice(l, spectrum, -1, i, 1, 1), ph_slice(l, mask, -1, 0, 1, 1));
    return ph_concat(l, parts, 2, -1);
}

static const ph_view *simplify_map(ph_draft *draft, const ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    ph_map_op op = ph_only_op(step);
    if (op != PH_MAP_MUL && op != PH_MAP_DIV)
        return NULL;
    const ph_view *a = step->operands[0], *b = step->operands[1];
    if (ph_is_all(l, b, 1))
        return a;
    const ph_view *scaled =
        ph_needs(step, PH_NEEDS_EXACT_SUMS) ? NULL : scale_factor(draft, op, a, b);
    if (!scaled)
        scaled = mask_by_parts(l, op, a, b);
    if (scaled)
        return scaled;
    if (op == PH_MAP_MUL)
        return ph_is_all(l, a, 1) ? b : mask_by_parts(l, op, b, a);
    /* Only a power of two has an exact reciprocal. */
    double divisor;
    int exponent;
    if (ph_type_in(b->type, PH_REALS) && ph_known_scalar(l, b, &divisor) &&
        fabs(frexp(divisor, &exponent)) == 0.5 && exponent > -100 && exponent < 100)
        return ph_with_scalar(l, PH_MAP_MUL, a, 1 / divisor);
    return NULL;
}

/* What `view` is the square of, or NULL. */
static const ph_view *root_of(ph_lowering *l, const ph_view *view)
{
    const ph_step *square = ph_made_by(view, PH_MAP);
    ph_view root;
    if (ph_only_op(square) != PH_MAP_MUL || !ph_is_read_once(view) ||
        !ph_same_view(square->operands[0], square->operands[1]) ||
        !ph_look_through(view, square->operands[0], &root))
        return NULL;
    return ph_keep_view(l, &root);
}

/* A sum over two elements, as over the parts of a complex number, is element-wise work. */
static const ph_view *simplify_reduce(ph_lowering *l, const ph_step *step)
{
    ph_reduce_op op = ((const ph_reduce_params *)step->params)->op;
    const ph_view *x = step->operands[0], *y = ph_step_output(step, 0);
    const ph_view *root = op == PH_REDUCE_SUM ? root_of(l, x) : NULL;
    if (op != PH_REDUCE_SUM && op != PH_REDUCE_SUM_SQUARE)
        return NULL;
    uint32_t axes = 0;
    for (int axis = 0; axis < x->shape.rank; axis++)
        axes |= (uint32_t)!ph_equal(x->shape.dims[axis], y->shape.dims[axis]) << axis;
    if (__builtin_popcount(axes) != 1 || !ph_equal(ph_length(x, __builtin_ctz(axes)), 2))
        return root ? ph_reduce(l, PH_REDUCE_SUM_SQUARE, root, axes) : NULL;

    const ph_view *terms[2];
    for (int i = 0; i < 2; i++) {
        terms[i] = ph_pick(l, root ? root : x, __builtin_ctz(axes), i);
        if (root || op == PH_REDUCE_SUM_SQUARE)
            terms[i] = ph_binary(l, PH_MAP_MUL, terms[i], terms[i]);
    }
    return ph_binary(l, PH_MAP_ADD, terms[0], terms[1]);
}

/* Sums of products along the last axis, which stays. */
static const ph_view *dots(ph_lowering *l, const ph_view *a, const ph_view *b)
{
    return ph_reduce(l, PH_REDUCE_SUM, ph_binary(l, PH_MAP_MUL, a, b), 1U << (a->shape.rank - 1));
}

/* Exporters scale both queries and keys, though a decoder has one query and a long cache. */
static const ph_view *scale_fewer(ph_draft *draft, const ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    const ph_view *a = step->operands[0], *b = step->operands[1];
    const ph_step *map = ph_made_by(b, PH_MAP);
    double value;
    ph_view unscaled;
    if (ph_only_op(map) != PH_MAP_MUL || !ph_is_read_once(b) ||
        ph_needs(step, PH_NEEDS_EXACT_SUMS) || ph_is_constant(a) ||
        !is_mild_scale(l, map->operands[1], &value) || !ph_is_number(ph_length(a, -2)) ||
        !ph_less(ph_length(a, -2), ph_length(b, -1)) ||
        !ph_look_through(b, map->operands[0], &unscaled))
        return NULL;
    const ph_view *inputs[] = {ph_with_scalar(l, PH_MAP_MUL, a, value), ph_keep_view(l, &unscaled),
                               ph_step_input(step, 2)};
    return ph_emit_like(draft, step, step->params, inputs, PH_COUNT(inputs),
                        &ph_step_output(step, 0)->shape);
}

/* With one term to a sum, a product is an outer product, which fuses with what follows. And many
 * short dot products are better taken side by side than as a matrix each. */
static const ph_view *simplify_gemm(ph_draft *draft, const ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    const ph_view *a = step->operands[0], *b = step->operands[1], *addend = ph_step_input(step, 2);
    const ph_extent terms = ph_length(a, -1);
    const bool is_outer = ph_equal(terms, 1);
    const bool are_dots = ph_equal(ph_length(a, -2), 1) && ph_equal(ph_length(b, -1), 1) &&
                          ph_less(terms, ph_size(a)) && !ph_less(LONGEST_DOT, terms) &&
                          !ph_less(b->buffer->size, ph_byte_size(b)) &&
                          !ph_less(a->buffer->size, ph_byte_size(a));
    if (!ph_type_in(a->type, PH_REALS))
        return NULL;
    if (!is_outer && !are_dots)
        return scale_fewer(draft, step);
    const ph_view *y =
        is_outer ? ph_binary(l, PH_MAP_MUL, a, b) : dots(l, a, ph_move_axis(l, b, -1, -2));
    return addend ? ph_binary(l, PH_MAP_ADD, y, addend) : y;
}

/* A streaming model convolves just enough history for one output. That is a product, of the taps
 * that fall inside x. It comes before any rule that gives the step an activation or a residual. */
const ph_view *ph_convolve_once(ph_draft *draft, ph_step *step)
{
    if (step->primitive != PH_CONV)
        return NULL;
    ph_lowering *l = &draft->lowering;
    const ph_conv_params *conv = step->params;
    const ph_view *x = step->operands[0], *w = step->operands[1], *y = ph_step_output(step, 0);
    if (!ph_equal(ph_extents_product(&y->shape, 2, y->shape.rank), 1) || ph_is_empty(x))
        return NULL;
    for (int axis = 2; axis < x->shape.rank; axis++) {
        int64_t pad = conv->window.pads[axis - 2], dilation = conv->window.dilations[axis - 2];
        int64_t first = ph_ceil_div(ph_max(pad, 0), dilation);
        int64_t end = ph_pin(
            ph_smaller(ph_div_up(ph_add(ph_length(x, axis), pad), dilation), ph_length(w, axis)));
        if (first >= end || (end - first < ph_dim(w, axis) && !ph_is_constant(w)))
            return NULL;
        x = ph_slice(l, x, axis, first * dilation - pad, end - first, dilation);
        w = ph_slice(l, w, axis, first, end - first, 1);
    }
    const ph_extent batch = ph_length(x, 0);
    int64_t groups = conv->groups, filters = ph_dim(w, 0) / groups;
    int64_t terms = ph_count(w) / ph_dim(w, 0);
    x = ph_reshape(l, x, PH_EXTENTS(batch, groups, 1, terms));
    w = ph_reshape(l, w, PH_EXTENTS(groups, filters, terms));
    if (filters == 1 && groups > 1)
        return ph_with_bias(l, step, ph_reshape(l, dots(l, x, w), y->shape));
    const ph_view *bias = ph_step_input(step, 2);
    return ph_matmul(l, x, ph_move_axis(l, w, 1, 2),
                     bias ? ph_reshape(l, bias, PH_EXTENTS(groups, 1, filters)) : NULL);
}

const ph_view *ph_simplify(ph_draft *draft, ph_step *step)
{
    switch (step->primitive) {
    case PH_MAP:
        return simplify_map(draft, step);
    case PH_REDUCE:
        return simplify_reduce(&draft->lowering, step);
    case PH_GEMM:
        return simplify_gemm(draft, step);
    default:
        return NULL;
    }
}
