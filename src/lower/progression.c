/* Indices that go in even steps, which a view can follow with no gathering. Such a tensor is
 * described as a view of 0, 1, 2...: its offset is the first index, and its strides are the steps.
 */
#include "lower/context.h"
#include "lower/geometry.h"

/* Of the arithmetic between a range and its use. */
enum { LONGEST_CHAIN = 8 };

static bool is_modest(int64_t index)
{
    return index <= PH_MAX_ELEMENTS && index >= -PH_MAX_ELEMENTS;
}

static int64_t index_at(phasor_type type, const void *data, int64_t at)
{
    return type == PHASOR_INT64 ? ((const int64_t *)data)[at] : ((const int32_t *)data)[at];
}

/* Whether the elements from `at` on start with `first`, and go by `steps` from this axis on. */
/* NOLINTNEXTLINE(misc-no-recursion): once for each axis */
static bool keeps_step(const ph_array *x, const void *data, const int64_t *steps, int axis,
                       int64_t at, int64_t first)
{
    const bool is_last = axis >= x->shape.rank - 1;
    const int64_t count = x->shape.rank ? x->shape.dims[axis] : 1;
    for (int64_t i = 0; i < count; i++, at += x->strides[axis], first += steps[axis])
        if (!is_modest(first) || (is_last ? index_at(x->type, data, at) != first
                                          : !keeps_step(x, data, steps, axis + 1, at, first)))
            return false;
    return true;
}

/* Of indices that are the same at every length. */
static bool scan(ph_lowering *l, const ph_view *indices, ph_view *positions)
{
    ph_view distinct = *indices;
    for (int axis = 0; axis < distinct.shape.rank; axis++)
        if (!ph_moves_along(indices, axis))
            distinct.shape.dims[axis] = ph_number(1);
    const ph_array x = ph_pinned_array(&distinct);
    const void *data = ph_constant_data(l->planning, &x);
    const int64_t first = index_at(x.type, data, 0);
    int64_t steps[PH_MAX_RANK] = {0};
    *positions = (ph_view){NULL, x.type, indices->shape, ph_number(first), {{0}}};
    for (int axis = 0; axis < x.shape.rank; axis++) {
        const int64_t next =
            x.shape.dims[axis] > 1 ? index_at(x.type, data, x.strides[axis]) : first;
        if (!is_modest(first) || !is_modest(next))
            return false;
        steps[axis] = next - first;
        positions->strides[axis] = ph_number(steps[axis]);
    }
    return keeps_step(&x, data, steps, 0, 0, first);
}

static void combine(ph_view *a, const ph_view *b, int sign)
{
    a->offset = ph_add(a->offset, ph_mul(b->offset, sign));
    for (int axis = 0; axis < a->shape.rank; axis++)
        a->strides[axis] = ph_add(a->strides[axis], ph_mul(b->strides[axis], sign));
}

static bool multiply(ph_view *a, const ph_view *b)
{
    const bool scales_a = ph_is_uniform(b);
    const ph_extent factor = scales_a ? b->offset : a->offset;
    if (!scales_a && !ph_is_uniform(a))
        return false;
    *a = scales_a ? *a : *b;
    a->offset = ph_mul(a->offset, factor);
    for (int axis = 0; axis < a->shape.rank; axis++)
        a->strides[axis] = ph_mul(a->strides[axis], factor);
    return true;
}

/* NOLINTBEGIN(misc-no-recursion): no deeper than LONGEST_CHAIN */
static bool of_view(ph_lowering *l, const ph_view *indices, int depth, ph_view *positions);

static bool of_buffer(ph_lowering *l, const ph_view *indices, int depth, ph_view *positions)
{
    const ph_step *step = indices->buffer->producer;
    /* Narrower integers might wrap. */
    if (!step || depth == LONGEST_CHAIN || !indices->buffer->varies ||
        indices->type != PHASOR_INT64 || ph_step_output(step, 0)->type != PHASOR_INT64)
        return false;
    if (ph_is_iota(step)) {
        *positions = *ph_step_output(step, 0);
        return true;
    }
    if (step->primitive == PH_COPY)
        return of_view(l, step->operands[0], depth + 1, positions);
    const ph_map_op op = ph_only_op(step);
    ph_view other;
    if ((op != PH_MAP_ADD && op != PH_MAP_SUB && op != PH_MAP_MUL) ||
        !of_view(l, step->operands[0], depth + 1, positions) ||
        !of_view(l, step->operands[1], depth + 1, &other))
        return false;
    if (op == PH_MAP_MUL)
        return multiply(positions, &other);
    combine(positions, &other, op == PH_MAP_ADD ? 1 : -1);
    return true;
}

static bool of_view(ph_lowering *l, const ph_view *indices, int depth, ph_view *positions)
{
    if (!indices->buffer->fixed || ph_is_empty(indices))
        return false;
    if (indices->buffer->elements && ph_is_uniform(indices)) {
        *positions =
            (ph_view){NULL, indices->type, indices->shape, ph_known_extent(l, indices), {{0}}};
        return true;
    }
    if (!indices->buffer->varies)
        return !ph_shows_other_elements(indices) && scan(l, indices, positions);
    ph_view whole;
    return of_buffer(l, indices, depth, &whole) && ph_look_through(indices, &whole, positions);
}
/* NOLINTEND(misc-no-recursion) */

bool ph_even_buffer(ph_lowering *l, const ph_view *indices, ph_view *positions)
{
    return of_buffer(l, indices, 0, positions);
}

bool ph_repeated_indices(ph_lowering *l, const ph_view *indices, int64_t *skipped, int64_t *times)
{
    const ph_step *step = indices->buffer->varies ? indices->buffer->producer : NULL;
    ph_view positions;
    double divisor;
    if (!step || ph_only_op(step) != PH_MAP_DIV || indices->type != PHASOR_INT64 ||
        indices->shape.rank != 1 || !ph_same_view(indices, ph_step_output(step, 0)) ||
        !ph_known_scalar(l, step->operands[1], &divisor) || divisor < 2 || divisor > INT32_MAX ||
        !of_view(l, step->operands[0], 0, &positions) || !ph_is_number(positions.offset) ||
        !ph_equal(positions.strides[0], 1))
        return false;
    *skipped = ph_pin(positions.offset);
    *times = (int64_t)divisor;
    return *skipped >= 0 && *skipped < *times;
}

bool ph_even_indices(ph_lowering *l, const ph_view *indices, ph_extent extent, ph_view *positions)
{
    if (!of_view(l, indices, 0, positions))
        return false;
    ph_extent low = positions->offset, high = low;
    for (int axis = 0; axis < positions->shape.rank; axis++) {
        const ph_extent step = positions->strides[axis],
                        turns = ph_sub(ph_length(positions, axis), 1);
        if (!ph_moves_along(positions, axis)) {
            positions->strides[axis] = ph_number(0);
            continue;
        }
        if (ph_less(ph_div(PH_MAX_ELEMENTS, ph_abs(step)), turns))
            return false;
        ph_extent *end = ph_less(step, 0) ? &low : &high;
        *end = ph_add(*end, ph_mul(turns, step));
    }
    if (!ph_less(high, 0))
        return !ph_less(low, 0) && ph_less(high, extent);
    positions->offset = ph_add(positions->offset, extent);
    return !ph_less(low, ph_mul(extent, -1));
}
