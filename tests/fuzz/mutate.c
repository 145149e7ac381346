#include "tests/fuzz/mutate.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"
#include "ops/ops.h"
#include "proto/phasor_onnx.pb-c.h"

typedef PhasorOnnx__ModelProto model_proto;
typedef PhasorOnnx__GraphProto graph_proto;
typedef PhasorOnnx__NodeProto node_proto;
typedef PhasorOnnx__AttributeProto attribute_proto;
typedef PhasorOnnx__TensorProto tensor_proto;
typedef PhasorOnnx__ValueInfoProto port_proto;

enum { MAX_TENSOR_BYTES = 1 << 14 };

/* A model, and lists of what can be changed in it, at any depth. */
typedef struct editor {
    ph_region region;
    ph_hash dice;
    model_proto *model;
    PH_LIST(node_proto *) nodes;
    PH_LIST(attribute_proto *) attributes;
    PH_LIST(tensor_proto *) tensors;
    PH_LIST(int64_t *) extents;
    PH_LIST(char **) names; /* of values, where they are defined and where they are read */

    const uint8_t *bytes, *second;
    uint8_t *out;
    size_t size, second_size, capacity, written;
} editor;

/* ---- Chance ---- */

static size_t below(editor *e, size_t bound)
{
    e->dice = ph_hash_pair(e->dice, 0, 0);
    return bound ? e->dice.low % bound : 0;
}

#define ANY_OF(e, array) ((array)[below(e, PH_COUNT(array))])
#define ANY_ITEM(e, list) ((list).count ? (list).items[below(e, (list).count)] : NULL)

static int64_t other_int(editor *e, int64_t old)
{
    static const int64_t edges[] = {13,        16,        17,           64,        255,
                                    1000,      65536,     INT32_MAX,    INT32_MIN, 1LL << 32,
                                    1LL << 47, 1LL << 62, -(1LL << 47), INT64_MAX, INT64_MIN};
    switch (below(e, 4)) {
    case 0:
        return ANY_OF(e, edges);
    case 1:
        return (int64_t)((uint64_t)old + below(e, 5) - 2);
    default:
        return (int64_t)below(e, 9) - 3;
    }
}

static float other_float(editor *e)
{
    static const float values[] = {0, -0.F, 1, -1, 0.5F, 2, 3, 1e-3F, 1e-40F, 1e5F, 1e30F, -1e30F};
    static const float specials[] = {INFINITY, -INFINITY, NAN};
    return below(e, 6) ? ANY_OF(e, values) : ANY_OF(e, specials);
}

static phasor_type other_type(editor *e)
{
    size_t type;
    do
        type = below(e, PHASOR_BFLOAT16 + 1);
    while (!ph_onnx_type_supported((int64_t)type));
    return (phasor_type)type;
}

/* ---- The tree ---- */

static void *allocate(void *region, size_t size)
{
    return ph_region_alloc(region, size);
}

static void keep(void *region, void *memory)
{
    (void)region;
    (void)memory;
}

static model_proto *unpack(editor *e, const uint8_t *bytes, size_t size)
{
    ProtobufCAllocator allocator = {allocate, keep, &e->region};
    model_proto *model = phasor_onnx__model_proto__unpack(&allocator, size, bytes);
    if (!model || !model->graph || !model->graph->n_node)
        ph_leave(e->region.trap);
    return model;
}

static void pack(editor *e)
{
    if (phasor_onnx__model_proto__get_packed_size(e->model) <= e->capacity)
        e->written = phasor_onnx__model_proto__pack(e->model, e->out);
}

static void *with_room(editor *e, const void *items, size_t count, size_t size)
{
    void *grown = ph_region_alloc(&e->region, (count + 1) * size);
    return count ? memcpy(grown, items, count * size) : grown;
}

