#include "formats/npy.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "formats/frames.h"

static const char magic[6] = "\x93NUMPY";
enum { MAX_HEADER_SIZE = 1 << 16, HEADER_ALIGNMENT = 64 };

/* Of the rows with one code, the first is for reading. */
static const struct {
    const char *code;
    phasor_type type;
} types[] = {
    {"f4", PHASOR_FLOAT32}, {"f8", PHASOR_FLOAT64},  {"f2", PHASOR_FLOAT16}, {"b1", PHASOR_BOOL},
    {"i1", PHASOR_INT8},    {"i2", PHASOR_INT16},    {"i4", PHASOR_INT32},   {"i8", PHASOR_INT64},
    {"u1", PHASOR_UINT8},   {"u2", PHASOR_UINT16},   {"u4", PHASOR_UINT32},  {"u8", PHASOR_UINT64},
    {"c8", PHASOR_FLOAT32}, {"c16", PHASOR_FLOAT64}, {"i1", PHASOR_INT4},    {"u1", PHASOR_UINT4},
};

typedef struct header {
    phasor_type type;
    bool is_big_endian, is_complex, is_fortran;
    size_t rank, count;
    int64_t shape[MAX_RANK + 1];
} header;

/* The header is a Python dictionary. Gives the text of a key's value. */
static bool find_entry(const char *text, const char *key, const char **entry)
{
    text = strstr(text, key);
    if (!text)
        return fail("the .npy header has no '%s'", key);
    text += strlen(key);
    *entry = text + strspn(text, "'\": \t\n");
    return true;
}

static bool parse_type(const char *text, header *layout)
{
    size_t length = strcspn(text, "'\"");
    size_t skipped = *text && strchr("<>|=", *text);
    for (size_t i = 0; i < COUNT(types); i++) {
        if (length == skipped + strlen(types[i].code) &&
            !strncmp(text + skipped, types[i].code, length - skipped)) {
            layout->type = types[i].type;
            layout->is_big_endian = *text == '>';
            layout->is_complex = types[i].code[0] == 'c';
            return true;
        }
    }
    if (*text == '[')
        return fail("the array holds records; save plain numbers");
    return fail("the array's type, '%.*s', is not a number that we read", (int)length, text);
}

static bool parse_shape(const char *text, header *layout)
{
    if (*text++ != '(')
        return fail("the .npy header's shape is damaged");
    for (text += strspn(text, " "); *text != ')'; text += strspn(text, "L, ")) {
        if (!isdigit((unsigned char)*text))
            return fail("the .npy header's shape is damaged");
        if (layout->rank == MAX_RANK - 1)
            return fail("the array's rank is over the limit of %d", MAX_RANK - 1);
        char *end;
        layout->shape[layout->rank++] = strtoll(text, &end, 10);
        text = end;
    }
    if (layout->is_complex)
        layout->shape[layout->rank++] = 2;
    return count_elements(layout->rank, layout->shape, &layout->count);
}

static bool read_header(arena *memory, FILE *file, header *layout)
{
    unsigned char start[12] = {0};
    if (fread(start, 1, 10, file) != 10 || memcmp(start, magic, sizeof magic) != 0)
        return fail("not a .npy file");
    if (start[6] < 1 || start[6] > 3)
        return fail("version %d of the .npy format is not supported", start[6]);
    if (start[6] > 1 && fread(start + 10, 1, 2, file) != 2)
        return fail("the .npy header is cut short");
    size_t size =
        start[8] | (size_t)start[9] << 8 | (size_t)start[10] << 16 | (size_t)start[11] << 24;
    if (size > MAX_HEADER_SIZE)
        return fail("the .npy header claims to be %zu bytes long", size);
    char *text = ARENA_NEW(memory, char, size + 1);
    if (fread(text, 1, size, file) != size)
        return fail("the .npy header is cut short");

    const char *type, *order, *shape;
    TRY(find_entry(text, "descr", &type) && find_entry(text, "fortran_order", &order) &&
        find_entry(text, "shape", &shape));
    *layout = (header){.is_fortran = !strncmp(order, "True", 4)};
    if (!layout->is_fortran && strncmp(order, "False", 5) != 0)
        return fail("the .npy header's fortran_order is damaged");
    return parse_type(type, layout) && parse_shape(shape, layout);
}

/* Reads `count` elements into `bytes`, in the machine's byte order. */
static bool read_elements(arena *memory, FILE *file, const header *layout, size_t count,
                          buffer *bytes)
{
    size_t size = phasor_type_size(layout->type);
    bytes->size = 0;
    TRY(buffer_read(bytes, memory, file, count * size));
    if (layout->is_big_endian)
        swap_bytes(layout->type, bytes->data, bytes->size / size);
    for (size_t i = 0; layout->type == PHASOR_BOOL && i < bytes->size; i++)
        bytes->data[i] = (char)(bytes->data[i] != 0);
    return bytes->size == count * size ||
           fail("the file is cut short: its shape, %s, needs %zu bytes of data",
                shape_text(layout->rank, layout->shape).chars, layout->count * size);
}

