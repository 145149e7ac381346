/* The inputs and outputs of the node being lowered. */
#include "lower/context.h"
#include "lower/packed.h"

const ph_node *ph_current_node(const ph_lowering *l)
{
    return l->node;
}

int64_t ph_opset_of(const ph_lowering *l)
{
    return l->node->opset;
}

int ph_variant(const ph_lowering *l)
{
    return l->node->op->variant;
}

bool ph_grows_by_turns(const ph_lowering *l)
{
    return l->grows_by_turns;
}

int ph_input_count(const ph_lowering *l)
{
    return l->node->input_count;
}

int ph_output_count(const ph_lowering *l)
{
    return l->node->output_count;
}

bool ph_has_input(const ph_lowering *l, int index)
{
    return index < l->node->input_count && l->node->inputs[index].id != PH_NO_VALUE;
}

bool ph_wants_output(const ph_lowering *l, int index)
{
    return index < l->node->output_count && l->node->outputs[index].id != PH_NO_VALUE;
}

static const char *input_name(const ph_lowering *l, int index)
{
    return l->node->inputs[index].text;
}

static ph_value required_input(ph_lowering *l, int index)
{
    PH_REQUIRE(l, ph_has_input(l, index), "input %d is missing", index);
    return l->inputs[index];
}

static const ph_view *tensor_input(ph_lowering *l, int index)
{
    const ph_view *view = required_input(l, index).view;
    PH_REQUIRE(l, view, "input '%s' is a sequence, but must be a tensor", input_name(l, index));
    return view;
}

static phasor_type type_of(ph_value value)
{
    return value.half       ? value.half
           : value.view     ? value.view->type
           : value.sequence ? value.sequence->type
                            : PHASOR_UNDEFINED;
}

ph_value ph_open_value(ph_lowering *l, ph_value value)
{
    if (value.sequence && value.sequence->count < 0)
        value.sequence = l->oracle->open(l, value.import);
    return value;
}

static ph_value cast_value(ph_lowering *l, ph_value value, phasor_type type, phasor_type half)
{
    if (value.view)
        return (ph_value){.view = ph_cast(l, value.view, type), .half = half};
    value = ph_open_value(l, value);
    int64_t count = value.sequence->count;
    const ph_view **items = ph_region_alloc(ph_work(l), count * sizeof(void *));
    for (int64_t i = 0; i < count; i++)
        items[i] = ph_cast(l, value.sequence->items[i], type);
    ph_sequence cast = {type, count, items, 0};
    return (ph_value){.sequence = ph_region_copy(ph_work(l), &cast, sizeof cast), .half = half};
}

ph_value ph_widen_value(ph_lowering *l, ph_value value)
{
    bool is_narrow = !value.half && ph_type_in(type_of(value), PH_HALVES);
    return is_narrow ? cast_value(l, value, PHASOR_FLOAT32, type_of(value)) : value;
}

ph_value ph_narrow_value(ph_lowering *l, ph_value value)
{
    bool is_wide = ph_type_in(value.half, PH_HALVES);
    return is_wide ? cast_value(l, value, value.half, PHASOR_UNDEFINED) : value;
}

phasor_type ph_input_type(ph_lowering *l, int index)
{
    return type_of(required_input(l, index));
}

static void require_input_type(ph_lowering *l, int index, ph_types allowed)
{
    phasor_type type = ph_input_type(l, index);
    PH_REQUIRE(l, ph_type_in(type, allowed), "input '%s' is %s, but must be %s%s",
               input_name(l, index), phasor_type_name(type),
               allowed & (allowed - 1) ? "one of " : "", ph_types_text(allowed).text);
}

static const ph_view *working_input(ph_lowering *l, int index)
{
    const ph_view *view = tensor_input(l, index);
    return l->widens ? ph_widen(l, view) : view;
}

const ph_view *ph_input(ph_lowering *l, int index)
{
    if (ph_type_in(ph_input_type(l, index), PH_NIBBLES) && !(l->node->op->types & PH_NIBBLES))
        require_input_type(l, index, PH_ANY_TYPE);
    return working_input(l, index);
}

const ph_view *ph_optional_input(ph_lowering *l, int index)
{
    return ph_has_input(l, index) ? ph_input(l, index) : NULL;
}

const ph_view *ph_input_of(ph_lowering *l, int index, ph_types allowed)
{
    require_input_type(l, index, allowed);
    return working_input(l, index);
}

