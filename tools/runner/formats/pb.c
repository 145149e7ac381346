#include "formats/pb.h"

#include <inttypes.h>
#include <string.h>

#include "proto/phasor_onnx.pb-c.h"

typedef PhasorOnnx__TensorProto tensor_message;
typedef PhasorOnnx__SequenceProto sequence_message;
typedef PhasorOnnx__MapProto map_message;

enum { MAX_MESSAGE_SIZE = INT32_MAX, RAW_DATA_FIELD = 9, MAPS_FIELD = 6 };
enum { SEQUENCE_OF_TENSORS = 1, SEQUENCE_OF_MAPS = 4 };

/* The repeated field that holds a type's values, which may be wider than the type. */
typedef struct typed_field {
    const void *data;
    size_t count, stride;
} typed_field;

static typed_field find_typed_field(const tensor_message *message)
{
    switch (message->data_type) {
    case PHASOR_FLOAT32:
        return (typed_field){message->float_data, message->n_float_data, sizeof(float)};
    case PHASOR_FLOAT64:
        return (typed_field){message->double_data, message->n_double_data, sizeof(double)};
    case PHASOR_INT64:
        return (typed_field){message->int64_data, message->n_int64_data, sizeof(int64_t)};
    case PHASOR_UINT32:
    case PHASOR_UINT64:
        return (typed_field){message->uint64_data, message->n_uint64_data, sizeof(uint64_t)};
    default:
        return (typed_field){message->int32_data, message->n_int32_data, sizeof(int32_t)};
    }
}

/* A file has elements of 4 bits two to a byte, with the first in the low half. */
static size_t stored_count(phasor_type type, size_t count)
{
    return is_nibble_type(type) ? (count + 1) / 2 : count;
}

static void spread_nibbles(phasor_type type, char *data, size_t count)
{
    const int sign = type == PHASOR_INT4 ? 8 : 0;
    for (size_t i = count; i-- > 0;)
        data[i] = (char)((((uint8_t)data[i / 2] >> i % 2 * 4 & 15) ^ sign) - sign);
}

static bool write_nibbles(const result *output, FILE *file)
{
    cursor at = {.of = output};
    for (size_t count = phasor_tensor_count(&output->tensor); at.next < count;) {
        long double low, high = 0;
        TRY(next_element(&at, &low) && (at.next == count || next_element(&at, &high)));
        const uint8_t pair = (uint8_t)(((int)low & 15) | ((int)high & 15) << 4);
        TRY(write_bytes(file, &pair, 1));
    }
    return true;
}

static bool decode_tensor(arena *memory, const tensor_message *message, phasor_tensor *tensor)
{
    phasor_type type = (phasor_type)message->data_type;
    size_t size = phasor_type_size(type), count;
    if (!message->data_type)
        return fail("not an ONNX tensor: it has no element type");
    if (!size)
        return fail("ONNX's element type %d is not supported", message->data_type);
    if (message->n_external_data)
        return fail("the tensor's data is in another file");
    if (message->n_dims > MAX_RANK)
        return fail("rank %zu is over the limit of %d", message->n_dims, MAX_RANK);
    TRY(count_elements(message->n_dims, message->dims, &count));

    typed_field field = find_typed_field(message);
    if (message->has_raw_data)
        field = (typed_field){message->raw_data.data, message->raw_data.len / size, size};
    const size_t stored = stored_count(type, count);
    if (field.count != stored || (message->has_raw_data && message->raw_data.len % size))
        return fail("the shape %s needs %zu values, and the file holds %zu",
                    shape_text(message->n_dims, message->dims).chars, stored, field.count);
    char *data = new_tensor(memory, type, message->n_dims, message->dims, tensor);
    TRY(data);
    for (size_t i = 0; i < stored; i++)
        memcpy(data + i * size, (const char *)field.data + i * field.stride, size);
    if (is_nibble_type(type))
        spread_nibbles(type, data, count);
    for (size_t i = 0; type == PHASOR_BOOL && i < count; i++)
        data[i] = (char)(data[i] != 0);
    return true;
}

