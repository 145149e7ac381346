#include <string.h>

#include "onnx/reader.h"

typedef PhasorOnnx__AttributeProto attribute_proto;

enum { MAX_ATTRIBUTES = 256 };

const char *ph_read_string(ph_reader *reader, const char *text)
{
    return text && *text ? ph_region_string(reader->region, text) : "";
}

const char *ph_read_domain(ph_reader *reader, const char *domain)
{
    return domain && strcmp(domain, "ai.onnx") == 0 ? "" : ph_read_string(reader, domain);
}

static const char *read_bytes_as_string(ph_reader *reader, ProtobufCBinaryData bytes)
{
    char *text = ph_region_alloc(reader->region, bytes.len + 1);
    return bytes.len ? memcpy(text, bytes.data, bytes.len) : text;
}

/* ---- Attributes ---- */

/* Early exporters left the kind out. */
static ph_attribute_kind kind_of(const attribute_proto *proto)
{
    if (proto->type != PHASOR_ONNX__ATTRIBUTE_PROTO__ATTRIBUTE_TYPE__UNDEFINED)
        return (ph_attribute_kind)proto->type;
    const bool present[] = {
        [PH_ATTRIBUTE_FLOAT] = proto->has_f,  [PH_ATTRIBUTE_INT] = proto->has_i,
        [PH_ATTRIBUTE_STRING] = proto->has_s, [PH_ATTRIBUTE_TENSOR] = proto->t,
        [PH_ATTRIBUTE_GRAPH] = proto->g,      [PH_ATTRIBUTE_FLOATS] = proto->n_floats,
        [PH_ATTRIBUTE_INTS] = proto->n_ints,  [PH_ATTRIBUTE_STRINGS] = proto->n_strings};
    for (ph_attribute_kind kind = PH_ATTRIBUTE_FLOAT; kind <= PH_ATTRIBUTE_STRINGS; kind++)
        if (present[kind])
            return kind;
    return PH_ATTRIBUTE_INTS;
}

static const char *const *read_strings(ph_reader *reader, const attribute_proto *proto)
{
    const char **strings = PH_NEW_ARRAY(reader->region, const char *, proto->n_strings);
    for (size_t i = 0; i < proto->n_strings; i++)
        strings[i] = read_bytes_as_string(reader, proto->strings[i]);
    return strings;
}

static void read_attribute_value(ph_reader *reader, const attribute_proto *proto,
                                 const ph_node *node, ph_attribute *out)
{
    ph_region *region = reader->region;
    if ((out->kind == PH_ATTRIBUTE_TENSOR && !proto->t) ||
        (out->kind == PH_ATTRIBUTE_GRAPH && !proto->g))
        ph_reject_node(region->trap, node, "attribute '%s' has no value", out->name);
    switch (out->kind) {
    case PH_ATTRIBUTE_FLOAT:
        out->f = proto->f;
        break;
    case PH_ATTRIBUTE_INT:
        out->i = proto->i;
        break;
    case PH_ATTRIBUTE_STRING:
        out->s = read_bytes_as_string(reader, proto->s);
        break;
    case PH_ATTRIBUTE_TENSOR: {
        const char *name = node->output_count ? node->outputs[0].text : out->name;
        ph_tensor tensor = ph_read_tensor(reader, proto->t, name);
        out->tensor = ph_region_copy(region, &tensor, sizeof tensor);
        break;
    }
    case PH_ATTRIBUTE_GRAPH:
        out->graph = PH_NEW(region, ph_graph);
        ph_read_graph(reader, proto->g, out->graph);
        break;
    case PH_ATTRIBUTE_FLOATS:
        out->count = proto->n_floats;
        out->floats = ph_region_copy(region, proto->floats, out->count * sizeof(float));
        break;
    case PH_ATTRIBUTE_INTS:
        out->count = proto->n_ints;
        out->ints = ph_region_copy(region, proto->ints, out->count * sizeof(int64_t));
        break;
    case PH_ATTRIBUTE_STRINGS:
        out->count = proto->n_strings;
        out->strings = read_strings(reader, proto);
        break;
    }
}