/* To a repeated field. */
#define ADD(e, message, field, item)                                                               \
    do {                                                                                           \
        (message)->field = with_room(e, (message)->field, (message)->n_##field,                    \
                                     sizeof(__typeof__((message)->field[0])));                     \
        (message)->field[(message)->n_##field++] = (item);                                         \
    } while (0)

static void survey_ports(editor *e, port_proto **ports, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        PH_APPEND(&e->region, e->names, &ports[i]->name);
        const PhasorOnnx__TypeProto__Tensor *type =
            ports[i]->type ? ports[i]->type->tensor_type : NULL;
        for (size_t k = 0; type && type->shape && k < type->shape->n_dim; k++)
            PH_APPEND(&e->region, e->extents, &type->shape->dim[k]->dim_value);
    }
}

static void survey(editor *e, graph_proto *graph)
{
    ph_region *region = &e->region;
    survey_ports(e, graph->input, graph->n_input);
    survey_ports(e, graph->output, graph->n_output);
    for (size_t i = 0; i < graph->n_initializer; i++) {
        PH_APPEND(region, e->tensors, graph->initializer[i]);
        PH_APPEND(region, e->names, &graph->initializer[i]->name);
    }
    for (size_t i = 0; i < graph->n_node; i++) {
        node_proto *node = graph->node[i];
        PH_APPEND(region, e->nodes, node);
        for (size_t k = 0; k < node->n_input; k++)
            PH_APPEND(region, e->names, &node->input[k]);
        for (size_t k = 0; k < node->n_output; k++)
            PH_APPEND(region, e->names, &node->output[k]);
        for (size_t k = 0; k < node->n_attribute; k++) {
            attribute_proto *attribute = node->attribute[k];
            PH_APPEND(region, e->attributes, attribute);
            if (attribute->t)
                PH_APPEND(region, e->tensors, attribute->t);
            if (attribute->g)
                survey(e, attribute->g);
        }
    }
}

static char *any_name(editor *e)
{
    char **name = ANY_ITEM(e, e->names);
    return name && *name ? *name : "";
}

static port_proto *new_port(editor *e, char *name)
{
    port_proto *port = PH_NEW(&e->region, port_proto);
    phasor_onnx__value_info_proto__init(port);
    port->name = name;
    return port;
}

/* ---- Tensors ---- */

static void change_element(editor *e)
{
    tensor_proto *tensor = ANY_ITEM(e, e->tensors);
    if (!tensor || !ph_onnx_type_supported(tensor->data_type))
        return;
    phasor_type type = (phasor_type)tensor->data_type;
    size_t count = tensor->raw_data.len / phasor_type_size(type);
    int64_t at = (int64_t)below(e, count);
    void *data = tensor->raw_data.data;
    if (count && ph_type_in(type, PH_FLOATS))
        ph_store_double(type, data, at, other_float(e));
    else if (count)
        ph_store_int(type, data, at, other_int(e, ph_load_int(type, data, at)));
}

/* Repeats or cuts the old elements. */
static void refill(editor *e, tensor_proto *tensor, const ph_shape *shape, phasor_type type)
{
    if (!ph_shape_valid(shape) || ph_shape_count(shape) > MAX_TENSOR_BYTES / 8)
        return;
    phasor_type old = (phasor_type)tensor->data_type;
    int64_t held = (int64_t)(tensor->raw_data.len / phasor_type_size(old));
    size_t size = (size_t)ph_shape_count(shape) * phasor_type_size(type);
    uint8_t *data = ph_region_alloc(&e->region, size);
    for (int64_t i = 0; held && i < ph_shape_count(shape); i++)
        ph_store_double(type, data, i, ph_load_double(old, tensor->raw_data.data, i % held));
    char *name = tensor->name;
    phasor_onnx__tensor_proto__init(tensor);
    tensor->name = name;
    tensor->has_data_type = tensor->has_raw_data = true;
    tensor->data_type = type;
    tensor->raw_data = (ProtobufCBinaryData){size, data};
    tensor->n_dims = (size_t)shape->rank;
    tensor->dims = ph_region_copy(&e->region, shape->dims, sizeof shape->dims);
}