static bool decode_value(arena *memory, const char *name, tensor_message *const *messages,
                         size_t count, value *content)
{
    phasor_tensor *tensors = ARENA_NEW(memory, phasor_tensor, count);
    content->name = name && *name ? arena_format(memory, "%s", name) : NULL;
    content->tensors = tensors;
    content->count = count;
    for (size_t i = 0; i < count; i++)
        TRY(decode_tensor(memory, messages[i], &tensors[i]));
    return true;
}

static bool decode(arena *memory, const buffer *bytes, value *content)
{
    ProtobufCMessage *message =
        protobuf_c_message_unpack(content->is_sequence ? &phasor_onnx__sequence_proto__descriptor
                                                       : &phasor_onnx__tensor_proto__descriptor,
                                  NULL, bytes->size, (const uint8_t *)bytes->data);
    if (!message)
        return fail("not an ONNX %s, or cut short", content->is_sequence ? "sequence" : "tensor");
    sequence_message *sequence = (sequence_message *)message;
    tensor_message *tensor = (tensor_message *)message;
    bool done;
    if (!content->is_sequence)
        done = decode_value(memory, tensor->name, &tensor, 1, content);
    else if (message->n_unknown_fields)
        done = fail("not an ONNX sequence of tensors");
    else
        done = decode_value(memory, sequence->name, sequence->tensor_values,
                            sequence->n_tensor_values, content);
    protobuf_c_message_free_unpacked(message, NULL);
    return done;
}

static bool decode_scores(arena *memory, const map_message *map, const phasor_port *port,
                          float *row)
{
    if (!map || !map->values || map->values->n_tensor_values != map->n_keys)
        return fail("not an ONNX map from integers to tensors");
    if (map->n_keys != port->label_count)
        return fail("it has %zu labels, and the model %zu", map->n_keys, port->label_count);
    for (size_t column = 0; column < port->label_count; column++) {
        size_t i = 0;
        while (i < map->n_keys && map->keys[i] != port->labels[column])
            i++;
        if (i == map->n_keys)
            return fail("it lacks the model's label %" PRId64, port->labels[column]);
        phasor_tensor score = {0};
        TRY(decode_tensor(memory, map->values->tensor_values[i], &score));
        if (phasor_tensor_count(&score) != 1)
            return fail("a score is %s, and not one number", tensor_text(&score).chars);
        row[column] = (float)get_element(score.type, score.data, 0);
    }
    return true;
}

