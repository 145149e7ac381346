/* Slice and Split. */
#include <stdlib.h>

#include "ops/tensor/operands.h"

enum { STARTS = 1, ENDS, AXES, STEPS };

/* The sliced axes, in the order of the node's lists. */
typedef struct slicing {
    int64_t count;
    int64_t steps[PH_MAX_RANK];
    int axes[PH_MAX_RANK];
} slicing;

/* A negative position, which counts from the end, but no further than to `least`. */
static ph_extent from_the_end(ph_extent position, ph_extent extent, int64_t least)
{
    if (ph_less(position, ph_sub(least, extent)))
        return ph_number(least);
    position = ph_add(position, extent);
    ph_rely_on_order(ph_number(least), position);
    return position;
}

/* These two also run on plain numbers, while a model does. */
static ph_extent first_position(ph_extent start, ph_extent extent, int64_t step)
{
    if (ph_less(start, 0))
        return from_the_end(start, extent, 0);
    return ph_larger(ph_smaller(start, ph_sub(extent, step < 0)), 0);
}

static ph_extent slice_length(ph_extent start, ph_extent end, ph_extent extent, int64_t step)
{
    start = first_position(start, extent, step);
    if (ph_less(end, 0))
        end = from_the_end(end, extent, -(step < 0));
    end = ph_smaller(end, extent);
    const ph_extent distance = step > 0 ? ph_sub(end, start) : ph_sub(start, end);
    if (!ph_less(0, distance) || ph_equal(extent, 0))
        return ph_number(0);
    return ph_div_up(distance,
                     ph_min(step == INT64_MIN ? INT64_MAX : llabs(step), PH_MAX_ELEMENTS));
}

static slicing read_slicing(ph_lowering *l, int64_t start_count, int64_t end_count)
{
    ph_ints axes = ph_list_operand(l, "axes", AXES), steps = ph_input_ints(l, STEPS);
    const ph_view *x = ph_input(l, 0);
    PH_REQUIRE(l, start_count == end_count, "there are %" PRId64 " starts but %" PRId64 " ends",
               start_count, end_count);
    PH_REQUIRE(l, !steps.values || steps.count == start_count,
               "there are %" PRId64 " starts but %" PRId64 " steps", start_count, steps.count);
    slicing plan = {.count = start_count};
    ph_distinct_axes(l, axes, plan.count, x->shape.rank, plan.axes);
    for (int i = 0; i < plan.count; i++) {

        plan.steps[i] = steps.values ? steps.values[i] : 1;
        PH_REQUIRE(l, plan.steps[i] != 0, "the steps %s hold a 0", PH_TEXT_OF(steps));
    }
    return plan;
}

static const ph_view *slice_axis(ph_lowering *l, const ph_view *x, const slicing *plan, int i,
                                 ph_extent start, ph_extent length)
{
    start = first_position(start, ph_length(x, plan->axes[i]), plan->steps[i]);
    return ph_slice(l, x, plan->axes[i], start, length, plan->steps[i]);
}

static void slice_known(ph_lowering *l)
{
    ph_extent_list starts = ph_extents_operand(l, "starts", STARTS);
    ph_extent_list ends = ph_extents_operand(l, "ends", ENDS);
    PH_REQUIRE(l, starts.values && ends.values, "the starts or the ends are missing");
    slicing plan = read_slicing(l, starts.count, ends.count);
    const ph_view *x = ph_input(l, 0);
    for (int i = 0; i < plan.count; i++) {
        ph_extent start = starts.values[i], extent = ph_length(x, plan.axes[i]);
        x = slice_axis(l, x, &plan, i, start,
                       slice_length(start, ends.values[i], extent, plan.steps[i]));
    }
    ph_output(l, 0, x);
}

typedef struct axis_walk {
    int64_t step, extent;
} axis_walk;

static ph_extent given(const ph_host_call *call, int input, int64_t index)
{
    return ph_number(ph_load_int(call->inputs[input].type, call->inputs[input].data, index));
}

static phasor_status *measure_lengths(const ph_host_call *call, int64_t *lengths)
{
    const axis_walk *walks = call->arguments;
    for (int64_t i = 0; i < ph_shape_count(&call->inputs[0].shape); i++)
        lengths[i] = ph_pin(slice_length(given(call, 0, i), given(call, 1, i),
                                         ph_number(walks[i].extent), walks[i].step));
    return NULL;
}

