#include "onnx/write.h"

#include <string.h>

#include "onnx/source.h"
#include "proto/phasor_onnx.pb-c.h"

/* The tree only borrows the document's strings and arrays, though protobuf-c's are not const. */

static void *new_message(ph_region *region, const ProtobufCMessageDescriptor *type)
{
    void *message = ph_region_alloc(region, type->sizeof_message);
    protobuf_c_message_init(type, message);
    return message;
}

#define NEW_MESSAGE(region, type) new_message(region, &phasor_onnx__##type##__descriptor)

static void *new_pointers(ph_region *region, size_t count)
{
    return ph_region_alloc(region, ph_size_mul(count, sizeof(void *)));
}

static char *unless_empty(const char *text)
{
    return text && *text ? (char *)text : NULL;
}

static ProtobufCBinaryData bytes_of(const char *text)
{
    return (ProtobufCBinaryData){strlen(text), (uint8_t *)text};
}

static PhasorOnnx__TensorProto *write_tensor(ph_region *region, const char *name,
                                             const ph_tensor *tensor)
{
    PhasorOnnx__TensorProto *proto = NEW_MESSAGE(region, tensor_proto);
    proto->name = unless_empty(name);
    proto->n_dims = (size_t)tensor->shape.rank;
    proto->dims = (int64_t *)tensor->shape.dims;
    proto->has_data_type = proto->has_raw_data = true;
    proto->data_type = (int32_t)tensor->type;
    proto->raw_data.len = ph_stored_bytes(tensor);
    proto->raw_data.data = (uint8_t *)tensor->data;
    return proto;
}

static PhasorOnnx__GraphProto *write_graph(ph_region *region, const ph_graph *graph);

static PhasorOnnx__AttributeProto *write_attribute(ph_region *region, const ph_attribute *attribute)
{
    PhasorOnnx__AttributeProto *proto = NEW_MESSAGE(region, attribute_proto);
    proto->name = (char *)attribute->name;
    proto->has_type = true;
    proto->type = (PhasorOnnx__AttributeProto__AttributeType)attribute->kind;
    switch (attribute->kind) {
    case PH_ATTRIBUTE_FLOAT:
        proto->has_f = true;
        proto->f = attribute->f;
        break;
    case PH_ATTRIBUTE_INT:
        proto->has_i = true;
        proto->i = attribute->i;
        break;
    case PH_ATTRIBUTE_STRING:
        proto->has_s = true;
        proto->s = bytes_of(attribute->s);
        break;
    case PH_ATTRIBUTE_TENSOR:
        proto->t = write_tensor(region, NULL, attribute->tensor);
        break;
    case PH_ATTRIBUTE_GRAPH:
        proto->g = write_graph(region, attribute->graph);
        break;
    case PH_ATTRIBUTE_FLOATS:
        proto->n_floats = attribute->count;
        proto->floats = (float *)attribute->floats;
        break;
    case PH_ATTRIBUTE_INTS:
        proto->n_ints = attribute->count;
        proto->ints = (int64_t *)attribute->ints;
        break;
    case PH_ATTRIBUTE_STRINGS:
        proto->strings = PH_NEW_ARRAY(region, ProtobufCBinaryData, attribute->count);
        for (size_t i = 0; i < attribute->count; i++)
            proto->strings[proto->n_strings++] = bytes_of(attribute->strings[i]);
        break;
    }
    return proto;
}

static char **write_names(ph_region *region, const ph_name *names, int count)
{
    char **texts = new_pointers(region, (size_t)count);
    for (int i = 0; i < count; i++)
        texts[i] = (char *)names[i].text;
    return texts;
}

static PhasorOnnx__NodeProto *write_node(ph_region *region, const ph_node *node)
{
    PhasorOnnx__NodeProto *proto = NEW_MESSAGE(region, node_proto);
    proto->name = unless_empty(node->name);
    proto->op_type = (char *)node->op_type;
    proto->domain = unless_empty(node->domain);
    proto->n_input = (size_t)node->input_count;
    proto->input = write_names(region, node->inputs, node->input_count);
    proto->n_output = (size_t)node->output_count;
    proto->output = write_names(region, node->outputs, node->output_count);
    proto->attribute = new_pointers(region, (size_t)node->attribute_count);
    for (int i = 0; i < node->attribute_count; i++)
        proto->attribute[proto->n_attribute++] = write_attribute(region, &node->attributes[i]);
    return proto;
}

