/* Scan is a Loop over views that have the scanned axis first. At opset 8 it also has a batch axis,
 * which becomes a second Loop around that one. */
#include "ops/control/expansion.h"
#include "ops/ops.h"

/* ---- Helper operators ---- */

/* x, [length] -> x with the scanned axis first, cut to the length, in the order of the scan. */
static void lower_orient(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    x = ph_move_axis(l, x, ph_axis(l, ph_attr_int(l, "axis", 0), x->shape.rank), 0);
    if (ph_has_input(l, 1)) {
        ph_extent length = ph_input_extent(l, 1);
        PH_REQUIRE(l, !ph_less(length, 0) && !ph_less(ph_length(x, 0), length),
                   "sequence_lens holds %" PRId64 ", but must be from 0 to %" PRId64,
                   length.example, ph_dim(x, 0));
        x = ph_slice(l, x, 0, 0, length, 1);
    }
    ph_output(l, 0, ph_attr_int(l, "reverse", 0) ? ph_reverse(l, x, 0) : x);
}

/* inputs... -> the extent of their first axes. */
static void lower_count(ph_lowering *l)
{
    ph_extent steps = ph_number(-1);
    for (int i = 0; i < ph_input_count(l); i++) {
        const ph_view *x = ph_optional_input(l, i);
        if (!x)
            continue;
        PH_REQUIRE(l, x->shape.rank > 0, "a scalar input has no axis to scan");
        PH_REQUIRE(l, ph_less(steps, 0) || ph_equal(steps, ph_length(x, 0)),
                   "its inputs differ in length: %" PRId64 " and %" PRId64, steps.example,
                   ph_dim(x, 0));
        steps = ph_length(x, 0);
    }
    ph_output(l, 0, ph_extent_scalar(l, PHASOR_INT64, steps));
}

/* x, i -> x[i]. The index stays a run-time value, so that one plan serves every iteration. */
static void lower_element(ph_lowering *l)
{
    ph_output(l, 0, ph_take(l, ph_input(l, 0), ph_reshape(l, ph_input(l, 1), (ph_extents){0}), 0));
}

/* y, [like] -> y in the order asked for, padded to the length of `like`, its first axis moved. */
static void lower_place(ph_lowering *l)
{
    const ph_view *y = ph_input(l, 0), *like = ph_optional_input(l, 1);
    int64_t axis = ph_attr_int(l, "axis", 0);
    if (ph_attr_int(l, "reverse", 0))
        y = ph_reverse(l, y, 0);
    if (like)
        y = ph_pad_axis(l, y, 0, 0, ph_sub(ph_length(like, 0), ph_length(y, 0)), PH_PAD_CONSTANT);
    /* With no iteration and no declared shape, the rank is unknown. */
    bool shapeless = y->shape.rank == 1 && ph_is_empty(y);
    ph_output(l, 0, shapeless ? y : ph_move_axis(l, y, 0, ph_axis(l, axis, y->shape.rank)));
}

static const ph_operator orient = PH_HELPER("ScanOrient", lower_orient),
                         count = PH_HELPER("ScanCount", lower_count),
                         element = PH_HELPER("ScanElement", lower_element),
                         place = PH_HELPER("ScanPlace", lower_place);

/* ---- The expansion ---- */

static const ph_name omitted = {"", PH_NO_VALUE};

typedef struct scan {
    const ph_graph *body;
    int states, scanned, stacked;
    const ph_name *inputs, *outputs; /* states first */
    ph_name length;                  /* omitted, unless the scan stops early */
} scan;

/* Entry `index` of a list with `size` entries; 0 if the list is absent. */
static int64_t list_entry(const ph_expansion *e, const char *name, int index, int size)
{
    const ph_attribute *list = ph_node_attribute(e->node, name);
    if (list && (list->kind != PH_ATTRIBUTE_INTS || list->count != (size_t)size))
        ph_reject_node(e->region->trap, e->node, "attribute '%s' must be a list of %d integers",
                       name, size);
    return list ? list->ints[index] : 0;
}

static int64_t direction(const ph_expansion *e, const char *name, int index, int size)
{
    int64_t flag = list_entry(e, name, index, size);
    if (flag != 0 && flag != 1)
        ph_reject_node(e->region->trap, e->node,
                       "attribute '%s' holds %" PRId64 ", but a direction is 0 or 1", name, flag);
    return flag;
}

