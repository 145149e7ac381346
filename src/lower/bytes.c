#include "lower/bytes.h"

#include "lower/context.h"

/* Sums of this many products of bytes are exact in float, and never go through a transform. */
enum { MOST_FLOAT_TAPS = 47 };

static const ph_view *spread(ph_lowering *l, const ph_view *x, ph_shape shape)
{
    return x ? ph_broadcast(l, x, shape) : NULL;
}

const ph_view *ph_byte_matmul(ph_lowering *l, ph_byte_operands given)
{
    int rank = given.a->shape.rank;
    ph_shape shape = given.a->shape, rows = given.a->shape, columns = given.b->shape;
    shape.dims[rank - 1] = ph_dim(given.b, -1);
    rows.dims[rank - 1] = columns.dims[rank - 2] = 1;
    ph_gemm_params params = {0};
    const ph_view *inputs[] = {given.a, given.b, spread(l, given.addend, shape),
                               spread(l, given.a_zero, rows), spread(l, given.b_zero, columns)};
    return ph_emit(l, &(ph_emission){PH_GEMM, PH_PARAMS(params), inputs, PH_COUNT(inputs),
                                     PH_OUTPUT(PHASOR_INT32, shape)})[0];
}

/* Puts `count` axes behind a vector's own. */
static const ph_view *leading(ph_lowering *l, const ph_view *values, int count)
{
    for (int i = 0; i < count; i++)
        values = ph_insert_axis(l, values, -1);
    return values;
}

static const ph_view *centred(ph_lowering *l, const ph_view *x, const ph_view *zero)
{
    x = ph_cast(l, x, PHASOR_FLOAT32);
    if (!zero)
        return x;
    return ph_binary(l, PH_MAP_SUB, x, leading(l, ph_cast(l, zero, x->type), x->shape.rank - 1));
}

/* A filter of one channel makes a product of one row, so the kernels for floats do far better. */
static const ph_view *convolve_floats(ph_lowering *l, ph_byte_operands given,
                                      const ph_window *window, int64_t groups,
                                      const ph_shape *shape)
{
    ph_conv_params params = {.window = *window, .groups = groups};
    const ph_view *x = centred(l, given.a, given.a_zero), *w = centred(l, given.b, given.b_zero);
    const ph_view *y = ph_emit(l, &(ph_emission){PH_CONV, PH_PARAMS(params), PH_INPUTS(x, w),
                                                 PH_OUTPUT(PHASOR_FLOAT32, *shape)})[0];
    y = ph_cast(l, y, PHASOR_INT32);
    return given.addend ? ph_binary(l, PH_MAP_ADD, y, leading(l, given.addend, shape->rank - 2))
                        : y;
}

static const ph_view *padded(ph_lowering *l, ph_byte_operands given, const ph_window *window,
                             const ph_shape *shape)
{
    int64_t before[PH_MAX_RANK] = {0}, after[PH_MAX_RANK] = {0};
    for (int axis = 2, i = 0; axis < shape->rank; axis++, i++) {
        int64_t reach = (shape->dims[axis] - 1) * window->strides[i] +
                        (ph_dim(given.b, axis) - 1) * window->dilations[i] + 1;
        before[axis] = window->pads[i];
        after[axis] = ph_max(reach - before[axis] - ph_dim(given.a, axis), 0);
    }
    return ph_dense(l, ph_pad(l, given.a, before, after, PH_PAD_CONSTANT, given.a_zero));
}

/* Positions from the first output to the last, in padded x, if that wastes few; else 0. Computing
 * them all makes a patch's row one long run, and not a short one for each row of the result. */
static int64_t whole_sweep(const ph_view *x, const ph_window *window, const ph_shape *shape)
{
    int64_t sweep = 1, wanted = ph_shape_product(shape, 2, shape->rank);
    for (int axis = 2; axis < shape->rank; axis++) {
        if (window->strides[axis - 2] != 1)
            return 0;
        sweep += (shape->dims[axis] - 1) * x->strides[axis];
    }
    return sweep - wanted <= wanted / 4 ? sweep : 0;
}

/* [N, C, taps..., positions...] */
static const ph_view *patches(ph_lowering *l, const ph_view *x, const ph_view *w,
                              const ph_window *window, const ph_shape *shape, int64_t sweep)
{
    int rank = shape->rank;
    for (int axis = 2; axis < rank; axis++) {
        x = ph_frames(l, x, axis, shape->dims[axis], window->strides[axis - 2], ph_dim(w, axis),
                      window->dilations[axis - 2]);
        x = ph_move_axis(l, x, axis, -1);
    }
    if (!sweep)
        return x;
    ph_view swept = *x;
    swept.shape.rank = rank + 1;
    swept.shape.dims[rank] = sweep;
    swept.strides[rank] = 1;
    return ph_keep_view(l, &swept);
}

static const ph_view *by_groups(ph_lowering *l, const ph_view *values, int64_t groups)
{
    if (!values || ph_count(values) == 1)
        return values;
    return ph_reshape(l, values, PH_SHAPE(groups, ph_count(values) / groups, 1));
}

/* As filters [groups, M / groups, K] times patches [N, groups, K, positions]. */
const ph_view *ph_byte_conv(ph_lowering *l, ph_byte_operands given, const ph_window *window,
                            int64_t groups, const ph_shape *shape)
{
    const ph_view *w = given.b;
    int64_t batch = shape->dims[0], depth = ph_shape_product(&w->shape, 1, w->shape.rank);
    if (ph_shape_count(shape) == 0)
        return ph_zeros(l, PHASOR_INT32, shape);
    if (ph_dim(w, 1) == 1 && ph_dim(w, 0) == groups && depth <= MOST_FLOAT_TAPS)
        return convolve_floats(l, given, window, groups, shape);

    const ph_view *x = padded(l, given, window, shape);
    int64_t sweep = ph_count(x) ? whole_sweep(x, window, shape) : 0;
    int64_t positions = sweep ? sweep : ph_shape_product(shape, 2, shape->rank);
    ph_shape filters = PH_SHAPE(1, groups, ph_dim(w, 0) / groups, depth);
    const ph_view *a = ph_reshape(l, w, filters);
    filters.dims[0] = batch;
    const ph_view *b = ph_reshape(l, patches(l, x, w, window, shape, sweep),
                                  PH_SHAPE(batch, groups, depth, positions));
    const ph_view *y = ph_byte_matmul(
        l, (ph_byte_operands){ph_broadcast(l, a, filters), b, by_groups(l, given.addend, groups),
                              by_groups(l, given.b_zero, groups), given.a_zero});
    if (!sweep)
        return ph_reshape(l, y, *shape);
    ph_view wanted = {y->buffer, y->type, *shape, 0, {shape->dims[1] * sweep, sweep}};
    for (int axis = 2; axis < shape->rank; axis++)
        wanted.strides[axis] = x->strides[axis];
    return ph_keep_view(l, &wanted);
}
