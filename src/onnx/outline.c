#include "onnx/outline.h"

#include <string.h>

#include "graph/graph.h"
#include "proto/phasor_onnx.pb-c.h"

enum {
    /* A subgraph is three messages below its parent, and a port's shape a few more. */
    MAX_MESSAGE_DEPTH = 3 * PH_MAX_GRAPH_DEPTH + 12,
    /* Lengths are written at full width, since they are known only afterwards. */
    LENGTH_BYTES = 5,
    MAX_VARINT_BYTES = 10
};

typedef struct scanner {
    ph_source *source;
    ph_trap *trap;
    size_t at;
    bool looks_like_model; /* it began with an IR version */
    ph_block *block;
    size_t written;
} scanner;

typedef struct wire_field {
    unsigned number;
    ProtobufCWireType wire_type;
    size_t start, tag_size;
    ph_byte_range payload;
} wire_field;

/* What users hand us by mistake. */
static const char *known_impostor(ph_source *source)
{
    static const struct {
        size_t offset;
        const char *magic, *what;
    } impostors[] = {
        {0, "version https://git-lfs", "a Git LFS pointer; fetch the model with `git lfs pull`"},
        {0, "PK\3\4", "a zip archive, such as a PyTorch checkpoint"},
        {0, "\x1f\x8b", "compressed with gzip"},
        {0, "RIFF", "a sound file"},
        {0, "<!DOCTYPE", "a web page"},
        {0, "<!doctype", "a web page"},
        {4, "ORTM",
         "in ONNX Runtime's own format, .ort; use the .onnx file that it was made from, or save "
         "that from ONNX Runtime under a name that ends in .onnx, at ORT_ENABLE_EXTENDED at most"},
        {4, "TFL3", "a TensorFlow Lite model"},
    };
    char head[32] = {0};
    ph_source_read(source, 0, source->size < sizeof head ? source->size : sizeof head, head);
    for (size_t i = 0; i < PH_COUNT(impostors); i++)
        if (!memcmp(head + impostors[i].offset, impostors[i].magic, strlen(impostors[i].magic)))
            return impostors[i].what;
    return NULL;
}

static _Noreturn void malformed(scanner *s, const char *what)
{
    if (s->looks_like_model)
        ph_throwf(s->trap, PHASOR_INVALID_MODEL, "the model is damaged: %s at byte %zu", what,
                  s->at);
    const char *impostor = known_impostor(s->source);
    ph_throwf(s->trap, PHASOR_INVALID_MODEL, "not an ONNX model%s%s", impostor ? ": it is " : "",
              impostor ? impostor : "");
}

static _Noreturn void overrun(scanner *s, size_t end)
{
    if (s->looks_like_model && end == s->source->size)
        ph_throwf(s->trap, PHASOR_INVALID_MODEL,
                  "the model is truncated: it ends in the middle of a field, after %zu bytes", end);
    malformed(s, "a field runs past the end of its message");
}

static uint64_t read_varint(scanner *s, size_t end)
{
    uint64_t value = 0;
    for (int i = 0; i < MAX_VARINT_BYTES; i++) {
        if (s->at == end)
            overrun(s, end);
        uint8_t byte = ph_source_byte(s->source, s->at++);
        value |= (uint64_t)(byte & 0x7f) << 7 * i;
        if (byte < 0x80)
            return value;
    }
    malformed(s, "a number is too long");
}

/* Moves past the field. */
static wire_field read_field(scanner *s, size_t end)
{
    wire_field field = {.start = s->at};
    uint64_t tag = read_varint(s, end), size = 0;
    if (tag < 8 || tag > UINT32_MAX)
        malformed(s, "a field has no valid number");
    field.number = (unsigned)(tag >> 3);
    field.wire_type = (ProtobufCWireType)(tag & 7);
    field.tag_size = s->at - field.start;
    switch (field.wire_type) {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
        (void)read_varint(s, end);
        break;
    case PROTOBUF_C_WIRE_TYPE_32BIT:
        size = 4;
        break;
    case PROTOBUF_C_WIRE_TYPE_64BIT:
        size = 8;
        break;
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
        size = read_varint(s, end);
        break;
    default:
        malformed(s, "a field has no valid encoding");
    }
    if (size > end - s->at)
        overrun(s, end);
    field.payload = (ph_byte_range){s->at, (size_t)size};
    s->at += (size_t)size;
    return field;
}

