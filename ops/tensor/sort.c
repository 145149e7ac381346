/* TopK and Unique. Both sort integer keys to find positions, and then gather the values. */
#include <string.h>

#include "ops/tensor/operands.h"
#include "ops/tensor/ranking.h"

/* Of a line, the k best so far and the candidates that are gathered before the next sort. */
static int64_t shortlist_size(int64_t k, int64_t length)
{
    return length / 4 < k ? length : k < 16 ? k + 1 : 2 * k;
}

/* The first float from `i` on that might beat the one at `rival`. Most are far from it. */
static int64_t skip_losers(const float *x, int64_t i, int64_t end, int64_t rival, bool largest)
{
    const float sign = largest ? 1 : -1, bound = sign * x[rival];
    while (i < end && sign * x[i] < bound)
        i++;
    return i;
}

static phasor_status *find_top_of_line(const ph_host_call *call, int64_t first, int64_t length,
                                       int64_t k, int64_t *positions)
{
    enum { STRETCH = 1 << 16 };
    const ph_tensor x = call->inputs[0];
    const uint64_t flip = *(const uint64_t *)call->arguments;
    const int64_t size = shortlist_size(k, length), end = first + length;
    ph_ranked *list = call->scratch, *spare = list + size;
    int64_t count = 0, i = first;
    for (; count < size; i++) {
        PH_TRY(ph_pace(call->stop, i));
        list[count++] = (ph_ranked){ph_sort_key(&x, i) ^ flip, i};
    }
    for (int64_t looked = i; i < end; i++) {
        if (count == size) {
            PH_TRY(ph_sort_ranked(&list, &spare, count, call->stop));
            count = k;
        }
        if (i - looked >= STRETCH) {
            PH_TRY(ph_check_stop(call->stop));
            looked = i;
        }
        if (x.type == PHASOR_FLOAT32)
            i = skip_losers(x.data, i, ph_min(i + STRETCH, end - 1), list[k - 1].index, flip);
        list[count] = (ph_ranked){ph_sort_key(&x, i) ^ flip, i};
        count += list[count].key < list[k - 1].key;
    }
    PH_TRY(ph_sort_ranked(&list, &spare, count, call->stop));
    for (int64_t place = 0; place < k; place++)
        positions[place] = list[place].index - first;
    return NULL;
}

/* x [..., n] -> positions [..., k]; of equal elements, the earlier first. The argument is XORed
 * into each key. */
