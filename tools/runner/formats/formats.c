#include "formats/formats.h"

#include <string.h>
#include <strings.h>

static const format *const formats[] = {&audio_format, &csv_format, &json_format, &npy_format,
                                        &npz_format,   &pb_format,  &png_format};

static const encoding encodings[] = {
    {"u8", 8, .is_unsigned = true},
    {"s8", 8, .is_unsigned = false},
    {"mulaw", 8, .law = MU_LAW},
    {"alaw", 8, .law = A_LAW},
    {"s16le", 16, .is_big_endian = false},
    {"s24le", 24, .is_big_endian = false},
    {"s32le", 32, .is_big_endian = false},
    {"s16be", 16, .is_big_endian = true},
    {"s24be", 24, .is_big_endian = true},
    {"s32be", 32, .is_big_endian = true},
    {"f32le", 32, .is_float = true},
    {"f64le", 64, .is_float = true},
    {"f32be", 32, .is_float = true, .is_big_endian = true},
    {"f64be", 64, .is_float = true, .is_big_endian = true},
};

static bool lists(const char *names, const char *name)
{
    while (*names) {
        size_t length = strcspn(names, " ");
        if (length == strlen(name) && !strncasecmp(names, name, length))
            return true;
        names += length + (names[length] == ' ');
    }
    return false;
}

const format *find_format(const char *name)
{
    for (size_t i = 0; i < COUNT(formats); i++)
        if (lists(formats[i]->names, name))
            return formats[i];
    return find_encoding(name) ? &audio_format : NULL;
}

bool check_available(const format *chosen)
{
    return !chosen->missing ||
           fail("this format needs %s, and onnx-runner was built without it", chosen->missing);
}

const char *extension_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot + 1 : "";
}

const encoding *find_encoding(const char *name)
{
    for (size_t i = 0; i < COUNT(encodings); i++)
        if (!strcasecmp(name, encodings[i].name))
            return &encodings[i];
    return NULL;
}

typedef struct tensor_frames {
    source base;
    phasor_tensor tensor;
    size_t next;
} tensor_frames;

static bool read_tensor_frames(source *self, double *frames, size_t capacity, size_t *count)
{
    tensor_frames *from = (tensor_frames *)self;
    size_t left = (size_t)self->length - from->next, first = from->next * self->channels;
    *count = left < capacity ? left : capacity;
    for (size_t i = 0; i < *count * self->channels; i++)
        frames[i] = (double)get_element(from->tensor.type, from->tensor.data, first + i);
    from->next += *count;
    return true;
}

void split_frames(size_t rank, const int64_t *shape, source *frames)
{
    size_t axis = 0;
    while (axis < rank && shape[axis] == 1)
        axis++;
    frames->length = axis < rank ? shape[axis] : 1;
    frames->channels = 1;
    while (++axis < rank) {
        frames->channels *= (size_t)(shape[axis] ? shape[axis] : 1);
        frames->length *= shape[axis] != 0;
    }
}

source *tensor_source(arena *memory, const phasor_tensor *tensor)
{
    tensor_frames *frames = ARENA_NEW(memory, tensor_frames, 1);
    *frames = (tensor_frames){.base.read = read_tensor_frames, .tensor = *tensor};
    split_frames(tensor->rank, tensor->shape, &frames->base);
    return &frames->base;
}