static bool encoding_fits(const ProtobufCFieldDescriptor *field, ProtobufCWireType wire_type)
{
    bool prefixed = wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED;
    bool packed = prefixed && field->label == PROTOBUF_C_LABEL_REPEATED;
    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_BYTES:
    case PROTOBUF_C_TYPE_MESSAGE:
        return prefixed;
    case PROTOBUF_C_TYPE_FLOAT:
        return packed || wire_type == PROTOBUF_C_WIRE_TYPE_32BIT;
    case PROTOBUF_C_TYPE_DOUBLE:
        return packed || wire_type == PROTOBUF_C_WIRE_TYPE_64BIT;
    default:
        return packed || wire_type == PROTOBUF_C_WIRE_TYPE_VARINT;
    }
}

static uint8_t *extend(scanner *s, size_t size)
{
    size_t start = s->written;
    s->written += size;
    if (s->written > s->block->capacity)
        ph_throw_if(s->trap,
                    ph_block_reserve(s->block, s->source->region->heap, s->written + 4096, start));
    return (uint8_t *)s->block->data + start;
}

static void copy_bytes(scanner *s, size_t offset, size_t size)
{
    ph_source_read(s->source, offset, size, extend(s, size));
}

static void scan_message(scanner *s, const ProtobufCMessageDescriptor *type, size_t end, int depth);

static void write_message(scanner *s, const wire_field *field,
                          const ProtobufCMessageDescriptor *type, int depth)
{
    if (depth > MAX_MESSAGE_DEPTH)
        ph_throwf(s->trap, PHASOR_LIMIT_EXCEEDED,
                  "graphs or types are nested deeper than the limit of %d", PH_MAX_GRAPH_DEPTH);
    copy_bytes(s, field->start, field->tag_size);
    (void)extend(s, LENGTH_BYTES);
    size_t start = s->written;
    s->at = field->payload.offset;
    scan_message(s, type, s->at + field->payload.size, depth);
    uint8_t *length = (uint8_t *)s->block->data + start - LENGTH_BYTES;
    for (int i = 0; i < LENGTH_BYTES; i++)
        length[i] = (uint8_t)(((s->written - start) >> 7 * i & 0x7f) | (i + 1 < LENGTH_BYTES) << 7);
}

static void write_range(scanner *s, const wire_field *field)
{
    copy_bytes(s, field->start, field->tag_size);
    *extend(s, 1) = sizeof field->payload;
    memcpy(extend(s, sizeof field->payload), &field->payload, sizeof field->payload);
}

static bool is_raw_data(const ProtobufCMessageDescriptor *type,
                        const ProtobufCFieldDescriptor *field)
{
    return type == &phasor_onnx__tensor_proto__descriptor &&
           field->offset == offsetof(PhasorOnnx__TensorProto, raw_data);
}

static void scan_message(scanner *s, const ProtobufCMessageDescriptor *type, size_t end, int depth)
{
    uint64_t seen = 0;
    while (s->at < end) {
        wire_field field = read_field(s, end);
        const ProtobufCFieldDescriptor *known =
            protobuf_c_message_descriptor_get_field(type, field.number);
        if (!known)
            continue;
        if (!encoding_fits(known, field.wire_type)) {
            s->looks_like_model &= depth > 0; /* other messages, tensors too, begin as models do */
            malformed(s, "a field has the wrong encoding");
        }
        if (field.start == 0 && known->offset == offsetof(PhasorOnnx__ModelProto, ir_version))
            s->looks_like_model = true;
        if (known->type == PROTOBUF_C_TYPE_MESSAGE) {
            /* No exporter writes this, and protobuf-c takes quadratic time to merge the two. */
            uint64_t bit = (uint64_t)1 << (known - type->fields);
            if (known->label != PROTOBUF_C_LABEL_REPEATED && (seen & bit))
                malformed(s, "a field occurs twice");
            seen |= bit;
            write_message(s, &field, known->descriptor, depth + 1);
        } else if (is_raw_data(type, known)) {
            write_range(s, &field);
        } else {
            copy_bytes(s, field.start, s->at - field.start);
        }
    }
}

size_t ph_outline_model(ph_source *source, ph_block *block)
{
    scanner s = {.source = source, .trap = source->region->trap, .block = block};
    if (source->size == 0)
        ph_throwf(s.trap, PHASOR_INVALID_MODEL, "not an ONNX model: it is empty");
    if (source->size > PH_MAX_MODEL_BYTES)
        ph_throwf(s.trap, PHASOR_LIMIT_EXCEEDED,
                  "the file is larger than ONNX's limit of 2 GiB; keep weights as external data");
    scan_message(&s, &phasor_onnx__model_proto__descriptor, source->size, 0);
    return s.written;
}
