#include "support/tensor.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define INTEGER_TYPES(X)                                                                           \
    X(PHASOR_BOOL, uint8_t, 0, 1)                                                                  \
    X(PHASOR_UINT4, uint8_t, 0, 15)                                                                \
    X(PHASOR_INT4, int8_t, -8, 7)                                                                  \
    X(PHASOR_UINT8, uint8_t, 0, UINT8_MAX)                                                         \
    X(PHASOR_INT8, int8_t, INT8_MIN, INT8_MAX)                                                     \
    X(PHASOR_UINT16, uint16_t, 0, UINT16_MAX)                                                      \
    X(PHASOR_INT16, int16_t, INT16_MIN, INT16_MAX)                                                 \
    X(PHASOR_UINT32, uint32_t, 0, UINT32_MAX)                                                      \
    X(PHASOR_INT32, int32_t, INT32_MIN, INT32_MAX)                                                 \
    X(PHASOR_UINT64, uint64_t, 0, UINT64_MAX)                                                      \
    X(PHASOR_INT64, int64_t, INT64_MIN, INT64_MAX)

enum { FLOAT16_FRACTION = 10, BFLOAT16_FRACTION = 7 };

value tensor_value(arena *memory, const char *name, phasor_tensor tensor)
{
    phasor_tensor *copy = ARENA_NEW(memory, phasor_tensor, 1);
    *copy = tensor;
    return (value){.name = name, .count = 1, .tensors = copy};
}

bool count_elements(size_t rank, const int64_t *shape, size_t *count)
{
    const int64_t most = PTRDIFF_MAX / 16;
    int64_t product = 1;
    bool empty = false;
    for (size_t axis = 0; axis < rank; axis++) {
        if (shape[axis] < 0 || shape[axis] > most / product)
            return fail("the shape %s is not possible", shape_text(rank, shape).chars);
        empty |= shape[axis] == 0;
        product *= shape[axis] ? shape[axis] : 1;
    }
    *count = empty ? 0 : (size_t)product;
    return true;
}

void *new_tensor(arena *memory, phasor_type type, size_t rank, const int64_t *shape,
                 phasor_tensor *tensor)
{
    size_t count;
    if (!count_elements(rank, shape, &count))
        return NULL;
    int64_t *copy = ARENA_NEW(memory, int64_t, rank);
    for (size_t axis = 0; axis < rank; axis++)
        copy[axis] = shape[axis];
    void *data = arena_resize(memory, NULL, count, phasor_type_size(type));
    *tensor = (phasor_tensor){type, rank, copy, data};
    return data;
}

bool is_float_type(phasor_type type)
{
    return type == PHASOR_FLOAT32 || type == PHASOR_FLOAT64 || type == PHASOR_FLOAT16 ||
           type == PHASOR_BFLOAT16;
}

bool is_nibble_type(phasor_type type)
{
    return type == PHASOR_INT4 || type == PHASOR_UINT4;
}

static double widen_half(unsigned bits, int fraction_bits)
{
    int top = (1 << (15 - fraction_bits)) - 1, exponent = (int)(bits >> fraction_bits) & top;
    int fraction = (int)bits & ((1 << fraction_bits) - 1);
    double magnitude = fraction ? NAN : INFINITY;
    if (exponent == 0)
        magnitude = ldexp(fraction, 1 - top / 2 - fraction_bits);
    else if (exponent < top)
        magnitude = ldexp(fraction + (1 << fraction_bits), exponent - top / 2 - fraction_bits);
    return bits >> 15 ? -magnitude : magnitude;
}

static uint16_t narrow_half(double number, int fraction_bits)
{
    int top = (1 << (15 - fraction_bits)) - 1, lowest = 1 - top / 2;
    long infinity = (long)top << fraction_bits, bits = isnan(number) ? 0x7fff : infinity;
    if (isfinite(number)) {
        int exponent = number != 0 && ilogb(number) > lowest ? ilogb(number) : lowest;
        /* The hidden bit of the significand carries into the exponent. */
        bits = ((long)(exponent - lowest) << fraction_bits) +
               lrint(ldexp(fabs(number), fraction_bits - exponent));
        bits = bits < infinity ? bits : infinity;
    }
    return (uint16_t)(bits | (signbit(number) ? 0x8000 : 0));
}

long double get_element(phasor_type type, const void *data, size_t index)
{
    switch (type) {
    case PHASOR_FLOAT32:
        return ((const float *)data)[index];
    case PHASOR_FLOAT64:
        return ((const double *)data)[index];
    case PHASOR_FLOAT16:
        return widen_half(((const uint16_t *)data)[index], FLOAT16_FRACTION);
    case PHASOR_BFLOAT16:
        return widen_half(((const uint16_t *)data)[index], BFLOAT16_FRACTION);
#define GET(name, c_type, low, high)                                                               \
    case name:                                                                                     \
        return (long double)((const c_type *)data)[index];
        INTEGER_TYPES(GET) /* NOLINT(bugprone-branch-clone) */
    default:
        return NAN;
    }
}

