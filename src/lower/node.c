/* The inputs and outputs of the node being lowered. */
#include "lower/context.h"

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

phasor_type ph_input_type(ph_lowering *l, int index)
{
    ph_value value = required_input(l, index);
    return value.view ? value.view->type : value.sequence->type;
}

static void require_input_type(ph_lowering *l, int index, ph_types allowed)
{
    phasor_type type = ph_input_type(l, index);
    PH_REQUIRE(l, ph_type_in(type, allowed), "input '%s' is %s, but must be %s%s",
               input_name(l, index), phasor_type_name(type),
               allowed & (allowed - 1) ? "one of " : "", ph_types_text(allowed).text);
}

const ph_view *ph_input(ph_lowering *l, int index)
{
    const ph_view *view = tensor_input(l, index);
    return l->node->op->flags & PH_WIDENS ? ph_widen(l, view) : view;
}

const ph_view *ph_optional_input(ph_lowering *l, int index)
{
    return ph_has_input(l, index) ? ph_input(l, index) : NULL;
}

const ph_view *ph_input_of(ph_lowering *l, int index, ph_types allowed)
{
    require_input_type(l, index, allowed);
    return ph_input(l, index);
}

const ph_view *ph_input_like(ph_lowering *l, int index, int like)
{
    phasor_type type = ph_input_type(l, index), wanted = ph_input_type(l, like);
    PH_REQUIRE(l, type == wanted, "input '%s' is %s, but must be %s, as '%s' is",
               input_name(l, index), phasor_type_name(type), phasor_type_name(wanted),
               input_name(l, like));
    return ph_input(l, index);
}

bool ph_input_is_sequence(ph_lowering *l, int index)
{
    return required_input(l, index).sequence != NULL;
}

ph_sequence ph_input_sequence(ph_lowering *l, int index)
{
    const ph_sequence *sequence = required_input(l, index).sequence;
    PH_REQUIRE(l, sequence, "input '%s' is a tensor, but must be a sequence", input_name(l, index));
    return *sequence;
}

void ph_output_as(ph_lowering *l, int index, const ph_view *view, phasor_type type)
{
    if (ph_wants_output(l, index))
        l->outputs[index] = (ph_value){.view = ph_cast(l, view, type)};
}

void ph_output(ph_lowering *l, int index, const ph_view *view)
{
    if (!ph_wants_output(l, index))
        return;
    bool narrows = l->node->op->flags & PH_WIDENS && view->type == PHASOR_FLOAT32 &&
                   ph_has_input(l, 0) && ph_type_in(ph_input_type(l, 0), PH_HALVES);
    ph_output_as(l, index, view, narrows ? ph_input_type(l, 0) : view->type);
}

void ph_output_sequence(ph_lowering *l, int index, ph_sequence sequence)
{
    if (ph_wants_output(l, index))
        l->outputs[index] =
            (ph_value){.sequence = ph_region_copy(ph_work(l), &sequence, sizeof sequence)};
}

static const ph_view *known_input(ph_lowering *l, int index)
{
    const ph_view *view = tensor_input(l, index);
    return view->buffer->fixed ? view : l->oracle->reveal(l, index);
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

static const void *only_element(ph_lowering *l, int index)
{
    const ph_view *view = tensor_input(l, index);
    PH_REQUIRE(l, ph_count(view) == 1, "input '%s' has shape %s, but must have one element",
               input_name(l, index), PH_SHAPE_OF(view));
    return ph_constant_data(l->planning, known_input(l, index));
}

int64_t ph_input_int(ph_lowering *l, int index)
{
    return ph_load_int(ph_input_type(l, index), only_element(l, index), 0);
}

double ph_input_double(ph_lowering *l, int index)
{
    return ph_load_double(ph_input_type(l, index), only_element(l, index), 0);
}

const int64_t *ph_measure_inputs(ph_lowering *l, const ph_measure *measure)
{
    for (int i = measure->first_input; i < measure->first_input + measure->input_count; i++)
        if (ph_has_input(l, i) || i < l->node->op->min_inputs)
            (void)tensor_input(l, i);
    return l->oracle->measure(l, measure);
}

void ph_lower_node(ph_lowering *l)
{
    const ph_node *node = l->node;
    if (ph_has_input(l, 0) && node->op->types && ph_input_type(l, 0) != PHASOR_UNDEFINED)
        require_input_type(l, 0, node->op->types);
    node->op->lower(l);
    for (int i = 0; i < node->output_count; i++)
        if (ph_wants_output(l, i) && !l->outputs[i].view && !l->outputs[i].sequence)
            ph_refuse(l, "output %d ('%s') is not supported", i, node->outputs[i].text);
}