static ph_name *orient_inputs(ph_expansion *e, const scan *s, ph_graph *graph)
{
    const char *directions = e->node->opset < 9 ? "directions" : "scan_input_directions";
    ph_name *oriented = PH_NEW_ARRAY(e->region, ph_name, s->scanned);
    for (int i = 0; i < s->scanned; i++) {
        oriented[i] = ph_fresh_name(e);
        ph_node *helper = ph_write_helper(
            e, graph, &orient, (ph_name[]){s->inputs[s->states + i], s->length}, 2, oriented[i]);
        ph_set_helper_int(helper, "axis", list_entry(e, "scan_input_axes", i, s->scanned));
        ph_set_helper_int(helper, "reverse", direction(e, directions, i, s->scanned));
    }
    return oriented;
}

static void write_scan(ph_expansion *e, const scan *s, ph_graph *graph)
{
    const ph_port *ins = s->body->inputs.items, *outs = s->body->outputs.items;
    ph_name *oriented = orient_inputs(e, s, graph), steps = ph_fresh_name(e);
    (void)ph_write_helper(e, graph, &count, oriented, s->scanned, steps);
    ph_counted_loop loop = ph_begin_loop(e, steps, s->body);
    for (int i = 0; i < s->states; i++)
        ph_carry(e, &loop, s->inputs[i], ins[i], outs[i], s->outputs[i]);
    for (int i = 0; i < s->scanned; i++)
        (void)ph_write_helper(e, loop.body, &element, (ph_name[]){oriented[i], loop.iteration}, 2,
                              ph_port_name(&ins[s->states + i]));
    for (int i = 0; i < s->stacked; i++) {
        ph_name stack = ph_fresh_name(e), like = *s->length.text ? s->inputs[s->states] : omitted;
        ph_stack(e, &loop, outs[s->states + i], stack);
        ph_node *helper = ph_write_helper(e, graph, &place, (ph_name[]){stack, like}, 2,
                                          s->outputs[s->states + i]);
        ph_set_helper_int(helper, "axis", list_entry(e, "scan_output_axes", i, s->stacked));
        ph_set_helper_int(helper, "reverse", direction(e, "scan_output_directions", i, s->stacked));
    }
    ph_end_loop(e, &loop, graph);
}

static void write_batched_scan(ph_expansion *e, scan s, ph_graph *graph)
{
    const ph_node *node = e->node;
    ph_name batches = ph_fresh_name(e);
    (void)ph_write_helper(e, graph, &count, node->inputs, node->input_count, batches);
    ph_counted_loop loop = ph_begin_loop(e, batches, NULL);
    ph_name *inputs = PH_NEW_ARRAY(e->region, ph_name, node->input_count);
    ph_name *outputs = PH_NEW_ARRAY(e->region, ph_name, node->output_count);
    for (int i = 0; i < node->input_count; i++) {
        inputs[i] = *node->inputs[i].text ? ph_fresh_name(e) : omitted;
        (void)ph_write_helper(e, loop.body, &element, (ph_name[]){node->inputs[i], loop.iteration},
                              2, inputs[i]);
    }
    for (int i = 0; i < node->output_count; i++) {
        ph_port port = s.body->outputs.items[i];
        outputs[i] = ph_fresh_name(e);
        port.declared.name = outputs[i].text;
        if (i >= s.states)
            port.declared.rank = -1;
        ph_stack(e, &loop, port, node->outputs[i]);
    }
    s.length = inputs[0];
    s.inputs = inputs + 1;
    s.outputs = outputs;
    write_scan(e, &s, loop.body);
    ph_end_loop(e, &loop, graph);
}

static void expand_scan(ph_region *region, const ph_node *node, ph_graph *graph)
{
    ph_expansion e = {.region = region, .node = node};
    bool batched = node->opset < 9;
    int operands = node->input_count - batched;
    const ph_attribute *scanned = ph_node_attribute(node, "num_scan_inputs");
    if (!scanned || scanned->kind != PH_ATTRIBUTE_INT || scanned->i < 1 || scanned->i > operands)
        ph_reject_node(region->trap, node,
                       "attribute 'num_scan_inputs' must be an integer from 1 to %d", operands);
    for (int i = batched; i < node->input_count; i++)
        if (!*node->inputs[i].text)
            ph_reject_node(region->trap, node, "input %d must not be omitted", i);
    scan s = {.body = ph_user_body(&e, operands),
              .states = operands - (int)scanned->i,
              .scanned = (int)scanned->i,
              .inputs = node->inputs,
              .outputs = node->outputs,
              .length = omitted};
    s.stacked = node->output_count - s.states;
    if (s.stacked < 0)
        ph_reject_node(region->trap, node, "it has %d states, but only %d outputs", s.states,
                       node->output_count);
    if (batched)
        write_batched_scan(&e, s, graph);
    else
        write_scan(&e, &s, graph);
}

const ph_operator ph_scan_operators[] = {
    {"Scan", 8, 1, PH_MANY, PH_MANY, PH_STORED_TYPES, .expand = expand_scan},
    {0},
};
