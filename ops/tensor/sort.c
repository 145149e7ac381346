/* TopK and Unique. Both sort integer keys to find positions, and then gather the values. */
#include <math.h>
#include <string.h>

#include "ops/tensor/operands.h"

#define TOP_BIT ((uint64_t)1 << 63)

/* Orders as the element does, with NaN last and the two zeros equal. */
static uint64_t sort_key(const ph_tensor *x, int64_t index)
{
    if (!ph_type_in(x->type, PH_FLOATS)) {
        uint64_t bits = (uint64_t)ph_load_int(x->type, x->data, index);
        return x->type == PHASOR_UINT64 ? bits : bits ^ TOP_BIT;
    }
    double value = ph_load_double(x->type, x->data, index);
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (isnan(value))
        return UINT64_MAX;
    return bits & TOP_BIT ? TOP_BIT - (bits ^ TOP_BIT) : TOP_BIT + bits;
}

/* Rows of keys, which compare as words do in a dictionary. */
typedef struct key_rows {
    uint64_t *keys;
    int64_t count, width;
} key_rows;

static inline int compare_rows(const key_rows *rows, int64_t a, int64_t b)
{
    const uint64_t *first = rows->keys + a * rows->width, *second = rows->keys + b * rows->width;
    for (int64_t i = 0; i < rows->width; i++)
        if (first[i] != second[i])
            return first[i] < second[i] ? -1 : 1;
    return 0;
}

static inline bool precedes(const key_rows *rows, int64_t a, int64_t b)
{
    int order = compare_rows(rows, a, b);
    return order ? order < 0 : a < b;
}

/* Puts `row` at or beneath `slot` of a heap that has its last row on top. */
static void sift_down(const key_rows *rows, int64_t *heap, int64_t size, int64_t slot, int64_t row)
{
    for (int64_t child = 2 * slot + 1; child < size; child = 2 * slot + 1) {
        child += child + 1 < size && precedes(rows, heap[child], heap[child + 1]);
        if (!precedes(rows, row, heap[child]))
            break;
        heap[slot] = heap[child];
        slot = child;
    }
    heap[slot] = row;
}

/* The first `wanted` rows in order; of equal ones, the earlier first. */
static phasor_status *sort_first(const key_rows *rows, int64_t wanted, int64_t *order,
                                 const ph_stop *stop)
{
    for (int64_t row = wanted - 1; row >= 0; row--) {
        PH_TRY(ph_pace(stop, row));
        sift_down(rows, order, wanted, row, row);
    }
    for (int64_t row = wanted; row < rows->count && wanted > 0; row++) {
        PH_TRY(ph_pace(stop, row));
        if (precedes(rows, row, order[0]))
            sift_down(rows, order, wanted, 0, row);
    }
    for (int64_t size = wanted - 1; size > 0; size--) {
        PH_TRY(ph_pace(stop, size));
        int64_t displaced = order[size];
        order[size] = order[0];
        sift_down(rows, order, size, 0, displaced);
    }
    return NULL;
}

/* x [..., n] -> positions [..., k]. The argument is XORed into each key. */
static phasor_status *find_top(const ph_host_call *call)
{
    const ph_tensor *x = call->inputs;
    int last = x->shape.rank - 1;
    int64_t k = call->output_shapes[0].shape.dims[last], *positions = call->outputs[0];
    uint64_t flip = *(const uint64_t *)call->arguments;
    key_rows rows = {call->scratch, x->shape.dims[last], 1};
    int64_t lines = k ? ph_shape_product(&x->shape, 0, last) : 0;
    for (int64_t line = 0; line < lines; line++) {
        for (int64_t i = 0; i < rows.count; i++) {
            PH_TRY(ph_pace(call->stop, line * rows.count + i));
            rows.keys[i] = sort_key(x, line * rows.count + i) ^ flip;
        }
        PH_TRY(sort_first(&rows, k, positions + line * k, call->stop));
    }
    return NULL;
}

static void top_k(ph_lowering *l)
{
    int64_t k =
        ph_opset_of(l) >= 10 ? ph_input_int(l, 1) : ph_required_attr(l, "k", PH_ATTRIBUTE_INT)->i;
    const ph_view *x = ph_input(l, 0);
    int axis = ph_axis(l, ph_attr_int(l, "axis", -1), x->shape.rank);
    PH_REQUIRE(l, k >= 0 && k <= ph_dim(x, axis),
               "cannot take %" PRId64 " elements from axis %d of shape %s", k, axis,
               PH_SHAPE_OF(x));
    const ph_view *lines = ph_move_axis(l, x, axis, -1);
    ph_extents shape = lines->shape;
    shape.dims[shape.rank - 1] = ph_number(k);
    uint64_t flip = ph_attr_int(l, "largest", 1) ? UINT64_MAX : 0;
    ph_host_params host = {"top_k", find_top,
                           .scratch_bytes = (size_t)ph_dim(x, axis) * sizeof(uint64_t),
                           .separable_axes = (size_t)shape.rank - 1};
    ph_emission emission = {PH_PARAMS(flip), PH_INPUTS(lines), PH_OUTPUT(PHASOR_INT64, shape)};
    const ph_view *positions = ph_move_axis(l, ph_host(l, host, &emission)[0], -1, axis);
    ph_output(l, 0, ph_take_along(l, x, positions, axis));
    ph_output(l, 1, positions);
}