const ph_view *ph_input_like(ph_lowering *l, int index, int like)
{
    phasor_type type = ph_input_type(l, index), wanted = ph_input_type(l, like);
    PH_REQUIRE(l, type == wanted, "input '%s' is %s, but must be %s, as '%s' is",
               input_name(l, index), phasor_type_name(type), phasor_type_name(wanted),
               input_name(l, like));
    return ph_input(l, index);
}

void ph_fail_shape(ph_lowering *l, const ph_view *values, int index, const char *wanted)
{
    ph_fail(l, "input '%s' has shape %s, but must have %s", input_name(l, index),
            PH_SHAPE_OF(values), wanted);
}

const ph_view *ph_require_shape(ph_lowering *l, const ph_view *values, int index, ph_extents shape)
{
    if (!ph_extents_equal(&values->shape, &shape))
        ph_fail_shape(l, values, index,
                      ph_region_format(ph_work(l), "shape %s", ph_extents_text(&shape).text));
    return values;
}

bool ph_input_is_sequence(ph_lowering *l, int index)
{
    return required_input(l, index).sequence != NULL;
}

static ph_value sequence_input(ph_lowering *l, int index)
{
    ph_value value = required_input(l, index);
    PH_REQUIRE(l, value.sequence, "input '%s' is a tensor, but must be a sequence",
               input_name(l, index));
    return value;
}

ph_sequence ph_input_sequence(ph_lowering *l, int index)
{
    ph_value value = ph_open_value(l, sequence_input(l, index));
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a widened sequence is one still */
    return *(l->widens ? ph_widen_value(l, value) : value).sequence;
}

ph_extent ph_input_sequence_length(ph_lowering *l, int index)
{
    ph_value value = sequence_input(l, index);
    return value.sequence->count < 0 ? l->oracle->length(l, value.import)
                                     : ph_number(value.sequence->count);
}

const ph_view *ph_input_item(ph_lowering *l, int index, int position)
{
    ph_value value = sequence_input(l, index);
    const ph_view *given = ph_input_of(l, position, PH_INDICES);
    const ph_view *item = value.sequence->count < 0 && ph_equal(ph_size(given), 1)
                              ? l->oracle->item(l, value.import, given)
                              : NULL;
    if (item)
        return l->widens ? ph_widen(l, item) : item;
    const ph_sequence sequence = ph_input_sequence(l, index);
    PH_REQUIRE(l, sequence.count > 0, "the sequence is empty");
    const int64_t at = ph_input_int(l, position);
    PH_REQUIRE(l, at >= -sequence.count && at < sequence.count,
               "position %" PRId64 " is out of range for a sequence of %" PRId64, at,
               sequence.count);
    return sequence.items[at < 0 ? at + sequence.count : at];
}

static phasor_type half_for(const ph_lowering *l, phasor_type type)
{
    phasor_type wide = ph_type_in(l->half, PH_NIBBLES) ? ph_element_type(l->half) : PHASOR_FLOAT32;
    return type == wide ? l->half : PHASOR_UNDEFINED;
}

void ph_output_as(ph_lowering *l, int index, const ph_view *view, phasor_type type)
{
    if (!ph_wants_output(l, index))
        return;
    bool stays_wide = view->type == PHASOR_FLOAT32 && ph_type_in(type, PH_HALVES);
    if (ph_type_in(type, PH_NIBBLES)) {
        view = ph_cast_to_nibbles(l, view, type);
        stays_wide = true;
    }
    l->outputs[index] = stays_wide ? (ph_value){.view = view, .half = type}
                                   : (ph_value){.view = ph_cast(l, view, type)};
}

void ph_output(ph_lowering *l, int index, const ph_view *view)
{
    if (ph_wants_output(l, index))
        l->outputs[index] = (ph_value){.view = view, .half = half_for(l, view->type)};
}

void ph_output_sequence(ph_lowering *l, int index, ph_sequence sequence)
{
    if (ph_wants_output(l, index))
        l->outputs[index] =
            (ph_value){.sequence = ph_region_copy(ph_work(l), &sequence, sizeof sequence),
                       .half = half_for(l, sequence.type)};
}

static const ph_view *known_input(ph_lowering *l, int index)
{
    const ph_view *view = tensor_input(l, index);
    return view->buffer->fixed ? view : l->oracle->reveal(l, index, false);
}

