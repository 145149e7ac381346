/* Elements of any type, and values: a tensor or a sequence of them. */
#ifndef RUNNER_SUPPORT_TENSOR_H
#define RUNNER_SUPPORT_TENSOR_H

#include "support/arena.h"

enum { MAX_RANK = 32, LARGEST_FLOAT16 = 65504 };
/* At -O2, compilers vectorise only loops of a fixed count. */
enum { VECTOR_RUN = 16 };

typedef struct value {
    const char *name; /* NULL if its file gives none */
    bool is_sequence;
    size_t count; /* 1 for a tensor */
    const phasor_tensor *tensors;
} value;

value tensor_value(arena *memory, const char *name, phasor_tensor tensor);

/* The number of elements, or a failure if the shape is negative or too large. */
bool count_elements(size_t rank, const int64_t *shape, size_t *count);
/* Fills `tensor`, with a copy of the shape, and returns its uninitialised data or NULL. */
void *new_tensor(arena *memory, phasor_type type, size_t rank, const int64_t *shape,
                 phasor_tensor *tensor);

bool is_float_type(phasor_type type);
bool is_nibble_type(phasor_type type);
/* Audio is floats, or int16 as PCM. */
static inline bool is_sample_type(phasor_type type)
{
    return is_float_type(type) || type == PHASOR_INT16;
}

/* A long double holds every 64-bit integer on the machines that we run on. */
long double get_element(phasor_type type, const void *data, size_t index);
/* Floats are rounded. False, with a failure, if an integer type cannot hold the number. */
bool set_element(phasor_type type, void *data, size_t index, long double number);
/* Fails as set_element does, for a number that is too large for a float type. */
bool check_range(phasor_type type, double number);
bool convert_tensor(arena *memory, phasor_tensor *tensor, phasor_type type);

/* Where the element at this index in Fortran's order lies in C's. */
size_t row_major_place(size_t rank, const int64_t *shape, size_t index);
void swap_bytes(phasor_type type, char *data, size_t count);
/* Replaces `*data`, a matrix of elements of `size` bytes, by its transpose. */
bool transpose(arena *memory, size_t size, size_t rows, size_t columns, const void **data);

/* Zeroed has seen nothing. */
typedef struct range {
    long double low, high;
    size_t numbers, not_numbers;
} range;

void widen_range(range *seen, const phasor_tensor *tensor);
/* Prints a line with the name, the type and shape, and the range. */
void print_summary(const char *name, const phasor_tensor *tensor, const range *seen);

typedef struct short_text {
    char chars[256];
} short_text;

/* Digits enough to read the same value of that type back. */
short_text number_text(phasor_type type, long double number);
/* As "[1,80,300]". */
short_text shape_text(size_t rank, const int64_t *shape);
/* As "float32[1,80,300]". */
short_text tensor_text(const phasor_tensor *tensor);
/* As "float32[batch,80,?]". */
short_text port_text(const phasor_port *port);

#endif