static void copy_from_fortran(const header *layout, const char *from, char *to)
{
    size_t rank = layout->rank - layout->is_complex, count = layout->count >> layout->is_complex;
    size_t size = phasor_type_size(layout->type) << layout->is_complex;
    for (size_t i = 0; i < count; i++)
        memcpy(to + row_major_place(rank, layout->shape, i) * size, from + i * size, size);
}

static bool read_data(arena *memory, FILE *file, const header *layout, phasor_tensor *tensor)
{
    buffer bytes = {0};
    TRY(read_elements(memory, file, layout, layout->count, &bytes));
    if (layout->is_fortran) {
        char *data = new_tensor(memory, layout->type, layout->rank, layout->shape, tensor);
        TRY(data);
        copy_from_fortran(layout, bytes.data, data);
        return true;
    }
    int64_t *shape = ARENA_NEW(memory, int64_t, layout->rank);
    memcpy(shape, layout->shape, layout->rank * sizeof *shape);
    *tensor = (phasor_tensor){layout->type, layout->rank, shape, bytes.data};
    return true;
}

bool read_npy(arena *memory, FILE *file, phasor_tensor *tensor)
{
    header layout;
    return read_header(memory, file, &layout) && read_data(memory, file, &layout, tensor);
}

static bool read_file(arena *memory, const input_file *input, value_list *content)
{
    phasor_tensor tensor;
    TRY(read_npy(memory, input->file, &tensor));
    *content = (value_list){ARENA_NEW(memory, value, 1), 1};
    content->values[0] = tensor_value(memory, NULL, tensor);
    return true;
}

typedef struct npy_source {
    source base;
    arena *memory;
    FILE *file;
    header layout;
    buffer bytes;
    uint64_t frames_left;
} npy_source;

static bool read_frames(source *self, double *frames, size_t capacity, size_t *count)
{
    npy_source *from = (npy_source *)self;
    *count = from->frames_left < capacity ? (size_t)from->frames_left : capacity;
    from->frames_left -= *count;
    bool is_whole = read_elements(from->memory, from->file, &from->layout, *count * self->channels,
                                  &from->bytes);
    *count = from->bytes.size / phasor_type_size(from->layout.type) / self->channels;
    for (size_t i = 0; i < *count * self->channels; i++)
        frames[i] = (double)get_element(from->layout.type, from->bytes.data, i);
    return is_whole;
}

static bool open_source(arena *memory, const input_file *input, source **opened)
{
    npy_source *from = ARENA_NEW(memory, npy_source, 1);
    *from = (npy_source){.base.read = read_frames, .memory = memory, .file = input->file};
    TRY(read_header(memory, input->file, &from->layout));
    split_frames(from->layout.rank, from->layout.shape, &from->base);
    bool is_by_frames = !from->layout.is_fortran;
    from->base.fits_input = fits_streamed_port(input, from->layout.rank, from->layout.shape);
    for (int axis = 0; from->base.fits_input && axis <= input->streamed_axis; axis++)
        is_by_frames &= (from->layout.shape[axis] == 1) == (axis < input->streamed_axis);
    if (!is_by_frames) {
        phasor_tensor tensor;
        TRY(read_data(memory, input->file, &from->layout, &tensor));
        return open_array_frames(memory, input, &tensor, opened);
    }
    from->frames_left = (uint64_t)from->base.length;
    *opened = &from->base;
    return true;
}

static bool write_header(phasor_type type, const phasor_tensor *tensor, FILE *file)
{
    size_t row = 0;
    while (types[row].type != type)
        row++;
    char text[128 + 24 * MAX_RANK + HEADER_ALIGNMENT];
    size_t size =
        (size_t)snprintf(text, sizeof text, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                         phasor_type_size(type) > 1 ? '<' : '|', types[row].code);
    for (size_t axis = 0; axis < tensor->rank; axis++)
        size +=
            (size_t)snprintf(text + size, sizeof text - size, "%" PRId64 ",", tensor->shape[axis]);
    size += (size_t)snprintf(text + size, sizeof text - size, ")}");
    unsigned char start[10] = {[6] = 1};
    while ((sizeof start + size + 1) % HEADER_ALIGNMENT)
        text[size++] = ' ';
    text[size++] = '\n';
    memcpy(start, magic, sizeof magic);
    start[8] = (unsigned char)size;
    start[9] = (unsigned char)(size >> 8);
    return write_bytes(file, start, sizeof start) && write_bytes(file, text, size);
}

bool write_npy(const result *output, FILE *file)
{
    const phasor_tensor *tensor = &output->tensor;
    if (tensor->type != PHASOR_BFLOAT16)
        return write_header(tensor->type, tensor, file) && write_elements(output, file);
    note("NumPy has no bfloat16, so '%s' is written as float32", output->name);
    TRY(write_header(PHASOR_FLOAT32, tensor, file));
    cursor at = {.of = output};
    for (size_t left = phasor_tensor_count(tensor); left; left--) {
        long double element;
        TRY(next_element(&at, &element));
        float wide = (float)element;
        TRY(write_bytes(file, &wide, sizeof wide));
    }
    return true;
}

static bool write_file(const output_file *output, const result *results, size_t count)
{
    (void)count;
    return write_npy(results, output->file);
}

const format npy_format = {"npy", .read = read_file, .open_source = open_source,
                           .write = write_file};