static PhasorOnnx__TensorShapeProto *write_shape(ph_region *region, const phasor_port *port)
{
    PhasorOnnx__TensorShapeProto *proto = NEW_MESSAGE(region, tensor_shape_proto);
    proto->dim = new_pointers(region, (size_t)port->rank);
    for (int i = 0; i < port->rank; i++) {
        PhasorOnnx__TensorShapeProto__Dimension *dim =
            NEW_MESSAGE(region, tensor_shape_proto__dimension);
        dim->has_dim_value = port->shape[i] >= 0;
        dim->dim_value = port->shape[i];
        dim->dim_param = unless_empty(port->dim_names[i]);
        proto->dim[proto->n_dim++] = dim;
    }
    return proto;
}

static PhasorOnnx__TypeProto *write_type(ph_region *region, const phasor_port *port)
{
    if (port->type == PHASOR_UNDEFINED && port->rank < 0 && !port->is_sequence)
        return NULL;
    PhasorOnnx__TypeProto *type = NEW_MESSAGE(region, type_proto);
    type->tensor_type = NEW_MESSAGE(region, type_proto__tensor);
    type->tensor_type->has_elem_type = port->type != PHASOR_UNDEFINED;
    type->tensor_type->elem_type = (int32_t)port->type;
    type->tensor_type->shape = port->rank < 0 ? NULL : write_shape(region, port);
    if (!port->is_sequence)
        return type;
    PhasorOnnx__TypeProto *list = NEW_MESSAGE(region, type_proto);
    list->sequence_type = NEW_MESSAGE(region, type_proto__sequence);
    list->sequence_type->elem_type = type;
    return list;
}

static PhasorOnnx__ValueInfoProto **write_ports(ph_region *region, const ph_port *ports,
                                                size_t count)
{
    PhasorOnnx__ValueInfoProto **protos = new_pointers(region, count);
    for (size_t i = 0; i < count; i++) {
        protos[i] = NEW_MESSAGE(region, value_info_proto);
        protos[i]->name = (char *)ports[i].declared.name;
        protos[i]->type = write_type(region, &ports[i].declared);
    }
    return protos;
}

static PhasorOnnx__GraphProto *write_graph(ph_region *region, const ph_graph *graph)
{
    PhasorOnnx__GraphProto *proto = NEW_MESSAGE(region, graph_proto);
    proto->name = (char *)graph->name;
    proto->n_input = graph->inputs.count;
    proto->input = write_ports(region, graph->inputs.items, graph->inputs.count);
    proto->n_output = graph->outputs.count;
    proto->output = write_ports(region, graph->outputs.items, graph->outputs.count);
    proto->node = new_pointers(region, graph->nodes.count);
    for (size_t i = 0; i < graph->nodes.count; i++)
        proto->node[proto->n_node++] = write_node(region, &graph->nodes.items[i]);
    proto->initializer = new_pointers(region, graph->initializers.count);
    for (size_t i = 0; i < graph->initializers.count; i++) {
        const ph_initializer *initializer = &graph->initializers.items[i];
        proto->initializer[proto->n_initializer++] =
            write_tensor(region, initializer->name.text, &initializer->tensor);
    }
    return proto;
}

static PhasorOnnx__ModelProto *write_model(ph_region *region, const ph_document *document)
{
    PhasorOnnx__ModelProto *model = NEW_MESSAGE(region, model_proto);
    model->has_ir_version = true;
    model->ir_version = document->ir_version;
    model->producer_name = unless_empty(document->producer_name);
    model->producer_version = unless_empty(document->producer_version);
    model->graph = write_graph(region, &document->graph);
    model->opset_import = new_pointers(region, document->opsets.count);
    for (size_t i = 0; i < document->opsets.count; i++) {
        PhasorOnnx__OperatorSetIdProto *import = NEW_MESSAGE(region, operator_set_id_proto);
        import->domain = (char *)document->opsets.items[i].domain;
        import->has_version = true;
        import->version = document->opsets.items[i].version;
        model->opset_import[model->n_opset_import++] = import;
    }
    model->metadata_props = new_pointers(region, document->metadata.count);
    for (size_t i = 0; i < document->metadata.count; i++) {
        PhasorOnnx__StringStringEntryProto *entry = NEW_MESSAGE(region, string_string_entry_proto);
        entry->key = (char *)document->metadata.items[i].key;
        entry->value = (char *)document->metadata.items[i].value;
        model->metadata_props[model->n_metadata_props++] = entry;
    }
    return model;
}

const void *ph_onnx_write(ph_region *region, const ph_document *document, size_t *size)
{
    const PhasorOnnx__ModelProto *model = write_model(region, document);
    *size = phasor_onnx__model_proto__get_packed_size(model);
    if (*size > PH_MAX_MODEL_BYTES)
        ph_throwf(region->trap, PHASOR_LIMIT_EXCEEDED,
                  "the model takes %zu bytes, more than ONNX's limit of 2 GiB", *size);
    uint8_t *bytes = ph_region_alloc_data(region, *size);
    (void)phasor_onnx__model_proto__pack(model, bytes);
    return bytes;
}
