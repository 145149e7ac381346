/* Multiplies the bytes themselves, where both factors of a product or convolution are dequantised.
 * The sums are then exact, and are scaled once. */
#include "lower/bytes.h"
#include "plan/rewrite/linear.h"

/* Beyond this, a sum of products of bytes could overflow int32. */
enum { MOST_TERMS = INT32_MAX / (255 * 255) };
/* Less than this does not repay packing. */
enum { LEAST_TERMS = 16, LEAST_FILTERS = 16 };

/* (bytes - zero) * scale, all of one shape. `zero` may be NULL. */
typedef struct factor {
    const ph_view *bytes, *zero, *scale;
} factor;

/* If this one operation makes `view`, even as a constant: an operand, as `view` would show it. */
static const ph_view *operand_behind(ph_lowering *l, const ph_view *view, ph_map_op op, int index)
{
    const ph_step *step = view ? view->buffer->producer : NULL;
    ph_view operand;
    if (!step || ph_only_op(step) != op || ph_step_output(step, 0)->type != view->type ||
        !ph_look_through(view, step->operands[index], &operand))
        return NULL;
    return ph_keep_view(l, &operand);
}

static bool find_factor(ph_lowering *l, const ph_view *view, factor *f)
{
    const ph_view *levels = operand_behind(l, view, PH_MAP_MUL, 0);
    const ph_view *uncentred = operand_behind(l, levels, PH_MAP_SUB, 0);
    f->bytes = operand_behind(l, uncentred ? uncentred : levels, PH_MAP_CAST, 0);
    if (!f->bytes || !ph_type_in(f->bytes->type, PH_BYTES))
        return false;
    f->zero = operand_behind(l, operand_behind(l, levels, PH_MAP_SUB, 1), PH_MAP_CAST, 0);
    f->scale = operand_behind(l, view, PH_MAP_MUL, 1);
    return f->scale && (!uncentred || (f->zero && f->zero->type == f->bytes->type));
}

/* Drops the repeats of the zero point and the scale along an axis. Fails if they vary there. */
static bool hold_along(ph_lowering *l, factor *f, int axis)
{
    if (ph_dim(f->bytes, axis) > 1 &&
        (ph_stride(f->scale, axis) != 0 || (f->zero && ph_stride(f->zero, axis) != 0)))
        return false;
    f->scale = ph_slice(l, f->scale, axis, 0, 1, 1);
    f->zero = f->zero ? ph_slice(l, f->zero, axis, 0, 1, 1) : NULL;
    return true;
}

static const ph_view *scaled(ph_lowering *l, const ph_view *sums, const ph_view *a_scale,
                             const ph_view *b_scale)
{
    return ph_binary(l, PH_MAP_MUL, ph_cast(l, sums, PHASOR_FLOAT32),
                     ph_binary(l, PH_MAP_MUL, a_scale, b_scale));
}

static const ph_view *multiply(ph_lowering *l, const ph_step *step, factor a, factor b)
{
    int64_t terms = ph_dim(a.bytes, -1);
    if (terms < LEAST_TERMS || terms > MOST_TERMS || !hold_along(l, &a, -1) ||
        !hold_along(l, &b, -2))
        return NULL;
    const ph_view *sums =
        ph_byte_matmul(l, (ph_byte_operands){a.bytes, b.bytes, NULL, a.zero, b.zero});
    const ph_view *y = scaled(l, sums, a.scale, b.scale), *addend = ph_step_input(step, 2);
    return addend ? ph_binary(l, PH_MAP_ADD, y, addend) : y;
}

static const ph_view *flattened(ph_lowering *l, const ph_view *values)
{
    if (!values)
        return NULL;
    return ph_reshape(l, values, ph_count(values) > 1 ? PH_SHAPE(ph_count(values)) : (ph_shape){0});
}

static const ph_view *convolve(ph_lowering *l, const ph_step *step, factor x, factor w)
{
    const ph_conv_params *params = step->params;
    const ph_shape *shape = &ph_step_output(step, 0)->shape;
    int64_t terms = ph_shape_product(&w.bytes->shape, 1, shape->rank);
    if (terms < LEAST_TERMS || terms > MOST_TERMS ||
        shape->dims[1] / params->groups < LEAST_FILTERS)
        return NULL;
    for (int axis = 0; axis < shape->rank; axis++)
        if (!hold_along(l, &x, axis) || (axis > 0 && !hold_along(l, &w, axis)))
            return NULL;
    const ph_view *sums = ph_byte_conv(
        l, (ph_byte_operands){x.bytes, w.bytes, NULL, flattened(l, x.zero), flattened(l, w.zero)},
        &params->window, params->groups, shape);
    return ph_with_bias(l, step, scaled(l, sums, x.scale, ph_move_axis(l, w.scale, 0, 1)));
}

/* It comes before any rule that gives a step an activation or a residual. */
const ph_view *ph_multiply_bytes(ph_draft *draft, ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    factor a, b;
    if ((step->primitive != PH_GEMM && step->primitive != PH_CONV) || l->planning->device ||
        step->operands[0]->type != PHASOR_FLOAT32 || !find_factor(l, step->operands[0], &a) ||
        !find_factor(l, step->operands[1], &b))
        return NULL;
    return step->primitive == PH_GEMM ? multiply(l, step, a, b) : convolve(l, step, a, b);
}