static phasor_status *list_positions(const ph_host_call *call)
{
    const axis_walk *walk = call->arguments;
    int64_t first = ph_pin(first_position(given(call, 0, 0), ph_number(walk->extent), walk->step));
    int64_t *positions = call->outputs[0];
    for (int64_t i = 0; i < call->output_shapes[0].shape.dims[0]; i++) {
        PH_TRY(ph_pace(call->stop, i));
        positions[i] = first + i * walk->step;
    }
    return NULL;
}

/* The plan depends on the lengths alone, so one serves every iteration of a loop. */
static void slice_moving(ph_lowering *l)
{
    const ph_view *starts = ph_input_of(l, STARTS, PH_INDICES);
    slicing plan = read_slicing(l, ph_count(starts), ph_count(ph_input_of(l, ENDS, PH_INDICES)));
    const ph_view *x = ph_input(l, 0);
    axis_walk walks[PH_MAX_RANK] = {0};
    for (int i = 0; i < plan.count; i++)
        walks[i] = (axis_walk){plan.steps[i], ph_dim(x, plan.axes[i])};
    const ph_extent *lengths = ph_measure_inputs(
        l, &(ph_measure){measure_lengths, walks, sizeof walks, STARTS, 2, 0, (int)plan.count});
    starts = ph_reshape(l, starts, PH_EXTENTS(plan.count));
    for (int i = 0; i < plan.count; i++) {
        if (ph_pin(lengths[i]) == walks[i].extent) {
            x = slice_axis(l, x, &plan, i, ph_number(walks[i].step < 0 ? -1 : 0), lengths[i]);
        } else {
            ph_emission emission = {PH_PARAMS(walks[i]), PH_INPUTS(ph_pick(l, starts, 0, i)),
                                    PH_OUTPUT(PHASOR_INT64, PH_EXTENTS(lengths[i]))};
            ph_host_params host = {"slice_positions", .function = list_positions};
            x = ph_take(l, x, ph_host(l, host, &emission)[0], plan.axes[i]);
        }
    }
    ph_output(l, 0, x);
}

static void slice(ph_lowering *l)
{
    const ph_view *starts = ph_optional_input(l, STARTS), *ends = ph_optional_input(l, ENDS);
    if (starts && ends && !ph_is_empty(starts) && !starts->buffer->fixed)
        slice_moving(l);
    else
        slice_known(l);
}

static void check_split_sizes(ph_lowering *l, ph_extent_list sizes, ph_extent extent)
{
    PH_REQUIRE(l, sizes.count == ph_output_count(l), "the sizes are %s, but there are %d outputs",
               ph_extent_list_text(sizes).text, ph_output_count(l));
    ph_extent left = extent;
    for (int64_t i = 0; i < sizes.count && !ph_less(left, 0); i++)
        left = ph_less(sizes.values[i], 0) ? ph_number(-1) : ph_sub(left, sizes.values[i]);
    PH_REQUIRE(l, ph_equal(left, 0), "cannot split an extent of %" PRId64 " into %s",
               extent.example, ph_extent_list_text(sizes).text);
}

static void split(ph_lowering *l)
{
    ph_extent_list sizes = ph_extents_operand(l, "split", 1);
    const ph_view *x = ph_input(l, 0);
    int axis = ph_axis(l, ph_attr_int(l, "axis", 0), x->shape.rank), parts = ph_output_count(l);
    const ph_extent extent = ph_length(x, axis);
    int64_t declared = ph_attr_int(l, "num_outputs", parts);
    PH_REQUIRE(l, declared == parts && parts > 0,
               "num_outputs is %" PRId64 ", but there are %d outputs", declared, parts);
    if (sizes.count)
        check_split_sizes(l, sizes, extent);
    else
        PH_REQUIRE(l, ph_opset_of(l) >= 18 || ph_equal(ph_mod(extent, parts), 0),
                   "cannot split an extent of %" PRId64 " into %d equal parts", extent.example,
                   parts);
    ph_extent start = {0};
    for (int i = 0; i < parts; i++) {
        ph_extent size = sizes.count ? sizes.values[i]
                                     : ph_smaller(ph_div_up(extent, parts), ph_sub(extent, start));
        ph_output(l, i, ph_slice(l, x, axis, start, size, 1));
        start = ph_add(start, size);
    }
}

const ph_operator ph_slice_operators[] = {
    {"Slice", 1, 1, 5, 1, PH_ANY_TYPE, .lower = slice},
    {"Split", 2, 1, 2, PH_MANY, PH_ANY_TYPE, .lower = split},
    {0},
};
