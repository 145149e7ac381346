/* SigMF, in which radio is kept: JSON in NAME.sigmf-meta, and bare samples in NAME.sigmf-data.
 * Either names the recording. A complex channel comes as two, I and Q. */
#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "formats/formats.h"
#include "support/paths.h"

enum { MOST_CHANNELS = 1 << 16 };

typedef struct sigmf_source {
    source base;
    arena *memory;
    FILE *data;
    phasor_type type;
    bool is_big_endian;
    double zero, gain; /* which bring integers to a full scale of 1 */
    int64_t next;
    buffer bytes;
} sigmf_source;

static size_t frame_size(const sigmf_source *from)
{
    return from->base.channels * phasor_type_size(from->type);
}

static bool read_frames(source *self, double *frames, size_t capacity, size_t *count)
{
    sigmf_source *from = (sigmf_source *)self;
    const uint64_t left = (uint64_t)(self->length - from->next);
    *count = from->bytes.size = 0;
    TRY(buffer_read(&from->bytes, from->memory, from->data,
                    (left < capacity ? (size_t)left : capacity) * frame_size(from)));
    *count = from->bytes.size / frame_size(from);
    from->next += (int64_t)*count;
    if (from->is_big_endian)
        swap_bytes(from->type, from->bytes.data, *count * self->channels);
    for (size_t i = 0; i < *count * self->channels; i++)
        frames[i] =
            ((double)get_element(from->type, from->bytes.data, i) - from->zero) * from->gain;
    return true;
}

static bool seek_frame(source *self, int64_t frame)
{
    sigmf_source *from = (sigmf_source *)self;
    from->next = frame;
    return !fseeko(from->data, frame * (int64_t)frame_size(from), SEEK_CUR) ||
           fail("%s", strerror(errno));
}

static void close_source(source *self)
{
    if (((sigmf_source *)self)->data)
        (void)fclose(((sigmf_source *)self)->data);
}

/* As "ci16_le". A model that takes integers gets them as they are. */
static bool read_type(sigmf_source *from, const char *text, phasor_type wanted)
{
    static const struct {
        const char *name;
        phasor_type type;
    } types[] = {{"f32", PHASOR_FLOAT32}, {"f64", PHASOR_FLOAT64}, {"i8", PHASOR_INT8},
                 {"i16", PHASOR_INT16},   {"i32", PHASOR_INT32},   {"u8", PHASOR_UINT8},
                 {"u16", PHASOR_UINT16},  {"u32", PHASOR_UINT32}};
    for (size_t i = 0; i < COUNT(types) && (*text == 'c' || *text == 'r'); i++) {
        const size_t length = strlen(types[i].name), size = phasor_type_size(types[i].type);
        if (strncmp(text + 1, types[i].name, length) != 0 ||
            (text[1 + length] ? !is_listed("_le _be", text + 1 + length) : size > 1))
            continue;
        const bool is_scaled = !is_float_type(types[i].type) && is_float_type(wanted);
        const double full_scale = is_scaled ? ldexp(1, 8 * (int)size - 1) : 1;
        from->type = types[i].type;
        from->is_big_endian = is_listed("_be", text + 1 + length);
        from->zero = is_scaled && text[1] == 'u' ? full_scale : 0;
        from->gain = 1 / full_scale;
        from->base.origin->is_complex = *text == 'c';
        return true;
    }
    return fail("core:datatype is '%s', which is no type such as cf32_le or ru8", text);
}

/* Gives the bytes before the samples. */
static bool read_captures(const input_file *input, const json_t *captures, origin *known,
                          int64_t *header_size)
{
    const json_t *first = json_array_get(captures, 0), *capture;
    known->centre = json_number_value(json_object_get(first, "core:frequency"));
    *header_size = json_integer_value(json_object_get(first, "core:header_bytes"));
    for (size_t i = 1; (capture = json_array_get(captures, i)); i++) {
        const json_t *frequency = json_object_get(capture, "core:frequency");
        if (json_integer_value(json_object_get(capture, "core:header_bytes")))
            return fail("capture %zu has a header among the samples, which is not read", i + 1);
        if (frequency && json_number_value(frequency) != known->centre)
            known->centre = NAN;
    }
    if (json_array_size(captures) > 1)
        warn("%s: its %zu captures are read as one signal%s", input->label,
             json_array_size(captures),
             isnan(known->centre) ? ", though they differ in frequency" : "");
    known->centre = isnan(known->centre) || !known->is_complex ? 0 : known->centre;
    return true;
}

