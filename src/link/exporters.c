/* Warnings for graphs that exporters are known to get wrong. They run as written. */
#include <string.h>

#include "link/linker.h"

static bool is_op(const ph_node *node, const char *name)
{
    return node && !*node->domain && strcmp(node->op_type, name) == 0;
}

static int32_t input_id(const ph_node *node, int index)
{
    return index < node->input_count ? node->inputs[index].id : PH_NO_VALUE;
}

static const ph_node *source_of(const ph_program *program, const ph_node *node)
{
    int32_t id = input_id(node, 0);
    return id == PH_NO_VALUE ? NULL : program->values[id].producer;
}

static int64_t int_attribute(const ph_node *node, const char *name, int64_t otherwise)
{
    const ph_attribute *attribute = ph_node_attribute(node, name);
    return attribute && attribute->kind == PH_ATTRIBUTE_INT ? attribute->i : otherwise;
}

/* An input that is one constant integer. */
static int64_t int_input(const ph_program *program, const ph_node *node, int index,
                         int64_t otherwise)
{
    int32_t id = input_id(node, index);
    const ph_tensor *x = id == PH_NO_VALUE ? NULL : program->values[id].initializer;
    bool is_one = x && ph_type_in(x->type, PH_INDICES) && ph_shape_count(&x->shape) == 1;
    return is_one ? ph_load_int(x->type, x->data, 0) : otherwise;
}

static bool takes_real_part(const ph_program *program, const ph_node *node)
{
    if (is_op(node, "Gather"))
        return int_attribute(node, "axis", 0) == -1 && int_input(program, node, 1, -1) == 0;
    return is_op(node, "Slice") && int_input(program, node, 1, -1) == 0 &&
           int_input(program, node, 2, -1) == 1 && int_input(program, node, 3, 0) == -1;
}

/* The node before any that merely scale the values or drop a batch axis. */
static const ph_node *origin_of(const ph_program *program, const ph_node *node)
{
    enum { MOST_STEPS = 4 };
    for (int i = 0; i < MOST_STEPS; i++) {
        node = source_of(program, node);
        if (!is_op(node, "Mul") && !is_op(node, "Div") && !is_op(node, "Squeeze") &&
            !is_op(node, "Identity"))
            break;
    }
    return node;
}

/* Shapes are not known while linking, but for those that the main graph's inputs declare. */
static bool is_declared_whole(const ph_program *program, const ph_node *dft)
{
    int64_t length = int_input(program, dft, 1, INT64_MAX);
    int64_t axis = dft->opset < 20 ? int_attribute(dft, "axis", 1) : int_input(program, dft, 2, -2);
    for (size_t i = 0; i < program->graph->inputs.count; i++) {
        const ph_port *port = &program->graph->inputs.items[i];
        int rank = port->declared.rank;
        if (port->id == input_id(dft, 0))
            return axis >= -rank && axis < rank &&
                   port->declared.shape[axis < 0 ? axis + rank : axis] >= length;
    }
    return false;
}

static bool may_fill_half_spectrum(const ph_program *program, const ph_node *dft)
{
    return is_op(dft, "DFT") && int_attribute(dft, "inverse", 0) &&
           !int_attribute(dft, "onesided", 0) && input_id(dft, 1) != PH_NO_VALUE &&
           !is_declared_whole(program, dft);
}

void ph_warn_of_exporter_faults(ph_linker *linker, const ph_program *program)
{
    for (int32_t id = 0; id < program->value_count; id++) {
        const ph_node *node = program->values[id].producer;
        const ph_node *dft = takes_real_part(program, node) ? origin_of(program, node) : NULL;
        if (!may_fill_half_spectrum(program, dft))
            continue;
        PH_APPEND(linker->region, linker->document->warnings,
                  ph_region_format(linker->region,
                                   "%s is a two-sided inverse with a dft_length, of which the real "
                                   "part is kept. That is how onnxscript before 0.6 wrote irfft, "
                                   "and it is wrong for a half spectrum. It runs as written; "
                                   "export the model again with a newer onnxscript",
                                   ph_node_text(dft).text));
        return;
    }
}
