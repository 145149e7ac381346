/* Shifts, frequencies and good lengths. */
#include <math.h>
#include <string.h>

#include "fft/api/array.h"
#include "fft/lengths.h"

typedef struct roll {
    ph_array array;
    size_t element_size;
    int64_t shifts[PHASOR_FFT_MAX_RANK];
    int last; /* the last axis that moves, or -1 */
} roll;

/* The bytes of one index on an axis. */
static uint64_t slice_bytes(const roll *r, int axis)
{
    uint64_t bytes = r->element_size;
    for (int later = axis + 1; later < r->array.rank; later++)
        bytes *= (uint64_t)r->array.shape[later];
    return bytes;
}

static void roll_into(const roll *r, int axis, const char *from, char *to)
{
    size_t slice = slice_bytes(r, axis), extent = (size_t)r->array.shape[axis];
    size_t shift = (size_t)r->shifts[axis];
    if (axis == r->last) {
        memcpy(to + shift * slice, from, (extent - shift) * slice);
        memcpy(to, from + (extent - shift) * slice, shift * slice);
        return;
    }
    for (size_t i = 0; i < extent; i++)
        roll_into(r, axis + 1, from + i * slice, to + (i + shift) % extent * slice);
}

static void swap_bytes(char *a, char *b, size_t size)
{
    char held[256];
    for (size_t at = 0, piece; at < size; at += piece) {
        piece = size - at < sizeof held ? size - at : sizeof held;
        memcpy(held, a + at, piece);
        memcpy(a + at, b + at, piece);
        memcpy(b + at, held, piece);
    }
}

/* Exchanges two neighbouring stretches, by putting the shorter one in its place again and again. */
static void rotate(char *start, size_t left, size_t right)
{
    while (left && right) {
        if (left <= right) {
            swap_bytes(start, start + right, left);
            right -= left;
        } else {
            swap_bytes(start, start + left, right);
            start += right;
            left -= right;
        }
    }
}

static void roll_in_place(const roll *r, char *data, uint64_t bytes)
{
    for (int axis = 0; axis <= r->last; axis++) {
        size_t slice = slice_bytes(r, axis), whole = slice * (size_t)r->array.shape[axis];
        size_t moved = slice * (size_t)r->shifts[axis];
        for (size_t at = 0; at < bytes; at += whole)
            rotate(data + at, whole - moved, moved);
    }
}

static phasor_status *run_roll(const roll *r, const void *input, void *output)
{
    uint64_t bytes = ph_size_mul(r->array.count, r->element_size);
    uintptr_t from = (uintptr_t)input, to = (uintptr_t)output;
    if (!r->element_size || bytes > PTRDIFF_MAX)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the element size is %zu", r->element_size);
    if (!bytes)
        return NULL;
    if (!input || !output)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the %s is NULL", input ? "output" : "input");
    if (from == to)
        roll_in_place(r, output, bytes);
    else if ((from < to ? to - from : from - to) < bytes)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the input and the output overlap in part");
    else if (r->last < 0)
        memcpy(output, input, bytes);
    else
        roll_into(r, 0, input, output);
    return NULL;
}

static phasor_status *shift(bool back, const void *input, void *output, size_t element_size,
                            size_t rank, const int64_t *shape, size_t axis_count, const int *axes)
{
    roll r = {.element_size = element_size, .last = -1};
    PH_TRY(ph_array_init(&r.array, "input", PHASOR_FFT_REAL, rank, shape, NULL));
    for (size_t i = 0; i < axis_count; i++) {
        int axis = 0;
        PH_TRY(ph_array_axis(&r.array, axes, axis_count, i, &axis));
        int64_t extent = ph_max(shape[axis], 1);
        r.shifts[axis] = (r.shifts[axis] + (extent + back) / 2) % extent;
        r.last = axis > r.last ? axis : r.last;
    }
    return run_roll(&r, input, output);
}

phasor_status *phasor_fftshift(const void *input, void *output, size_t element_size, size_t rank,
                               const int64_t *shape, size_t axis_count, const int *axes)
{
    return shift(false, input, output, element_size, rank, shape, axis_count, axes);
}

phasor_status *phasor_ifftshift(const void *input, void *output, size_t element_size, size_t rank,
                                const int64_t *shape, size_t axis_count, const int *axes)
{
    return shift(true, input, output, element_size, rank, shape, axis_count, axes);
}

static phasor_status *list_frequencies(bool one_sided, int64_t n, double spacing, double *out)
{
    if (n < 1 || spacing == 0 || isnan(spacing))
        return ph_error(PHASOR_INVALID_ARGUMENT,
                        "n is %lld and the spacing %g, but n must be at least 1 and the spacing a "
                        "number other than 0",
                        (long long)n, spacing);
    if (!out)
        return ph_error(PHASOR_INVALID_ARGUMENT, "frequencies is NULL");
    double step = 1 / ((double)n * spacing);
    for (int64_t k = 0; k < (one_sided ? n / 2 + 1 : n); k++)
        out[k] = (double)(one_sided || k < n - k ? k : k - n) * step;
    return NULL;
}

phasor_status *phasor_fftfreq(int64_t n, double spacing, double *frequencies)
{
    return list_frequencies(false, n, spacing, frequencies);
}

phasor_status *phasor_rfftfreq(int64_t n, double spacing, double *frequencies)
{
    return list_frequencies(true, n, spacing, frequencies);
}

#define LARGEST_GOOD_LENGTH ((int64_t)1 << 60)

int64_t phasor_fft_next_fast_length(int64_t n)
{
    return n > LARGEST_GOOD_LENGTH ? 0 : ph_next_smooth(n);
}

int64_t phasor_fft_next_power_of_two(int64_t n)
{
    if (n > LARGEST_GOOD_LENGTH)
        return 0;
    int64_t power = 1;
    while (power < n)
        power *= 2;
    return power;
}