static phasor_status *find_top(const ph_host_call *call)
{
    const ph_shape *shape = &call->inputs->shape;
    const int last = shape->rank - 1;
    const int64_t length = shape->dims[last], k = call->output_shapes[0].shape.dims[last];
    int64_t *positions = call->outputs[0];
    for (int64_t line = 0, lines = k ? ph_shape_product(shape, 0, last) : 0; line < lines; line++) {
        PH_TRY(length < 256 ? ph_pace(call->stop, line) : ph_check_stop(call->stop));
        PH_TRY(find_top_of_line(call, line * length, length, k, positions + line * k));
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
                           .scratch_bytes =
                               (uint64_t)shortlist_size(k, ph_dim(x, axis)) * 2 * sizeof(ph_ranked),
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

static uint64_t grouping_bytes(const slices *layout)
{
    return (uint64_t)layout->count * 2 * sizeof(ph_ranked);
}

/* Where the first slice has its nth element. */
static int64_t element_of_slice(const slices *layout, int64_t n)
{
    return n / layout->inner * layout->count * layout->inner + n % layout->inner;
}

typedef struct slice_list {
    ph_ranked *items;
    int64_t count;
} slice_list;

/* Lists the slices, but for single elements that repeat a recent one, as labels do. `leaders` may
 * be NULL; it gets that earlier slice, or else the slice itself. */
static phasor_status *list_slices(const ph_host_call *call, int64_t *leaders, slice_list *list)
{
    enum { SLOT_BITS = 9 };
    const slices layout = *(const slices *)call->arguments;
    const ph_tensor x = call->inputs[0];
    const bool is_single = layout.outer * layout.inner == 1;
    ph_ranked recent[1 << SLOT_BITS], *next = call->scratch;
    memset(recent, -1, sizeof recent);
    for (int64_t i = 0; i < layout.count; i++) {
        PH_TRY(ph_pace(call->stop, i));
        const uint64_t key = is_single ? ph_sort_key(&x, i) : 0;
        ph_ranked *slot = &recent[key * 0x9e3779b97f4a7c15 >> (64 - SLOT_BITS)];
        if (!is_single || slot->index < 0 || slot->key != key)
            *next++ = *slot = (ph_ranked){key, i};
        if (leaders)
            leaders[i] = slot->index;
    }
    *list = (slice_list){call->scratch, next - (ph_ranked *)call->scratch};
    return NULL;
}

/* As words in a dictionary. Each is left with the key of its first element. */
static phasor_status *sort_slices(const ph_host_call *call, int64_t *leaders, slice_list *list)
{
    const slices layout = *(const slices *)call->arguments;
    PH_TRY(list_slices(call, leaders, list));
    ph_ranked *spare = list->items + list->count;
    for (int64_t n = list->count ? layout.outer * layout.inner - 1 : -1; n >= 0; n--) {
        const int64_t element = element_of_slice(&layout, n);
        for (int64_t i = 0; i < list->count; i++) {
            PH_TRY(ph_pace(call->stop, n * list->count + i));
            ph_ranked *item = &list->items[i];
            item->key = ph_sort_key(call->inputs, element + item->index * layout.inner);
        }
        PH_TRY(ph_sort_ranked(&list->items, &spare, list->count, call->stop));
    }
    return NULL;
}

static bool starts_group(const ph_host_call *call, const ph_ranked *sorted, int64_t i)
{
    const slices *layout = call->arguments;
    if (i == 0 || sorted[i].key != sorted[i - 1].key)
        return true;
    for (int64_t n = 1; n < layout->outer * layout->inner; n++) {
        const int64_t element = element_of_slice(layout, n);
        if (ph_sort_key(call->inputs, element + sorted[i].index * layout->inner) !=
            ph_sort_key(call->inputs, element + sorted[i - 1].index * layout->inner))
            return true;
    }
    return false;
}

static phasor_status *count_unique(const ph_host_call *call, int64_t *result)
{
    slice_list list;
    PH_TRY(sort_slices(call, NULL, &list));
    *result = 0;
    for (int64_t i = 0; i < list.count; i++) {
        PH_TRY(ph_pace(call->stop, i));
        *result += starts_group(call, list.items, i);
    }
    return NULL;
}

static phasor_status *list_unique(const ph_host_call *call)
{
    const slices layout = *(const slices *)call->arguments;
    int64_t *firsts = call->outputs[0], *inverse = call->outputs[1], *counts = call->outputs[2];
    slice_list list;
    PH_TRY(sort_slices(call, inverse, &list));
    /* For now, a group's first slice has the complement of its rank, and others an earlier one. */
    int64_t groups = 0;
    for (int64_t i = 0; i < list.count; i++) {
        PH_TRY(ph_pace(call->stop, i));
        inverse[list.items[i].index] =
            starts_group(call, list.items, i) ? ~groups++ : list.items[i - 1].index;
    }
    if (groups != call->output_shapes[0].shape.dims[0])
        return ph_error(PHASOR_INVALID_ARGUMENT, "the input changed during the run");
    for (int64_t i = 0, found = 0, group; i < layout.count; i++) {
        PH_TRY(ph_pace(call->stop, i));
        if (inverse[i] < 0) {
            group = layout.sorted ? ~inverse[i] : found++;
            firsts[group] = i;
            counts[group] = 0;
        } else {
            group = inverse[inverse[i]];
        }
        inverse[i] = group;
        counts[group]++;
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
    uint64_t scratch = grouping_bytes(&layout);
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
