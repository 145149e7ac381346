/* A sequence is a list of views while planning, so most of these emit nothing. */
#include "lower/lower.h"
#include "ops/ops.h"

/* Splitting makes a view for each piece, which costs far more than an element does. */
enum { MAX_PIECES = 1 << 20 };

static const ph_view **new_items(ph_lowering *l, int64_t count)
{
    return ph_region_alloc(ph_work(l), count * sizeof(void *));
}

/* A position from -count to `last`, as one from 0. If the input is omitted, `last`. */
static int64_t position_input(ph_lowering *l, int index, int64_t count, int64_t last)
{
    PH_REQUIRE(l, last >= 0, "the sequence is empty");
    if (!ph_has_input(l, index))
        return last;
    (void)ph_input_of(l, index, PH_INDICES);
    int64_t position = ph_input_int(l, index);
    PH_REQUIRE(l, position >= -count && position <= last,
               "position %" PRId64 " is out of range for a sequence of %" PRId64, position, count);
    return position < 0 ? position + count : position;
}

static void lower_empty(ph_lowering *l)
{
    ph_output_sequence(l, 0, (ph_sequence){.type = ph_attr_type(l, "dtype", PHASOR_FLOAT32)});
}

static void lower_construct(ph_lowering *l)
{
    const ph_view **items = new_items(l, ph_input_count(l));
    for (int i = 0; i < ph_input_count(l); i++)
        items[i] = ph_input_like(l, i, 0);
    ph_output_sequence(l, 0, (ph_sequence){items[0]->type, ph_input_count(l), items, 0});
}

static void lower_length(ph_lowering *l)
{
    ph_output(l, 0, ph_extent_scalar(l, PHASOR_INT64, ph_input_sequence_length(l, 0)));
}

static void lower_at(ph_lowering *l)
{
    PH_REQUIRE(l, ph_has_input(l, 1), "the position is missing");
    ph_output(l, 0, ph_input_item(l, 0, 1));
}

static void lower_insert(ph_lowering *l)
{
    ph_sequence sequence = ph_input_sequence(l, 0);
    int64_t position = position_input(l, 2, sequence.count, sequence.count);
    const ph_view *item =
        sequence.type == PHASOR_UNDEFINED ? ph_input(l, 1) : ph_input_like(l, 1, 0);
    /* The first to append to a list takes its next free place, so a chain is not quadratic. */
    const ph_view **items = (const ph_view **)sequence.items;
    if (position < sequence.count || position >= sequence.capacity || items[position]) {
        sequence.capacity = (position == sequence.count ? 2 : 1) * (sequence.count + 1);
        items = new_items(l, sequence.capacity);
        for (int64_t i = 0; i < sequence.count; i++)
            items[i + (i >= position)] = sequence.items[i];
    }
    items[position] = item;
    ph_output_sequence(l, 0,
                       (ph_sequence){item->type, sequence.count + 1, items, sequence.capacity});
}

static void lower_erase(ph_lowering *l)
{
    ph_sequence sequence = ph_input_sequence(l, 0);
    int64_t position = position_input(l, 1, sequence.count, sequence.count - 1);
    const ph_view **items = new_items(l, sequence.count - 1);
    for (int64_t i = 0; i < sequence.count - 1; i++)
        items[i] = sequence.items[i + (i >= position)];
    ph_output_sequence(l, 0, (ph_sequence){sequence.type, sequence.count - 1, items, 0});
}

static ph_ints even_lengths(ph_lowering *l, int64_t extent, int64_t size)
{
    PH_REQUIRE(l, size > 0, "'split' is %" PRId64 ", but must be positive", size);
    int64_t count = ph_ceil_div(extent, size);
    PH_REQUIRE(l, count <= MAX_PIECES, "%" PRId64 " pieces pass the limit of %d", count,
               MAX_PIECES);
    int64_t *lengths = PH_NEW_ARRAY(ph_work(l), int64_t, count);
    for (int64_t i = 0; i < count; i++)
        lengths[i] = ph_min(size, extent - i * size);
    return (ph_ints){count, lengths};
}

static ph_ints piece_lengths(ph_lowering *l, int64_t extent)
{
    if (!ph_has_input(l, 1))
        return even_lengths(l, extent, 1);
    const ph_view *split = ph_input_of(l, 1, PH_INDICES);
    PH_REQUIRE(l, split->shape.rank <= 1, "'split' has shape %s, but must be a scalar or a list",
               PH_SHAPE_OF(split));
    if (split->shape.rank == 0)
        return even_lengths(l, extent, ph_input_int(l, 1));
    ph_ints lengths = ph_input_ints(l, 1);
    int64_t sum = 0;
    for (int64_t i = 0; i < lengths.count; i++) {
        PH_REQUIRE(l, lengths.values[i] >= 0, "'split' holds the negative length %" PRId64,
                   lengths.values[i]);
        sum = ph_checked_add(l, sum, lengths.values[i]);
    }
    PH_REQUIRE(l, sum == extent, "'split' adds up to %" PRId64 ", but the axis has %" PRId64, sum,
               extent);
    return lengths;
}

static void lower_split(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    int axis = ph_axis(l, ph_attr_int(l, "axis", 0), x->shape.rank);
    ph_ints lengths = piece_lengths(l, ph_dim(x, axis));
    bool keeps_axis = ph_attr_int(l, "keepdims", 1) || ph_has_input(l, 1);
    const ph_view **items = new_items(l, lengths.count);
    for (int64_t i = 0, at = 0; i < lengths.count; at += lengths.values[i++])
        items[i] =
            keeps_axis ? ph_slice(l, x, axis, at, lengths.values[i], 1) : ph_pick(l, x, axis, at);
    ph_output_sequence(l, 0, (ph_sequence){x->type, lengths.count, items, 0});
}

static void lower_concat(ph_lowering *l)
{
    ph_sequence sequence = ph_input_sequence(l, 0);
    PH_REQUIRE(l, sequence.count > 0, "the sequence is empty");
    bool stacks = ph_attr_int(l, "new_axis", 0);
    int axis = ph_axis(l, ph_required_attr(l, "axis", PH_ATTRIBUTE_INT)->i,
                       sequence.items[0]->shape.rank + stacks);
    const ph_view **pieces = new_items(l, sequence.count);
    for (int64_t i = 0; i < sequence.count; i++)
        pieces[i] = stacks ? ph_insert_axis(l, sequence.items[i], axis) : sequence.items[i];
    ph_output(l, 0, ph_concat(l, pieces, sequence.count, axis));
}

const ph_operator ph_sequence_operators[] = {
    {"ConcatFromSequence", 11, 1, 1, 1, PH_ANY_TYPE, .lower = lower_concat},
    {"SequenceAt", 11, 2, 2, 1, PH_ANY_TYPE, .lower = lower_at},
    {"SequenceConstruct", 11, 1, PH_MANY, 1, PH_ANY_TYPE, .lower = lower_construct},
    {"SequenceEmpty", 11, 0, 0, 1, PH_ANY_TYPE, .lower = lower_empty},
    {"SequenceErase", 11, 1, 2, 1, PH_ANY_TYPE, .lower = lower_erase},
    {"SequenceInsert", 11, 2, 3, 1, PH_ANY_TYPE, PH_APPENDS, .lower = lower_insert},
    {"SequenceLength", 11, 1, 1, 1, PH_ANY_TYPE, .lower = lower_length},
    {"SplitToSequence", 11, 1, 2, 1, PH_ANY_TYPE, .lower = lower_split},
    {0},
};
