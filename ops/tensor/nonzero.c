/* NonZero and Compress, whose shapes depend on how many elements are not zero. */
#include "ops/tensor/operands.h"

enum { STRETCH = 128 };

/* By bits, so that a denormal number counts whether or not a run flushes them. */
static inline bool is_nonzero(const ph_tensor *x, int64_t index)
{
    if (x->type == PHASOR_BOOL)
        return ((const uint8_t *)x->data)[index];
    switch (x->type) {
    case PHASOR_FLOAT16:
    case PHASOR_BFLOAT16:
        return ((const uint16_t *)x->data)[index] & INT16_MAX;
    case PHASOR_FLOAT32:
        return ((const uint32_t *)x->data)[index] & INT32_MAX;
    case PHASOR_FLOAT64:
        return ((const uint64_t *)x->data)[index] & INT64_MAX;
    default:
        return ph_load_int(x->type, x->data, index);
    }
}

static phasor_status *count_nonzero(const ph_host_call *call, int64_t *result)
{
    const ph_tensor x = call->inputs[0];
    int64_t found = 0;
    for (int64_t i = 0, count = ph_shape_count(&x.shape); i < count; i += STRETCH) {
        PH_TRY(ph_pace(call->stop, i / STRETCH));
        for (int64_t k = i, end = ph_min(i + STRETCH, count); k < end; k++)
            found += is_nonzero(&x, k);
    }
    *result = found;
    return NULL;
}

/* Without a branch on the elements, which no processor could predict. */
static phasor_status *list_nonzero(const ph_host_call *call)
{
    const ph_tensor x = call->inputs[0];
    const int last = x.shape.rank - 1;
    int64_t *coordinates = call->outputs[0], total = call->output_shapes[0].shape.dims[1];
    const int64_t count = last >= 0 && total ? ph_shape_count(&x.shape) : 0;
    int64_t position[PH_MAX_RANK] = {0};
    for (int64_t i = 0, found = 0, turn = 0; i < count; turn++) {
        PH_TRY(ph_pace(call->stop, turn));
        const int64_t before = found, length = ph_min(x.shape.dims[last] - position[last], STRETCH);
        for (int64_t k = 0, column = position[last]; k < length && found < total; k++) {
            coordinates[last * total + found] = column + k;
            found += is_nonzero(&x, i + k);
        }
        for (int axis = 0; axis < last; axis++)
            for (int64_t k = before; k < found; k++)
                coordinates[axis * total + k] = position[axis];
        i += length;
        position[last] += length;
        for (int axis = last; axis > 0 && position[axis] == x.shape.dims[axis]; axis--) {
            position[axis] = 0;
            position[axis - 1]++;
        }
    }
    return NULL;
}

/* [rank, count] */
static const ph_view *nonzero_coordinates(ph_lowering *l, int input)
{
    ph_measure measure = {count_nonzero, .first_input = input, .input_count = 1, .result_count = 1};
    ph_extent count = *ph_measure_inputs(l, &measure);
    const ph_view *x = ph_input(l, input);
    ph_emission emission = {PH_INPUTS(x),
                            PH_OUTPUT(PHASOR_INT64, PH_EXTENTS(x->shape.rank, count))};
    return ph_host(l, (ph_host_params){"nonzero", .function = list_nonzero}, &emission)[0];
}

static void nonzero(ph_lowering *l)
{
    ph_output(l, 0, nonzero_coordinates(l, 0));
}

static void compress(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0), *condition = ph_input_of(l, 1, PH_BOOLS);
    PH_REQUIRE(l, condition->shape.rank == 1, "the condition must have rank 1, but has shape %s",
               PH_SHAPE_OF(condition));
    const ph_view *positions = ph_pick(l, nonzero_coordinates(l, 1), 0, 0);
    if (!ph_has_attr(l, "axis"))
        x = ph_reshape(l, x, PH_EXTENTS(ph_size(x)));
    ph_output(l, 0, ph_take(l, x, positions, ph_axis(l, ph_attr_int(l, "axis", 0), x->shape.rank)));
}

const ph_operator ph_nonzero_operators[] = {
    {"NonZero", 9, 1, 1, 1, PH_ANY_TYPE, .lower = nonzero},
    {"Compress", 9, 2, 2, 1, PH_ANY_TYPE, .lower = compress},
    {0},
};
