/* SequenceMap is a Loop that carries a growing sequence for each output. */
#include "ops/control/expansion.h"
#include "ops/ops.h"

/* inputs... -> the length of those that are sequences. */
static void lower_count(ph_lowering *l)
{
    ph_extent length = ph_input_sequence_length(l, 0);
    for (int i = 1; i < ph_input_count(l); i++) {
        ph_extent other = ph_input_is_sequence(l, i) ? ph_input_sequence_length(l, i) : length;
        PH_REQUIRE(l, ph_equal(other, length),
                   "its sequences differ in length: %" PRId64 " and %" PRId64, length.example,
                   other.example);
    }
    ph_output(l, 0, ph_extent_scalar(l, PHASOR_INT64, length));
}

/* x, i -> x[i] of a sequence, and all of a tensor. */
static void lower_sample(ph_lowering *l)
{
    if (ph_input_is_sequence(l, 0))
        ph_output(l, 0, ph_input_item(l, 0, 1));
    else
        ph_output(l, 0, ph_input(l, 0));
}

/* Unlike SequenceEmpty, it can leave the type to the first element. */
static void lower_start(ph_lowering *l)
{
    ph_output_sequence(l, 0, (ph_sequence){.type = (phasor_type)ph_attr_int(l, "type", 0)});
}

static const ph_operator count = PH_HELPER("SequenceMapCount", lower_count),
                         sample = PH_HELPER("SequenceMapSample", lower_sample),
                         start = PH_HELPER("SequenceMapStart", lower_start);

static void expand_map(ph_region *region, const ph_node *node, ph_graph *graph)
{
    ph_expansion e = {.region = region, .node = node};
    const ph_graph *body = ph_user_body(&e, node->input_count);
    const ph_operator *insert = ph_find_operator(ph_operators(), "", "SequenceInsert");
    ph_name length = ph_fresh_name(&e);
    (void)ph_write_helper(&e, graph, &count, node->inputs, node->input_count, length);
    ph_counted_loop loop = ph_begin_loop(&e, length, body);
    for (int i = 0; i < node->input_count; i++)
        (void)ph_write_helper(&e, loop.body, &sample, (ph_name[]){node->inputs[i], loop.iteration},
                              2, ph_port_name(&body->inputs.items[i]));
    for (int i = 0; i < node->output_count; i++) {
        const ph_port *result = &body->outputs.items[i];
        ph_name empty = ph_fresh_name(&e), before = ph_fresh_name(&e), after = ph_fresh_name(&e);
        ph_set_helper_int(ph_write_helper(&e, graph, &start, NULL, 0, empty), "type",
                          result->declared.type);
        (void)ph_write_helper(&e, loop.body, insert, (ph_name[]){before, ph_port_name(result)}, 2,
                              after);
        ph_carry(&e, &loop, empty, ph_untyped_port(before), ph_untyped_port(after),
                 node->outputs[i]);
    }
    ph_end_loop(&e, &loop, graph);
}

const ph_operator ph_sequence_map_operators[] = {
    {"SequenceMap", 17, 1, PH_MANY, PH_MANY, PH_ANY_TYPE, .expand = expand_map},
    {0},
};