bool set_element(phasor_type type, void *data, size_t index, long double number)
{
    switch (type) {
    case PHASOR_FLOAT32:
        ((float *)data)[index] = (float)number;
        break;
    case PHASOR_FLOAT64:
        ((double *)data)[index] = (double)number;
        break;
    case PHASOR_FLOAT16:
        ((uint16_t *)data)[index] = narrow_half((double)number, FLOAT16_FRACTION);
        break;
    case PHASOR_BFLOAT16:
        ((uint16_t *)data)[index] = narrow_half((double)number, BFLOAT16_FRACTION);
        break;
#define SET(name, c_type, low, high)                                                               \
    case name:                                                                                     \
        if (number != floorl(number) || number < (long double)(low) ||                             \
            number > (long double)(high))                                                          \
            break;                                                                                 \
        ((c_type *)data)[index] = (c_type)number;                                                  \
        return true;
        INTEGER_TYPES(SET)
    default:
        break;
    }
    if (is_float_type(type) && (isinf(number) || !isinf(get_element(type, data, index))))
        return true;
    return fail("%s cannot hold the value %.12Lg", phasor_type_name(type), number);
}

bool check_range(phasor_type type, double number)
{
    union {
        double wide;
        float single;
        uint16_t half;
    } scratch;
    return fabs(number) <= LARGEST_FLOAT16 || !is_float_type(type) ||
           set_element(type, &scratch, 0, number);
}

bool convert_tensor(arena *memory, phasor_tensor *tensor, phasor_type type)
{
    phasor_tensor from = *tensor;
    void *data = new_tensor(memory, type, from.rank, from.shape, tensor);
    TRY(data);
    for (size_t i = 0, count = phasor_tensor_count(&from); i < count; i++)
        TRY(set_element(type, data, i, get_element(from.type, from.data, i)));
    return true;
}

size_t row_major_place(size_t rank, const int64_t *shape, size_t index)
{
    size_t place = 0;
    for (size_t axis = 0; axis < rank; axis++) {
        place = place * (size_t)shape[axis] + index % (size_t)shape[axis];
        index /= (size_t)shape[axis];
    }
    return place;
}

void swap_bytes(phasor_type type, char *data, size_t count)
{
    const size_t size = phasor_type_size(type);
    for (char *at = data; at < data + count * size; at += size) {
        for (size_t i = 0; i < size / 2; i++) {
            const char byte = at[i];
            at[i] = at[size - 1 - i];
            at[size - 1 - i] = byte;
        }
    }
}

bool transpose(arena *memory, size_t size, size_t rows, size_t columns, const void **data)
{
    const char *from = *data;
    char *to = arena_resize(memory, NULL, rows * columns, size);
    TRY(to);
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column++, from += size)
            memcpy(to + (column * rows + row) * size, from, size);
    *data = to;
    return true;
}

void widen_range(range *seen, const phasor_tensor *tensor)
{
    for (size_t i = 0, count = phasor_tensor_count(tensor); i < count; i++) {
        long double element = get_element(tensor->type, tensor->data, i);
        if (isnan(element)) {
            seen->not_numbers++;
            continue;
        }
        seen->low = seen->numbers && seen->low < element ? seen->low : element;
        seen->high = seen->numbers && seen->high > element ? seen->high : element;
        seen->numbers++;
    }
}

void print_summary(const char *name, const phasor_tensor *tensor, const range *seen)
{
    char values[96] = "", not_numbers[48] = "";
    int digits = is_float_type(tensor->type) ? 6 : 20;
    if (seen->numbers)
        (void)snprintf(values, sizeof values, "  min %.*Lg  max %.*Lg", digits, seen->low, digits,
                       seen->high);
    if (seen->not_numbers)
        (void)snprintf(not_numbers, sizeof not_numbers, "  %zu NaN", seen->not_numbers);
    print_line(stdout, "%s  %s%s%s", name, tensor_text(tensor).chars, values, not_numbers);
}

short_text number_text(phasor_type type, long double number)
{
    short_text text;
    if (!is_float_type(type)) {
        (void)snprintf(text.chars, sizeof text.chars, "%.0Lf", number);
    } else if (isnan(number)) {
        (void)snprintf(text.chars, sizeof text.chars, "nan");
    } else {
        bool wide = type == PHASOR_FLOAT64;
        (void)snprintf(text.chars, sizeof text.chars, "%.*g", wide ? 15 : 7, (double)number);
        if ((wide ? strtod(text.chars, NULL) : strtof(text.chars, NULL)) != number)
            (void)snprintf(text.chars, sizeof text.chars, "%.*g", wide ? 17 : 9, (double)number);
    }
    return text;
}

static void append(short_text *text, const char *more)
{
    size_t length = strlen(text->chars);
    (void)snprintf(text->chars + length, sizeof text->chars - length, "%s", more);
}

static void append_shape(short_text *text, size_t rank, const int64_t *shape,
                         const char *const *names)
{
    append(text, "[");
    for (size_t axis = 0; axis < rank; axis++) {
        char digits[24];
        (void)snprintf(digits, sizeof digits, "%" PRId64, shape[axis]);
        append(text, axis ? "," : "");
        if (names && shape[axis] < 0)
            append(text, *names[axis] ? names[axis] : "?");
        else
            append(text, digits);
    }
    append(text, "]");
}

short_text shape_text(size_t rank, const int64_t *shape)
{
    short_text text = {""};
    append_shape(&text, rank, shape, NULL);
    return text;
}

short_text tensor_text(const phasor_tensor *tensor)
{
    short_text text = {""};
    append(&text, phasor_type_name(tensor->type));
    append_shape(&text, tensor->rank, tensor->shape, NULL);
    return text;
}

short_text port_text(const phasor_port *port)
{
    short_text text = {""};
    append(&text, port->is_sequence ? "sequence of " : "");
    append(&text, port->type ? phasor_type_name(port->type) : "any");
    if (port->rank < 0)
        append(&text, "[...]");
    else
        append_shape(&text, (size_t)port->rank, port->shape, port->dim_names);
    return text;
}