static void change_tensor(editor *e)
{
    tensor_proto *tensor = ANY_ITEM(e, e->tensors);
    if (!tensor || !ph_onnx_type_supported(tensor->data_type) || tensor->n_dims > PH_MAX_RANK)
        return;
    ph_shape shape = {.rank = (int)tensor->n_dims};
    for (int i = 0; i < PH_MAX_RANK; i++)
        shape.dims[i] = i < shape.rank ? tensor->dims[i] : 1;
    phasor_type type = (phasor_type)tensor->data_type;
    int64_t *extent = &shape.dims[below(e, tensor->n_dims)];
    switch (below(e, 8)) {
    case 0:
        type = other_type(e);
        break;
    case 1:
        shape.rank = (int)below(e, below(e, 4) ? 5 : PH_MAX_RANK + 1);
        break;
    case 2: /* an empty tensor may have any other extents */
        shape.dims[below(e, tensor->n_dims)] = other_int(e, 0);
        *extent = 0;
        break;
    default:
        *extent = other_int(e, *extent);
    }
    refill(e, tensor, &shape, type);
}

/* Of all that have one type, so that operands still agree. */
static void change_types(editor *e)
{
    const tensor_proto *example = ANY_ITEM(e, e->tensors);
    int32_t from = example ? example->data_type : 0;
    phasor_type to = other_type(e);
    for (size_t i = 0; ph_onnx_type_supported(from) && i < e->tensors.count; i++) {
        tensor_proto *tensor = e->tensors.items[i];
        if (tensor->data_type != from || tensor->n_dims > PH_MAX_RANK)
            continue;
        ph_shape shape = {.rank = (int)tensor->n_dims};
        for (int k = 0; k < shape.rank; k++)
            shape.dims[k] = tensor->dims[k];
        refill(e, tensor, &shape, to);
    }
}

/* A constant becomes a value at run time, or the reverse. */
static void toggle_input(editor *e)
{
    graph_proto *graph = e->model->graph;
    char *name =
        graph->n_initializer ? graph->initializer[below(e, graph->n_initializer)]->name : 0;
    for (size_t i = 0; name && i < graph->n_input; i++) {
        if (graph->input[i]->name && strcmp(graph->input[i]->name, name) == 0) {
            graph->input[i] = graph->input[--graph->n_input];
            return;
        }
    }
    if (name)
        ADD(e, graph, input, new_port(e, name));
}

static void change_extent(editor *e)
{
    int64_t *extent = ANY_ITEM(e, e->extents);
    if (extent)
        *extent = other_int(e, *extent);
}

/* ---- Nodes ---- */

static void change_attribute(editor *e)
{
    attribute_proto *a = ANY_ITEM(e, e->attributes);
    if (!a)
        return;
    a->i = other_int(e, a->i);
    a->f = other_float(e);
    if (a->n_floats)
        a->floats[below(e, a->n_floats)] = other_float(e);
    if (!a->n_ints)
        return;
    int64_t *item = &a->ints[below(e, a->n_ints)], changed = other_int(e, *item);
    if (below(e, 6))
        *item = changed;
    else if (below(e, 2))
        ADD(e, a, ints, changed);
    else
        a->n_ints--;
}

static void drop_attribute(editor *e)
{
    node_proto *node = ANY_ITEM(e, e->nodes);
    if (node->n_attribute) {
        size_t at = below(e, node->n_attribute);
        node->attribute[at] = node->attribute[--node->n_attribute];
    }
}

static void change_operator(editor *e)
{
    ph_registry registry = ph_operators();
    size_t seen = 0;
    node_proto *node = ANY_ITEM(e, e->nodes);
    for (; *registry; registry++) {
        for (const ph_operator *op = *registry; op->name; op++) {
            bool fits = (size_t)op->min_inputs <= node->n_input &&
                        node->n_input <= (size_t)op->max_inputs &&
                        node->n_output <= (size_t)op->max_outputs;
            if (fits && below(e, ++seen) == 0) {
                node->op_type = (char *)op->name;
                node->domain = (char *)op->domain;
            }
        }
    }
}

