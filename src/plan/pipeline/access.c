/* Views of timed buffers, in terms that do not depend on the signal's length. */
#include <string.h>

#include "lower/geometry.h"
#include "plan/pipeline/staging.h"

void ph_refuse_to_stream(ph_lowering *l, const char *reason)
{
    ph_throwf(l->planning->trap, PHASOR_UNSUPPORTED, "it needs the whole signal, since it %s",
              reason);
}

int ph_time_axis(const ph_view *view)
{
    int found = -1;
    for (int axis = 0; axis < view->shape.rank; axis++)
        if (ph_follows_length(view->shape.dims[axis]))
            found = found == -1 ? axis : -2;
    return found;
}

bool ph_is_all_of_buffer(const ph_view *view)
{
    return ph_is_certainly(view->offset, ph_number(0)) &&
           ph_is_certainly(ph_byte_size(view), view->buffer->size) && ph_is_dense(view);
}

ph_view ph_whole_constant(const ph_view *view)
{
    const int64_t count = (int64_t)(view->buffer->bytes / phasor_type_size(view->type));
    return ph_dense_view(view->buffer, view->type, &PH_EXTENTS(count));
}

const ph_view *ph_at_example(ph_lowering *l, const ph_view *view)
{
    ph_view *numbers = ph_region_copy(ph_work(l), view, sizeof *view);
    numbers->offset.formula = NULL;
    for (int axis = 0; axis < PH_MAX_RANK; axis++)
        numbers->shape.dims[axis].formula = numbers->strides[axis].formula = NULL;
    return numbers;
}

const ph_view *ph_operand_as_seen(ph_lowering *l, const ph_view *view, const ph_view *operand)
{
    ph_view seen;
    if (ph_is_all_of_buffer(view))
        return ph_reshape(l, operand, view->shape);
    return ph_look_through(view, operand, &seen) ? ph_keep_view(l, &seen) : NULL;
}

ph_view ph_target_of(const ph_step *step, int piece)
{
    if (step->primitive == PH_ASSEMBLE)
        return ph_piece_target(step, piece);
    ph_view target = *ph_step_output(step, 0);
    target.shape = step->operands[1]->shape;
    memcpy(target.strides, ((const ph_scatter_walk *)step->extents)->walk, sizeof target.strides);
    return target;
}

bool ph_is_stretch(const ph_step *step, int piece, int time, ph_extent *start)
{
    const ph_view *y = ph_step_output(step, 0), target = ph_piece_target(step, piece);
    if (target.shape.rank != y->shape.rank ||
        ph_is_certainly(target.shape.dims[time], y->shape.dims[time]))
        return false;
    for (int axis = 0; axis < y->shape.rank; axis++)
        if ((axis != time && !ph_is_certainly(target.shape.dims[axis], y->shape.dims[axis])) ||
            (!ph_is_certainly(target.shape.dims[axis], ph_number(1)) &&
             !ph_is_certainly(target.strides[axis], y->strides[axis])))
            return false;
    *start = ph_div(target.offset, y->strides[time]);
    return true;
}

/* A remainder is pinned. The pipeline is then tried with the others too. */
static int64_t steady(ph_lowering *l, ph_extent extent)
{
    if (ph_follows_length(extent))
        ph_refuse_to_stream(l, "reads at a distance that grows with the signal");
    return ph_pin(extent);
}

static int64_t nearest_multiple(int64_t value, int64_t unit)
{
    return ph_floor_div(value + unit / 2, unit);
}

/* What is no function of time is all there, whatever its size. */
ph_distance ph_distance_of(ph_lowering *l, ph_extent extent, const ph_flow *flow)
{
    if (!flow || !flow->is_timed)
        return (ph_distance){0, l->algebra.is_endless ? steady(l, extent) : extent.example};
    const int64_t rows =
        ph_follows_length(extent) ? nearest_multiple(extent.example, flow->row_length.example) : 0;
    return (ph_distance){rows, steady(l, ph_sub(extent, ph_mul(flow->row_length, rows)))};
}

static void find_start(ph_lowering *l, const ph_view *view, ph_access *a)
{
    const ph_flow *flow = a->flow;
    if (!flow || !flow->is_timed) {
        a->offset = ph_number(ph_distance_of(l, view->offset, flow).elements);
        return;
    }
    if (ph_follows_length(view->offset))
        a->row = view->offset.example / flow->row_length.example;
    a->offset = ph_sub(view->offset, ph_mul(flow->row_length, a->row));
    /* Only what stands still may count from the end. */
    if (a->hop || ph_follows_length(ph_sub(flow->row_length, a->offset)))
        a->offset = ph_number(steady(l, a->offset));
}

static void count_passes(ph_lowering *l, const ph_view *view, ph_access *a)
{
    const ph_extent reach = ph_mul(view->shape.dims[a->axis], a->hop), row = a->flow->row_length;
    a->passes = ph_max(nearest_multiple(reach.example, row.example), 1);
    a->pass = (ph_distance){1, 0};
    const int64_t end = a->offset.example + reach.example / a->passes - a->hop + a->high;
    if (end > row.example ||
        (a->passes > 1 && steady(l, ph_sub(reach, ph_mul(row, a->passes))) != 0))
        ph_refuse_to_stream(l, "mixes time with another axis");
}

ph_access ph_access_of(ph_lowering *l, const ph_view *view, ph_flow *flow)
{
    ph_access a = {flow, ph_time_axis(view), .high = 1, .reading = -1};
    if (a.axis < -1)
        ph_refuse_to_stream(l, "relates each moment to every other");
    for (int axis = 0; axis < view->shape.rank; axis++) {
        const int64_t turns = axis == a.axis ? 1 : ph_pin(view->shape.dims[axis]) - 1;
        if (!turns)
            continue;
        const ph_distance stride = a.strides[axis] = ph_distance_of(l, view->strides[axis], flow);
        if (axis != a.axis)
            *(stride.elements < 0 ? &a.low : &a.high) += turns * stride.elements;
        else if (stride.rows || stride.elements < 0)
            ph_refuse_to_stream(l, "runs backward in time");
        else
            a.hop = stride.elements;
    }
    find_start(l, view, &a);
    if (a.hop && flow && flow->is_timed)
        count_passes(l, view, &a);
    return a;
}