/* The input as [outer, count, inner], of which the slices along the middle axis are compared. */
typedef struct slices {
    int64_t outer, count, inner, sorted;
} slices;

typedef struct grouping {
    const int64_t *order;   /* the slices, sorted */
    const int64_t *leaders; /* for each slice, the first that equals it */
} grouping;

static size_t grouping_bytes(const slices *layout)
{
    return (size_t)(layout->count * (layout->outer * layout->inner + 2)) * sizeof(int64_t);
}

static phasor_status *group_slices(const ph_host_call *call, grouping *groups)
{
    const slices *layout = call->arguments;
    int64_t count = layout->count, *order = call->scratch, *leaders = order + count;
    *groups = (grouping){order, leaders};
    key_rows rows = {(uint64_t *)(leaders + count), count, layout->outer * layout->inner};
    uint64_t *key = rows.keys;
    for (int64_t row = 0; row < count && rows.width > 0; row++)
        for (int64_t outer = 0; outer < layout->outer; outer++)
            for (int64_t inner = 0; inner < layout->inner; inner++) {
                PH_TRY(ph_pace(call->stop, key - rows.keys));
                *key++ = sort_key(call->inputs, (outer * count + row) * layout->inner + inner);
            }
    PH_TRY(sort_first(&rows, count, order, call->stop));
    for (int64_t i = 0; i < count; i++) {
        PH_TRY(ph_pace(call->stop, i));
        bool repeats = i > 0 && compare_rows(&rows, order[i - 1], order[i]) == 0;
        leaders[order[i]] = repeats ? leaders[order[i - 1]] : order[i];
    }
    return NULL;
}

static phasor_status *count_unique(const ph_host_call *call, int64_t *result)
{
    const slices *layout = call->arguments;
    grouping groups;
    PH_TRY(group_slices(call, &groups));
    *result = 0;
    for (int64_t row = 0; row < layout->count; row++)
        *result += groups.leaders[row] == row;
    return NULL;
}

static phasor_status *list_unique(const ph_host_call *call)
{
    const slices *layout = call->arguments;
    grouping groups;
    PH_TRY(group_slices(call, &groups));
    int64_t *firsts = call->outputs[0], *inverse = call->outputs[1], *counts = call->outputs[2];
    int64_t found = 0;
    /* In either order, a leader comes before those that equal it. */
    for (int64_t i = 0; i < layout->count; i++) {
        PH_TRY(ph_pace(call->stop, i));
        int64_t row = layout->sorted ? groups.order[i] : i;
        if (groups.leaders[row] == row) {
            if (found == call->output_shapes[0].shape.dims[0])
                return ph_error(PHASOR_INVALID_ARGUMENT, "the input changed during the run");
            firsts[found] = row;
            counts[found] = 0;
            inverse[row] = found++;
        }
        inverse[row] = inverse[groups.leaders[row]];
        counts[inverse[row]]++;
    }
    return NULL;
}

static void unique(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    ph_extents shape = ph_has_attr(l, "axis") ? x->shape : PH_EXTENTS(ph_size(x));
    int axis = ph_axis(l, ph_attr_int(l, "axis", 0), shape.rank);
    slices layout = {ph_pin(ph_extents_product(&shape, 0, axis)), ph_pin(shape.dims[axis]),
                     ph_pin(ph_extents_product(&shape, axis + 1, shape.rank)),
                     ph_attr_int(l, "sorted", 1)};
    size_t scratch = grouping_bytes(&layout);
    ph_extent count = *ph_measure_inputs(
        l, &(ph_measure){count_unique, &layout, sizeof layout, 0, 1, scratch, 1});
    ph_result per_group = {.type = PHASOR_INT64, .shape = PH_EXTENTS(count)};
    ph_result outputs[] = {
        per_group, {.type = PHASOR_INT64, .shape = PH_EXTENTS(layout.count)}, per_group};
    const ph_view *const *lists =
        ph_host(l, (ph_host_params){"unique", list_unique, .scratch_bytes = scratch},
                &(ph_emission){PH_PARAMS(layout), PH_INPUTS(x), outputs, .output_count = 3});
    ph_output(l, 0, ph_take(l, ph_reshape(l, x, shape), lists[0], axis));
    for (int i = 0; i < 3; i++)
        ph_output(l, 1 + i, lists[i]);
}

const ph_operator ph_sort_operators[] = {
    {"TopK", 1, 1, 2, 2, PH_NUMBERS, .lower = top_k},
    {"Unique", 11, 1, 1, 4, PH_ANY_TYPE, .lower = unique},
    {0},
};