static void change_operand(editor *e)
{
    node_proto *node = ANY_ITEM(e, e->nodes);
    size_t choice = below(e, 8);
    char *name = choice == 0 ? "" : any_name(e);
    if (choice == 1 || !node->n_input)
        ADD(e, node, input, name);
    else if (choice == 2)
        node->n_input--;
    else
        node->input[below(e, node->n_input)] = name;
}

static void add_output(editor *e)
{
    char *name = any_name(e);
    if (below(e, 3) == 0) {
        node_proto *node = ANY_ITEM(e, e->nodes);
        name = ph_region_format(&e->region, "o%zu", below(e, 1000));
        ADD(e, node, output, name);
    }
    ADD(e, e->model->graph, output, new_port(e, name));
}

static void drop_output(editor *e)
{
    graph_proto *graph = e->model->graph;
    if (graph->n_output > 1) {
        size_t at = below(e, graph->n_output);
        graph->output[at] = graph->output[--graph->n_output];
    }
}

static void change_opset(editor *e)
{
    if (e->model->n_opset_import)
        e->model->opset_import[0]->version = 6 + (int64_t)below(e, PH_NEWEST_OPSET - 5);
}

/* ---- Whole edits ---- */

static void mutate(void *argument)
{
    static void (*const changes[])(editor *) = {
        change_element,   change_element,   change_element, change_tensor,   change_tensor,
        change_tensor,    change_types,     toggle_input,   change_extent,   change_attribute,
        change_attribute, change_attribute, drop_attribute, change_operator, change_operand,
        change_operand,   add_output,       drop_output,    change_opset};
    editor *e = argument;
    e->model = unpack(e, e->bytes, e->size);
    survey(e, e->model->graph);
    do
        ANY_OF(e, changes)(e);
    while (below(e, 3) == 0);
    pack(e);
}

static void splice(void *argument)
{
    editor *e = argument;
    e->model = unpack(e, e->bytes, e->size);
    graph_proto *graph = e->model->graph, *added = unpack(e, e->second, e->second_size)->graph;
    const node_proto *source = graph->node[below(e, graph->n_node)];
    survey(e, added);
    size_t prefix = below(e, 1000);
    for (size_t i = 0; i < e->names.count; i++) {
        char **name = e->names.items[i];
        if (*name && **name)
            *name = ph_region_format(&e->region, "%zx%s", prefix, *name);
    }
    node_proto *reader = e->nodes.items[below(e, 2) ? 0 : below(e, e->nodes.count)];
    if (reader->n_input && source->n_output)
        reader->input[below(e, 3) ? 0 : below(e, reader->n_input)] = source->output[0];
    graph->n_output *= below(e, 2);
    for (size_t i = 0; i < added->n_node; i++)
        ADD(e, graph, node, added->node[i]);
    for (size_t i = 0; i < added->n_initializer; i++)
        ADD(e, graph, initializer, added->initializer[i]);
    for (size_t i = 0; i < added->n_input; i++)
        ADD(e, graph, input, added->input[i]);
    for (size_t i = 0; i < added->n_output; i++)
        ADD(e, graph, output, added->output[i]);
    pack(e);
}

static size_t edit(void (*change)(void *), editor *e, uint64_t seed)
{
    ph_heap heap;
    ph_heap_init(&heap, NULL, 0);
    ph_trap trap = {0};
    e->region = (ph_region){.heap = &heap, .trap = &trap};
    e->dice.low = seed;
    phasor_status_free(ph_catch(&trap, change, e));
    ph_region_release(&e->region);
    e->region = (ph_region){0};
    return e->written;
}

size_t mutate_model(const uint8_t *bytes, size_t size, uint8_t *out, size_t capacity, uint64_t seed)
{
    return edit(mutate, &(editor){.bytes = bytes, .size = size, .out = out, .capacity = capacity},
                seed);
}

size_t splice_models(const uint8_t *bytes, size_t size, const uint8_t *second, size_t second_size,
                     uint8_t *out, size_t capacity, uint64_t seed)
{
    editor e = {.bytes = bytes, .second = second, .out = out};
    e.size = size;
    e.second_size = second_size;
    e.capacity = capacity;
    return edit(splice, &e, seed);
}
