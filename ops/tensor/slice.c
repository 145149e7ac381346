/* Slice and Split. */
#include "ops/tensor/operands.h"

enum { STARTS = 1, ENDS, AXES, STEPS };

/* The sliced axes, in the order of the node's lists. */
typedef struct slicing {
    int64_t count;
    int64_t extents[PH_MAX_RANK], steps[PH_MAX_RANK];
    int axes[PH_MAX_RANK];
} slicing;

static int64_t first_position(int64_t start, int64_t extent, int64_t step)
{
    return ph_max(ph_min(start < 0 ? start + extent : start, extent - (step < 0)), 0);
}

static int64_t slice_length(int64_t start, int64_t end, int64_t extent, int64_t step)
{
    start = first_position(start, extent, step);
    end = ph_clamp(end < 0 ? end + extent : end, -(step < 0), extent);
    if (step > 0)
        return end > start ? (end - start - 1) / step + 1 : 0;
    return step < 0 && end < start && extent > 0 ? (end - start + 1) / step + 1 : 0;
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
        plan.extents[i] = ph_dim(x, plan.axes[i]);
        plan.steps[i] = steps.values ? steps.values[i] : 1;
        PH_REQUIRE(l, plan.steps[i] != 0, "the steps %s hold a 0", PH_TEXT_OF(steps));
    }
    return plan;
}

static const ph_view *slice_axis(ph_lowering *l, const ph_view *x, const slicing *plan, int i,
                                 int64_t start, int64_t length)
{
    start = length ? first_position(start, plan->extents[i], plan->steps[i]) : 0;
    return ph_slice(l, x, plan->axes[i], start, length, plan->steps[i]);
}

static void slice_known(ph_lowering *l)
{
    ph_ints starts = ph_list_operand(l, "starts", STARTS), ends = ph_list_operand(l, "ends", ENDS);
    PH_REQUIRE(l, starts.values && ends.values, "the starts or the ends are missing");
    slicing plan = read_slicing(l, starts.count, ends.count);
    const ph_view *x = ph_input(l, 0);
    for (int i = 0; i < plan.count; i++) {
        int64_t start = starts.values[i];
        x = slice_axis(l, x, &plan, i, start,
                       slice_length(start, ends.values[i], plan.extents[i], plan.steps[i]));
    }
    ph_output(l, 0, x);
}

static phasor_status *measure_lengths(const ph_host_call *call, int64_t *lengths)
{
    const ph_tensor *inputs = call->inputs;
    const slicing *plan = call->arguments;
    for (int i = 0; i < plan->count; i++)
        lengths[i] = slice_length(ph_load_int(inputs[0].type, inputs[0].data, i),
                                  ph_load_int(inputs[1].type, inputs[1].data, i), plan->extents[i],
                                  plan->steps[i]);
    return NULL;
}

typedef struct axis_walk {
    int64_t extent, step;
} axis_walk;

static phasor_status *list_positions(const ph_host_call *call)
{
    const axis_walk *walk = call->arguments;
    int64_t start = ph_load_int(call->inputs[0].type, call->inputs[0].data, 0);
    int64_t first = first_position(start, walk->extent, walk->step), *positions = call->outputs[0];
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
    const int64_t *lengths = ph_measure_inputs(
        l, &(ph_measure){measure_lengths, &plan, sizeof plan, STARTS, 2, 0, (int)plan.count});
    starts = ph_reshape(l, starts, PH_SHAPE(plan.count));
    const int64_t *known = ph_is_constant(starts) ? ph_input_ints(l, STARTS).values : NULL;
    const ph_view *x = ph_input(l, 0);
    for (int i = 0; i < plan.count; i++) {
        axis_walk walk = {plan.extents[i], plan.steps[i]};
        if (known) {
            x = slice_axis(l, x, &plan, i, known[i], lengths[i]);
        } else if (lengths[i] == walk.extent) {
            x = slice_axis(l, x, &plan, i, walk.step < 0 ? -1 : 0, lengths[i]);
        } else {
            ph_emission emission = {PH_PARAMS(walk), PH_INPUTS(ph_pick(l, starts, 0, i)),
                                    PH_OUTPUT(PHASOR_INT64, PH_SHAPE(lengths[i]))};
            ph_host_params host = {"slice_positions", .function = list_positions};
            x = ph_take(l, x, ph_host(l, host, &emission)[0], plan.axes[i]);
        }
    }
    ph_output(l, 0, x);
}

static void slice(ph_lowering *l)
{
    const ph_view *starts = ph_optional_input(l, STARTS), *ends = ph_optional_input(l, ENDS);
    if (starts && ends && ph_count(starts) > 0 && !(ph_is_constant(starts) && ph_is_constant(ends)))
        slice_moving(l);
    else
        slice_known(l);
}

static void check_split_sizes(ph_lowering *l, ph_ints sizes, int64_t extent)
{
    PH_REQUIRE(l, sizes.count == ph_output_count(l), "the sizes are %s, but there are %d outputs",
               PH_TEXT_OF(sizes), ph_output_count(l));
    int64_t left = extent;
    for (int64_t i = 0; i < sizes.count && left >= 0; i++)
        left = sizes.values[i] < 0 ? -1 : left - sizes.values[i];
    PH_REQUIRE(l, left == 0, "cannot split an extent of %" PRId64 " into %s", extent,
               PH_TEXT_OF(sizes));
}

static void split(ph_lowering *l)
{
    ph_ints sizes = ph_list_operand(l, "split", 1);
    const ph_view *x = ph_input(l, 0);
    int axis = ph_axis(l, ph_attr_int(l, "axis", 0), x->shape.rank), parts = ph_output_count(l);
    int64_t extent = ph_dim(x, axis), declared = ph_attr_int(l, "num_outputs", parts);
    PH_REQUIRE(l, declared == parts && parts > 0,
               "num_outputs is %" PRId64 ", but there are %d outputs", declared, parts);
    if (sizes.count)
        check_split_sizes(l, sizes, extent);
    else
        PH_REQUIRE(l, ph_opset_of(l) >= 18 || extent % parts == 0,
                   "cannot split an extent of %" PRId64 " into %d equal parts", extent, parts);
    int64_t start = 0;
    for (int i = 0; i < parts; i++) {
        int64_t size =
            sizes.count ? sizes.values[i] : ph_min(ph_ceil_div(extent, parts), extent - start);
        ph_output(l, i, ph_slice(l, x, axis, size ? start : 0, size, 1));
        start += size;
    }
}

const ph_operator ph_slice_operators[] = {
    {"Slice", 1, 1, 5, 1, PH_ANY_TYPE, .lower = slice},
    {"Split", 2, 1, 2, PH_MANY, PH_ANY_TYPE, .lower = split},
    {0},
};