static bool open_data(const input_file *input, sigmf_source *from, const char *path,
                      int64_t header_size, int64_t trailer_size)
{
    struct stat status;
    from->data = fopen(path, "rb");
    if (!from->data || fstat(fileno(from->data), &status) ||
        fseeko(from->data, header_size, SEEK_SET))
        return fail("its samples, %s: %s", path, strerror(errno));
    if (trailer_size < 0 || trailer_size > status.st_size - header_size)
        return fail("its header and trailing bytes are more than %s holds", path);
    const int64_t size = status.st_size - header_size - trailer_size;
    from->base.length = size / (int64_t)frame_size(from);
    if (size % (int64_t)frame_size(from))
        warn("%s is cut short within its last sample", input->label);
    return true;
}

static bool read_metadata(const input_file *input, sigmf_source *from, json_t *root,
                          const char *stem)
{
    const char *type, *dataset = NULL;
    json_int_t channels = 1, trailer_size = 0;
    int64_t header_size;
    json_error_t error;
    origin *known = from->base.origin;
    if (json_unpack_ex(root, &error, 0, "{s{ss s?F s?I s?I s?s}}", "global", "core:datatype", &type,
                       "core:sample_rate", &from->base.rate, "core:num_channels", &channels,
                       "core:trailing_bytes", &trailer_size, "core:dataset", &dataset))
        return fail("its metadata: %s", error.text);
    if (channels < 1 || channels > MOST_CHANNELS || from->base.rate < 0)
        return fail("its metadata gives %lld channels at %g Hz", channels, from->base.rate);
    if (dataset && strchr(dataset, '/'))
        return fail("core:dataset is '%s', and must name a file in the same folder", dataset);
    TRY(read_type(from, type, input->type) &&
        read_captures(input, json_object_get(root, "captures"), known, &header_size));
    from->base.channels = (size_t)channels << known->is_complex;
    if (known->is_complex && channels == 1)
        split_words(from->memory, "I,Q", &known->names);
    known->unit = "FS";
    known->path =
        dataset ? arena_format(from->memory, "%.*s%s", (int)(name_of(stem) - stem), stem, dataset)
                : arena_format(from->memory, "%ssigmf-data", stem);
    return open_data(input, from, known->path, header_size, trailer_size);
}

static bool open_source(arena *memory, const input_file *input, source **opened)
{
    const char *path = input->label, *extension = extension_of(path);
    if (is_listed("sigmf", extension))
        return fail("it is an archive: unpack it with tar -xf, and give its .sigmf-meta file");
    if (!is_listed("sigmf-meta sigmf-data", extension))
        return fail("SigMF is two files, so it is read only by the name of one");
    sigmf_source *from = ARENA_NEW(memory, sigmf_source, 1);
    *from = (sigmf_source){
        {read_frames, close_source, .seek = seek_frame, .origin = ARENA_NEW(memory, origin, 1)},
        .memory = memory};
    *opened = &from->base;
    const char *stem = arena_format(memory, "%.*s", (int)(extension - path), path);
    const char *metadata =
        is_listed("sigmf-meta", extension) ? path : arena_format(memory, "%ssigmf-meta", stem);
    json_error_t error;
    json_t *root = json_load_file(metadata, 0, &error);
    const bool done =
        root ? read_metadata(input, from, root, stem) : fail("its metadata: %s", error.text);
    json_decref(root);
    return done;
}

const format sigmf_format = {"sigmf-meta sigmf-data sigmf", .open_source = open_source,
                             .is_only_read = true};
