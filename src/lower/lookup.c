/* Rows of a quantised table. They are gathered as they are stored, and the steps that would expand
 * the whole table run on those alone. */
#include "lower/context.h"
#include "lower/packed.h"

/* Of a dequantisation, from the bytes to the floats. */
enum { MOST_STEPS = 7 };

/* Whether each row of its result is made from that row of its inputs. */
static bool works_by_rows(const ph_step *step)
{
    if (!step || step->output_count != 1 || ph_step_output(step, 0)->shape.rank == 0)
        return false;
    if (step->primitive == PH_PAD)
        return !ph_step_input(step, 1) &&
               ph_equal(ph_length(step->operands[0], 0), ph_length(ph_step_output(step, 0), 0));
    return step->primitive == PH_MAP || step->primitive == PH_COPY;
}

static bool is_made_from_bytes(const ph_view *x)
{
    for (int i = 0; i < MOST_STEPS && works_by_rows(x->buffer->producer); i++) {
        x = x->buffer->producer->operands[0];
        if (ph_type_in(x->type, PH_BYTES))
            return true;
    }
    return false;
}

/* Whether row i lies between elements i * stride and (i + 1) * stride of the buffer. */
static bool has_rows_apart(const ph_array *x)
{
    int64_t last = x->offset;
    for (int axis = 1; axis < x->shape.rank; axis++) {
        if (x->strides[axis] < 0)
            return false;
        last += (x->shape.dims[axis] - 1) * x->strides[axis];
    }
    return last < x->strides[0];
}

static ph_extents taken_shape(ph_lowering *l, const ph_view *x, const ph_view *indices)
{
    ph_extents shape = indices->shape;
    for (int axis = 1; axis < x->shape.rank; axis++)
        ph_append_dim(l, &shape, ph_length(x, axis));
    return shape;
}

/* What x repeats stays a repeat. */
static const ph_view *stored_rows(ph_lowering *l, const ph_view *x, const ph_view *indices)
{
    const ph_extents shape = taken_shape(l, x, indices);
    for (int axis = 1; axis < x->shape.rank; axis++)
        if (!ph_moves_along(x, axis))
            x = ph_slice(l, x, axis, 0, 1, 1);
    return ph_broadcast(l, ph_moves_along(x, 0) ? ph_take(l, x, indices, 0) : ph_pick(l, x, 0, 0),
                        shape);
}

static const ph_view *rows_of(ph_lowering *l, const ph_view *x, const ph_view *indices, int depth);

/* NOLINTBEGIN(misc-no-recursion): at most MOST_STEPS deep */
static const ph_view *repeat_on_rows(ph_lowering *l, const ph_step *step, const ph_view *indices,
                                     int depth)
{
    const ph_view *whole = ph_step_output(step, 0);
    const ph_view **inputs = PH_NEW_ARRAY(ph_work(l), const ph_view *, step->input_count);
    for (int i = 0; i < step->input_count; i++)
        inputs[i] = step->operands[i] ? rows_of(l, step->operands[i], indices, depth + 1) : NULL;
    const ph_result rows = {whole->type, taken_shape(l, whole, indices)};
    ph_extent padding[PH_MAX_RANK] = {0};
    for (int axis = 1; step->primitive == PH_PAD && axis < whole->shape.rank; axis++)
        padding[indices->shape.rank + axis - 1] = step->extents[axis];
    return ph_emit(l, &(ph_emission){step->primitive, step->params, step->params_size, inputs,
                                     step->input_count, &rows, 1, padding, step->extent_count})[0];
}

/* The dense rows of x's whole buffer, made anew for the indices; or NULL. */
static const ph_view *remade_rows(ph_lowering *l, const ph_view *x, const ph_view *indices,
                                  int depth)
{
    const ph_array table = ph_pinned_array(x);
    const int64_t count = table.shape.dims[0], stride = table.strides[0];
    const ph_step *step = x->buffer->producer;
    ph_packed_bits packed;
    if (depth > MOST_STEPS || count < 2 || !has_rows_apart(&table))
        return NULL;
    if (ph_packed_bits_behind(step, &packed)) {
        const int64_t bytes = stride * packed.bits / 8;
        if (stride * packed.bits % 8 || ph_count(packed.bytes) != count * bytes)
            return NULL;
        const ph_view *stored = ph_reshape(l, packed.bytes, PH_EXTENTS(count, bytes));
        return ph_unpack_bits(l, ph_take(l, stored, indices, 0), packed.bits, packed.is_signed);
    }
    if (!works_by_rows(step) || ph_dim(ph_step_output(step, 0), 0) != count ||
        ph_count(ph_step_output(step, 0)) != count * stride)
        return NULL;
    return repeat_on_rows(l, step, indices, depth);
}

static const ph_view *rows_of(ph_lowering *l, const ph_view *x, const ph_view *indices, int depth)
{
    const ph_view *rows = remade_rows(l, x, indices, depth);
    if (!rows)
        return stored_rows(l, x, indices);
    ph_view view = *rows;
    view.type = x->type;
    view.shape = taken_shape(l, x, indices);
    view.offset = ph_add(view.offset, x->offset);
    for (int axis = 1; axis < x->shape.rank; axis++)
        view.strides[indices->shape.rank + axis - 1] = x->strides[axis];
    return ph_keep_view(l, &view);
}
/* NOLINTEND(misc-no-recursion) */

const ph_view *ph_look_up(ph_lowering *l, const ph_view *x, const ph_view *indices, int axis)
{
    /* Blocks take an axis more. */
    const bool has_room = x->shape.rank + indices->shape.rank < PH_MAX_RANK;
    if (axis != 0 || !has_room || !ph_is_constant(x) || ph_has_formulas(x) || ph_is_empty(x) ||
        !ph_moves_along(x, 0) || !is_made_from_bytes(x) || ph_is_empty(indices))
        return ph_take(l, x, indices, axis);
    return rows_of(l, x, indices, 0);
}