static void read_attributes(ph_reader *reader, attribute_proto **protos, size_t count,
                            ph_node *node)
{
    ph_region *region = reader->region;
    if (count > MAX_ATTRIBUTES)
        ph_throwf(region->trap, PHASOR_LIMIT_EXCEEDED, "%s: %zu attributes pass the limit of %d",
                  ph_node_text(node).text, count, MAX_ATTRIBUTES);
    node->attributes = PH_NEW_ARRAY(region, ph_attribute, count);
    for (size_t i = 0; i < count; i++) {
        const attribute_proto *proto = protos[i];
        ph_attribute *attribute = &node->attributes[i];
        attribute->name = ph_read_string(reader, proto->name);
        attribute->kind = kind_of(proto);
        if (ph_node_attribute(node, attribute->name))
            ph_reject_node(region->trap, node, "attribute '%s' is given twice", attribute->name);
        if (proto->ref_attr_name && *proto->ref_attr_name)
            attribute->reference = ph_read_string(reader, proto->ref_attr_name);
        else
            read_attribute_value(reader, proto, node, attribute);
        node->attribute_count++;
    }
}

/* ---- Nodes ---- */

static ph_name *read_names(ph_reader *reader, char **texts, size_t count)
{
    ph_name *names = PH_NEW_ARRAY(reader->region, ph_name, count);
    for (size_t i = 0; i < count; i++)
        names[i] = (ph_name){ph_read_string(reader, texts[i]), PH_NO_VALUE};
    return names;
}

static int64_t opset_of(const ph_reader *reader, const char *domain)
{
    ph_hash key = ph_name_key(domain);
    const int64_t *version = ph_table_get(&reader->function_opsets, key);
    if (!version)
        version = ph_table_get(&reader->model_opsets, key);
    return version ? *version : 0;
}

static void read_nodes(ph_reader *reader, PhasorOnnx__NodeProto **protos, size_t count,
                       ph_graph *graph)
{
    graph->nodes.items = PH_NEW_ARRAY(reader->region, ph_node, count);
    graph->nodes.count = graph->nodes.capacity = count;
    for (size_t i = 0; i < count; i++) {
        const PhasorOnnx__NodeProto *proto = protos[i];
        ph_node *node = &graph->nodes.items[i];
        *node = (ph_node){.name = ph_read_string(reader, proto->name),
                          .op_type = ph_read_string(reader, proto->op_type),
                          .domain = ph_read_domain(reader, proto->domain),
                          .overload = ph_read_string(reader, proto->overload),
                          .inputs = read_names(reader, proto->input, proto->n_input),
                          .outputs = read_names(reader, proto->output, proto->n_output),
                          .input_count = (int)proto->n_input,
                          .output_count = (int)proto->n_output};
        node->opset = opset_of(reader, node->domain);
        read_attributes(reader, proto->attribute, proto->n_attribute, node);
    }
}

/* ---- Ports ---- */

static void read_port_shape(ph_reader *reader, const PhasorOnnx__TensorShapeProto *proto,
                            const char *role, phasor_port *port)
{
    if (proto->n_dim > PH_MAX_RANK)
        ph_throwf(reader->region->trap, PHASOR_LIMIT_EXCEEDED,
                  "%s '%s' has rank %zu, above the limit of %d", role, port->name, proto->n_dim,
                  PH_MAX_RANK);
    int64_t *shape = PH_NEW_ARRAY(reader->region, int64_t, proto->n_dim);
    const char **names = PH_NEW_ARRAY(reader->region, const char *, proto->n_dim);
    for (size_t i = 0; i < proto->n_dim; i++) {
        const PhasorOnnx__TensorShapeProto__Dimension *dim = proto->dim[i];
        shape[i] = dim->has_dim_value ? ph_max(dim->dim_value, -1) : -1;
        names[i] = ph_read_string(reader, dim->dim_param);
    }
    port->rank = (int)proto->n_dim;
    port->shape = shape;
    port->dim_names = names;
}

/* The name of a type that is not a tensor of ours, or NULL. */
static const char *foreign_type(const PhasorOnnx__TypeProto *type)
{
    if (type->tensor_type) {
        int32_t element = type->tensor_type->elem_type;
        return !element || ph_onnx_type_supported(element) ? NULL : ph_onnx_type_name(element);
    }
    if (type->sequence_type)
        return "sequence";
    if (type->map_type)
        return "map";
    if (type->optional_type)
        return "optional";
    if (type->sparse_tensor_type)
        return "sparse tensor";
    return type->opaque_type ? "opaque" : NULL;
}