/* NULL unless the field holds a map. Its data starts with its length. */
static map_message *unpack_map(const ProtobufCMessageUnknownField *field)
{
    if (field->tag != MAPS_FIELD || field->wire_type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        return NULL;
    size_t start = 1;
    while (field->data[start - 1] & 0x80)
        start++;
    return phasor_onnx__map_proto__unpack(NULL, field->len - start, field->data + start);
}

static bool decode_maps(arena *memory, const ProtobufCMessage *sequence, const phasor_port *port,
                        value *content)
{
    const int64_t shape[] = {sequence->n_unknown_fields, (int64_t)port->label_count};
    phasor_tensor *matrix = ARENA_NEW(memory, phasor_tensor, 1);
    float *scores = new_tensor(memory, PHASOR_FLOAT32, 2, shape, matrix);
    TRY(scores);
    content->tensors = matrix;
    content->count = 1;
    for (size_t row = 0; row < sequence->n_unknown_fields; row++) {
        map_message *map = unpack_map(&sequence->unknown_fields[row]);
        const bool done = decode_scores(memory, map, port, scores + row * port->label_count);
        phasor_onnx__map_proto__free_unpacked(map, NULL);
        TRY(done || fail_in("map %zu", row));
    }
    return true;
}

/* Labelled scores are a sequence of maps, or the matrix that we write for them. */
static bool decode_for(arena *memory, const buffer *bytes, const phasor_port *port, value *content)
{
    if (!port->labels)
        return decode(memory, bytes, content);
    sequence_message *sequence =
        phasor_onnx__sequence_proto__unpack(NULL, bytes->size, (const uint8_t *)bytes->data);
    const bool done = sequence && sequence->elem_type == SEQUENCE_OF_MAPS
                          ? decode_maps(memory, &sequence->base, port, content)
                          : decode(memory, bytes, content);
    phasor_onnx__sequence_proto__free_unpacked(sequence, NULL);
    return done;
}

bool read_pb(arena *memory, FILE *file, const phasor_port *port, value *content)
{
    arena scratch = {0};
    buffer bytes = {0};
    *content = (value){.is_sequence = port->is_sequence};
    bool done = buffer_read(&bytes, &scratch, file, MAX_MESSAGE_SIZE) &&
                decode_for(memory, &bytes, port, content);
    arena_free(&scratch);
    return done;
}

static tensor_message describe_tensor(const char *name, const phasor_tensor *tensor)
{
    tensor_message message = PHASOR_ONNX__TENSOR_PROTO__INIT;
    message.name = (char *)name;
    message.has_data_type = true;
    message.data_type = (int32_t)tensor->type;
    message.n_dims = tensor->rank;
    message.dims = (int64_t *)tensor->shape;
    return message;
}

static size_t byte_count(const phasor_tensor *tensor)
{
    return stored_count(tensor->type, phasor_tensor_count(tensor)) * phasor_type_size(tensor->type);
}

static bool write_message(arena *memory, const ProtobufCMessage *message, size_t more, FILE *file)
{
    size_t size = protobuf_c_message_get_packed_size(message);
    if (size + more > MAX_MESSAGE_SIZE)
        return fail("a .pb file holds at most 2 GiB; write .npy");
    uint8_t *bytes = arena_resize(memory, NULL, size, 1);
    return bytes && write_bytes(file, bytes, protobuf_c_message_pack(message, bytes));
}

static bool write_sequence(arena *memory, const result *output, FILE *file)
{
    sequence_message sequence = PHASOR_ONNX__SEQUENCE_PROTO__INIT;
    sequence.name = (char *)output->name;
    sequence.has_elem_type = true;
    sequence.elem_type = SEQUENCE_OF_TENSORS;
    sequence.n_tensor_values = output->item_count;
    sequence.tensor_values = ARENA_NEW(memory, tensor_message *, output->item_count);
    for (size_t i = 0; i < output->item_count; i++) {
        const phasor_tensor *tensor = &output->items[i].tensor;
        tensor_message *item = sequence.tensor_values[i] = ARENA_NEW(memory, tensor_message, 1);
        *item = describe_tensor(NULL, tensor);
        item->has_raw_data = true;
        item->raw_data = (ProtobufCBinaryData){byte_count(tensor), (uint8_t *)tensor->data};
    }
    return write_message(memory, &sequence.base, 0, file);
}

/* The data may be spooled, so its field is appended to the packed message. */
static bool write_tensor(arena *memory, const result *output, FILE *file)
{
    tensor_message message = describe_tensor(output->name, &output->tensor);
    size_t size = byte_count(&output->tensor), length = 1;
    uint8_t prefix[12] = {RAW_DATA_FIELD << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED};
    TRY(write_message(memory, &message.base, size + sizeof prefix, file));
    for (; size >= 0x80; size >>= 7)
        prefix[length++] = (uint8_t)(size | 0x80);
    prefix[length++] = (uint8_t)size;
    return write_bytes(file, prefix, length) &&
           (is_nibble_type(output->tensor.type) ? write_nibbles : write_elements)(output, file);
}

static bool write_file(const output_file *output, const result *results, size_t count)
{
    (void)count;
    arena memory = {0};
    bool done =
        (results->is_sequence ? write_sequence : write_tensor)(&memory, results, output->file);
    arena_free(&memory);
    return done;
}

static bool read_file(arena *memory, const input_file *input, value_list *content)
{
    *content = (value_list){ARENA_NEW(memory, value, 1), 1};
    const phasor_port wanted = {.is_sequence = input->wants_sequence};
    return read_pb(memory, input->file, &wanted, content->values);
}

const format pb_format = {"pb", .read = read_file, .write = write_file, .holds_sequences = true};