const ph_view *ph_known_input(ph_lowering *l, int index)
{
    const ph_view *view = tensor_input(l, index);
    return view->buffer->fixed ? view : l->oracle->reveal(l, index, true);
}

ph_extent_list ph_input_extents(ph_lowering *l, int index)
{
    if (!ph_has_input(l, index))
        return (ph_extent_list){0};
    const ph_view *view = ph_cast(l, ph_known_input(l, index), PHASOR_INT64);
    ph_extent_list list = {ph_count(view), ph_traced_elements(l, view)};
    return list.values ? list : ph_as_extents(l, (ph_ints){list.count, ph_elements(l, view)});
}

ph_extent_list ph_as_extents(ph_lowering *l, ph_ints numbers)
{
    if (!numbers.values)
        return (ph_extent_list){0};
    ph_extent *values = PH_NEW_ARRAY(ph_work(l), ph_extent, numbers.count);
    for (int64_t i = 0; i < numbers.count; i++)
        values[i] = ph_number(numbers.values[i]);
    return (ph_extent_list){numbers.count, values};
}

ph_ints ph_input_ints(ph_lowering *l, int index)
{
    if (!ph_has_input(l, index))
        return (ph_ints){0};
    const ph_view *view = known_input(l, index);
    return (ph_ints){ph_count(view), ph_elements(l, ph_cast(l, view, PHASOR_INT64))};
}

ph_doubles ph_input_doubles(ph_lowering *l, int index)
{
    if (!ph_has_input(l, index))
        return (ph_doubles){0};
    const ph_view *view = known_input(l, index);
    return (ph_doubles){ph_count(view), ph_elements(l, ph_cast(l, view, PHASOR_FLOAT64))};
}

static void require_one_element(ph_lowering *l, int index)
{
    const ph_view *view = tensor_input(l, index);
    PH_REQUIRE(l, ph_equal(ph_size(view), 1), "input '%s' has shape %s, but must have one element",
               input_name(l, index), PH_SHAPE_OF(view));
}

static const void *only_element(ph_lowering *l, int index)
{
    require_one_element(l, index);
    return ph_first_element(l, known_input(l, index));
}

ph_extent ph_input_extent(ph_lowering *l, int index)
{
    require_one_element(l, index);
    return ph_known_extent(l, ph_known_input(l, index));
}

int64_t ph_input_int(ph_lowering *l, int index)
{
    return ph_load_int(tensor_input(l, index)->type, only_element(l, index), 0);
}

double ph_input_double(ph_lowering *l, int index)
{
    return ph_load_double(tensor_input(l, index)->type, only_element(l, index), 0);
}

const ph_extent *ph_measure_inputs(ph_lowering *l, const ph_measure *measure)
{
    for (int i = measure->first_input; i < measure->first_input + measure->input_count; i++)
        if (ph_has_input(l, i) || i < l->node->op->min_inputs)
            (void)tensor_input(l, i);
    return l->oracle->measure(l, measure);
}

/* An operator that only moves halves leaves them as they are, unless some are float already. Its
 * results have the type of its first floating input. */
static void choose_width(ph_lowering *l)
{
    phasor_type first = PHASOR_UNDEFINED;
    l->widens = l->node->op->flags & PH_WIDENS;
    int deciding = l->widens ? 1 : l->node->input_count;
    for (int i = l->node->input_count - 1; i >= 0; i--) {
        l->widens |= ph_type_in(l->inputs[i].half, PH_HALVES);
        if (i < deciding && ph_type_in(type_of(l->inputs[i]), PH_FLOATS))
            first = type_of(l->inputs[i]);
    }
    l->half = l->widens && ph_type_in(first, PH_HALVES) ? first : PHASOR_UNDEFINED;
    if (l->node->input_count && ph_type_in(l->inputs[0].half, PH_NIBBLES))
        l->half = l->inputs[0].half;
}

void ph_lower_node(ph_lowering *l)
{
    const ph_node *node = l->node;
    l->algebra.reason = node->op->name;
    choose_width(l);
    if (ph_has_input(l, 0) && node->op->types && ph_input_type(l, 0) != PHASOR_UNDEFINED)
        require_input_type(l, 0, node->op->types);
    node->op->lower(l);
    for (int i = 0; i < node->output_count; i++)
        if (ph_wants_output(l, i) && !l->outputs[i].view && !l->outputs[i].sequence)
            ph_refuse(l, "output %d ('%s') is not supported", i, node->outputs[i].text);
}
