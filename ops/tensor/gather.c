/* Operators that fetch elements by index. */
#include "ops/tensor/operands.h"

static void gather(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    int axis = ph_axis(l, ph_attr_int(l, "axis", 0), x->shape.rank);
    ph_output(l, 0, ph_look_up(l, x, ph_input_of(l, 1, PH_INDICES), axis));
}

static void gather_elements(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    int axis = ph_axis(l, ph_attr_int(l, "axis", 0), x->shape.rank);
    ph_output(l, 0, ph_take_along(l, x, ph_input_of(l, 1, PH_INDICES), axis));
}

static int batch_axes(ph_lowering *l, const ph_view *x, const ph_view *indices)
{
    int64_t batch = ph_attr_int(l, "batch_dims", 0);
    bool fits = batch >= 0 && batch < indices->shape.rank && ph_dim(indices, -1) >= 1 &&
                batch + ph_dim(indices, -1) <= x->shape.rank;
    for (int axis = 0; fits && axis < batch; axis++)
        fits = ph_equal(ph_length(x, axis), ph_length(indices, axis));
    PH_REQUIRE(l, fits, "indices of shape %s do not fit data of shape %s with batch_dims %" PRId64,
               PH_SHAPE_OF(indices), PH_SHAPE_OF(x), batch);
    return (int)batch;
}

/* Data [batch, indexed, rest] and indices [batch, picks, depth] give [batch, picks, rest]. */
static void gather_nd(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0), *indices = ph_input_of(l, 1, PH_INDICES);
    int batch = batch_axes(l, x, indices), depth = (int)ph_dim(indices, -1);
    ph_extents shape = indices->shape;
    shape.rank--;
    for (int axis = batch + depth; axis < x->shape.rank; axis++)
        ph_append_dim(l, &shape, ph_length(x, axis));

    const ph_view *operands[1 + PH_MAX_RANK];
    for (int i = 0; i < depth; i++) {
        x = ph_move_axis(l, x, batch + i, i);
        operands[1 + i] = ph_broadcast_leading(l, ph_pick(l, indices, -1, i), shape);
    }
    while (x->shape.rank < depth + shape.rank)
        x = ph_insert_axis(l, x, depth + batch);
    operands[0] = x;
    ph_emission emission = {PH_GATHER, .inputs = operands, .input_count = 1 + depth,
                            PH_OUTPUT(x->type, shape)};
    ph_output(l, 0, ph_emit(l, &emission)[0]);
}

/* lengths [batch] -> the time that each element comes from, [batch, time]. */
static phasor_status *list_reversed_times(const ph_host_call *call)
{
    const int64_t *dims = call->output_shapes[0].shape.dims;
    int64_t *times = call->outputs[0];
    for (int64_t row = 0; row < dims[0]; row++) {
        int64_t length = ph_load_int(call->inputs[0].type, call->inputs[0].data, row);
        if (length < 0 || length > dims[1])
            return ph_error(PHASOR_INVALID_ARGUMENT,
                            "sequence length %" PRId64 " is not between 0 and %" PRId64, length,
                            dims[1]);
        for (int64_t time = 0; time < dims[1]; time++) {
            PH_TRY(ph_pace(call->stop, row * dims[1] + time));
            *times++ = time < length ? length - 1 - time : time;
        }
    }
    return NULL;
}

static void reverse_sequence(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0), *lengths = ph_input_of(l, 1, PH_INDICES);
    int64_t batch = ph_attr_int(l, "batch_axis", 1), time = ph_attr_int(l, "time_axis", 0);
    PH_REQUIRE(l, (batch == 0 || batch == 1) && time == 1 - batch,
               "batch_axis and time_axis must be 0 and 1, but are %" PRId64 " and %" PRId64, batch,
               time);
    PH_REQUIRE(l, x->shape.rank >= 2 && ph_equal(ph_size(lengths), x->shape.dims[batch]),
               "lengths of shape %s do not fit an input of shape %s with batch_axis %" PRId64,
               PH_SHAPE_OF(lengths), PH_SHAPE_OF(x), batch);
    ph_extents shape = PH_EXTENTS(x->shape.dims[batch], x->shape.dims[time]);
    const ph_view *times =
        ph_host(l, (ph_host_params){"reversed_times", .function = list_reversed_times},
                &(ph_emission){PH_INPUTS(lengths), PH_OUTPUT(PHASOR_INT64, shape)})[0];
    times = ph_broadcast_leading(l, ph_move_axis(l, times, 0, (int)batch), x->shape);
    ph_output(l, 0, ph_take_along(l, x, times, (int)time));
}

const ph_operator ph_gather_operators[] = {
    {"Gather", 1, 2, 2, 1, PH_ANY_TYPE, .lower = gather},
    {"GatherElements", 11, 2, 2, 1, PH_ANY_TYPE, .lower = gather_elements},
    {"GatherND", 11, 2, 2, 1, PH_ANY_TYPE, .lower = gather_nd},
    {"ReverseSequence", 10, 2, 2, 1, PH_ANY_TYPE, .lower = reverse_sequence},
    {0},
};
