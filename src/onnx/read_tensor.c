#include <inttypes.h>
#include <string.h>

#include "onnx/outline.h"
#include "onnx/reader.h"

typedef PhasorOnnx__TensorProto tensor_proto;

/* The field in which ONNX lists the elements of a type. */
typedef struct typed_field {
    phasor_type type;
    size_t count;
    const void *values;
} typed_field;

static typed_field typed_field_for(const tensor_proto *proto, phasor_type type)
{
    switch (type) {
    case PHASOR_FLOAT32:
        return (typed_field){type, proto->n_float_data, proto->float_data};
    case PHASOR_FLOAT64:
        return (typed_field){type, proto->n_double_data, proto->double_data};
    case PHASOR_INT64:
        return (typed_field){type, proto->n_int64_data, proto->int64_data};
    case PHASOR_UINT32:
    case PHASOR_UINT64:
        return (typed_field){PHASOR_UINT64, proto->n_uint64_data, proto->uint64_data};
    default:
        return (typed_field){PHASOR_INT32, proto->n_int32_data, proto->int32_data};
    }
}

static void check_length(ph_reader *reader, const char *name, const ph_tensor *tensor, size_t held,
                         uint64_t needed, const char *unit)
{
    if (held != needed)
        ph_throwf(reader->region->trap, PHASOR_INVALID_MODEL,
                  "tensor '%s' has %zu %s of data, but %s%s needs %" PRIu64, name, held, unit,
                  phasor_type_name(tensor->type), ph_shape_text(&tensor->shape).text, needed);
}

static void *read_typed(ph_reader *reader, const tensor_proto *proto, const char *name,
                        const ph_tensor *tensor)
{
    typed_field field = typed_field_for(proto, tensor->type);
    uint64_t size = ph_stored_bytes(tensor);
    check_length(reader, name, tensor, field.count, size / phasor_type_size(tensor->type),
                 ph_type_in(tensor->type, PH_NIBBLES) ? "bytes" : "elements");
    void *data = ph_region_alloc_data(reader->region, size);
    if (field.type == tensor->type && size)
        return memcpy(data, field.values, size);
    phasor_type stored = ph_type_in(tensor->type, PH_HALVES) ? PHASOR_UINT16 : tensor->type;
    for (int64_t i = 0; i < (int64_t)field.count; i++)
        ph_store_int(stored, data, i, ph_load_int(field.type, field.values, i));
    return data;
}

static void *read_data(ph_reader *reader, const tensor_proto *proto, const char *name,
                       const ph_tensor *tensor)
{
    uint64_t size = ph_stored_bytes(tensor);
    if (proto->data_location == PHASOR_ONNX__TENSOR_PROTO__DATA_LOCATION__EXTERNAL)
        return ph_read_external(reader, proto, name, size);
    ph_byte_range range = {0};
    if (proto->has_raw_data)
        memcpy(&range, proto->raw_data.data, sizeof range);
    if (range.size == 0)
        return read_typed(reader, proto, name, tensor);
    check_length(reader, name, tensor, range.size, size, "bytes");
    void *data = ph_region_alloc_data(reader->region, size);
    ph_source_read(&reader->source, range.offset, size, data);
    return data;
}

static ph_shape read_shape(ph_reader *reader, const tensor_proto *proto, const char *name)
{
    ph_trap *trap = reader->region->trap;
    if (proto->n_dims > PH_MAX_RANK)
        ph_throwf(trap, PHASOR_LIMIT_EXCEEDED, "tensor '%s' has rank %zu, above the limit of %d",
                  name, proto->n_dims, PH_MAX_RANK);
    ph_shape shape = {.rank = (int)proto->n_dims};
    bool negative = false;
    for (int i = 0; i < shape.rank; i++) {
        shape.dims[i] = proto->dims[i];
        negative |= shape.dims[i] < 0;
    }
    if (!ph_shape_valid(&shape))
        ph_throwf(trap, PHASOR_INVALID_MODEL, "tensor '%s' has the shape %s, %s", name,
                  ph_shape_text(&shape).text,
                  negative ? "with a negative dimension"
                           : "whose size overflows the limit of 2^48 elements");
    return shape;
}

ph_tensor ph_read_tensor(ph_reader *reader, const tensor_proto *proto, const char *name)
{
    if (proto->data_type <= PHASOR_UNDEFINED)
        ph_throwf(reader->region->trap, PHASOR_INVALID_MODEL, "tensor '%s' has no element type",
                  name);
    ph_tensor tensor = {(phasor_type)proto->data_type, read_shape(reader, proto, name), NULL};
    if (!ph_onnx_type_supported(proto->data_type))
        return tensor;
    uint8_t *data = read_data(reader, proto, name, &tensor);
    if (tensor.type == PHASOR_BOOL)
        for (int64_t i = ph_shape_count(&tensor.shape); i-- > 0;)
            data[i] = data[i] != 0;
    tensor.data = data;
    return tensor;
}