static ph_port bare_port(ph_reader *reader, const char *name)
{
    return (ph_port){{.name = ph_read_string(reader, name), .rank = -1}, PH_NO_VALUE};
}

static ph_port read_port(ph_reader *reader, const PhasorOnnx__ValueInfoProto *proto,
                         const char *role)
{
    ph_port port = bare_port(reader, proto->name);
    const PhasorOnnx__TypeProto *type = proto->type;
    if (type && type->sequence_type) {
        port.declared.is_sequence = true;
        type = type->sequence_type->elem_type;
    }
    if (!type)
        return port;
    if (port.declared.is_sequence && type->map_type && strcmp(role, "output") == 0) {
        static const int64_t for_linking_to_find[1];
        port.declared.labels = for_linking_to_find;
        return port;
    }
    const char *foreign = foreign_type(type);
    if (foreign)
        PH_APPEND(reader->region, reader->document->unsupported,
                  ph_region_format(reader->region, "type %s%s (%s '%.200s')",
                                   port.declared.is_sequence ? "sequence of " : "", foreign, role,
                                   port.declared.name));
    if (type->tensor_type) {
        port.declared.type = (phasor_type)type->tensor_type->elem_type;
        if (type->tensor_type->shape)
            read_port_shape(reader, type->tensor_type->shape, role, &port.declared);
    }
    return port;
}

/* ---- Graphs ---- */

static void read_initializers(ph_reader *reader, const PhasorOnnx__GraphProto *proto,
                              ph_graph *graph)
{
    ph_region *region = reader->region;
    graph->initializers.capacity = proto->n_initializer + proto->n_sparse_initializer;
    graph->initializers.items = PH_NEW_ARRAY(region, ph_initializer, graph->initializers.capacity);
    for (size_t i = 0; i < proto->n_initializer; i++) {
        ph_name name = {ph_read_string(reader, proto->initializer[i]->name), PH_NO_VALUE};
        PH_APPEND(region, graph->initializers,
                  (ph_initializer){name, ph_read_tensor(reader, proto->initializer[i], name.text)});
    }
    for (size_t i = 0; i < proto->n_sparse_initializer; i++) {
        const PhasorOnnx__TensorProto *values = proto->sparse_initializer[i]->values;
        ph_name name = {ph_read_string(reader, values ? values->name : NULL), PH_NO_VALUE};
        PH_APPEND(region, graph->initializers, (ph_initializer){.name = name});
    }
}

void ph_read_graph(ph_reader *reader, const PhasorOnnx__GraphProto *proto, ph_graph *graph)
{
    graph->name = ph_read_string(reader, proto->name);
    for (size_t i = 0; i < proto->n_input; i++)
        PH_APPEND(reader->region, graph->inputs, read_port(reader, proto->input[i], "input"));
    for (size_t i = 0; i < proto->n_output; i++)
        PH_APPEND(reader->region, graph->outputs, read_port(reader, proto->output[i], "output"));
    read_nodes(reader, proto->node, proto->n_node, graph);
    read_initializers(reader, proto, graph);
}

ph_function ph_read_function(ph_reader *reader, const PhasorOnnx__FunctionProto *proto)
{
    ph_function function = {.domain = ph_read_domain(reader, proto->domain),
                            .name = ph_read_string(reader, proto->name),
                            .overload = ph_read_string(reader, proto->overload)};
    ph_graph *body = &function.body;
    body->name = function.name;
    for (size_t i = 0; i < proto->n_input; i++)
        PH_APPEND(reader->region, body->inputs, bare_port(reader, proto->input[i]));
    for (size_t i = 0; i < proto->n_output; i++)
        PH_APPEND(reader->region, body->outputs, bare_port(reader, proto->output[i]));
    read_nodes(reader, proto->node, proto->n_node, body);

    ph_node holder = {.name = function.name, .op_type = "function"};
    read_attributes(reader, proto->attribute_proto, proto->n_attribute_proto, &holder);
    function.defaults = holder.attributes;
    function.default_count = holder.attribute_count;
    return function;
}
