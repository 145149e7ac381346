#include "fft/api/array.h"

#include <stdlib.h>
#include <string.h>

/* Beyond any memory, and far from overflowing in bytes. */
#define MAX_REALS (SIZE_MAX > UINT32_MAX ? (int64_t)1 << 52 : (int64_t)1 << 29)

static phasor_status *too_large(const char *name)
{
    return ph_error(PHASOR_LIMIT_EXCEEDED, "the %s is too large for any memory", name);
}

static phasor_status *set_shape(ph_array *array, const char *name, const int64_t *shape)
{
    int64_t stride = array->layout == PHASOR_FFT_INTERLEAVED ? 2 : 1;
    for (int axis = array->rank - 1; axis >= 0; axis--) {
        if (shape[axis] < 0)
            return ph_error(PHASOR_INVALID_ARGUMENT, "the %s has the extent %lld on axis %d", name,
                            (long long)shape[axis], axis);
        if (shape[axis] > MAX_REALS / stride)
            return too_large(name);
        array->shape[axis] = shape[axis];
        array->strides[axis] = stride;
        array->count *= shape[axis];
        stride *= ph_max(shape[axis], 1);
    }
    return NULL;
}

phasor_status *ph_array_init(ph_array *array, const char *name, phasor_fft_layout layout,
                             size_t rank, const int64_t *shape, const int64_t *strides)
{
    int64_t width = layout == PHASOR_FFT_INTERLEAVED ? 2 : 1;
    *array = (ph_array){.layout = layout, .count = 1, .high = width - 1};
    if (rank > PHASOR_FFT_MAX_RANK)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the rank is %zu, but the most is %d", rank,
                        PHASOR_FFT_MAX_RANK);
    if (rank && !shape)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the shape of the %s is NULL", name);
    array->rank = (int)rank;
    PH_TRY(set_shape(array, name, shape));
    for (int axis = 0; axis < array->rank; axis++) {
        int64_t steps = array->shape[axis] - 1, *stride = &array->strides[axis];
        if (steps < 1)
            *stride = 0;
        else if (strides &&
                 (strides[axis] > MAX_REALS / steps || strides[axis] < -MAX_REALS / steps))
            return too_large(name);
        else if (strides)
            *stride = strides[axis] * width;
        *(*stride < 0 ? &array->low : &array->high) += *stride * steps;
    }
    return NULL;
}

phasor_status *ph_array_axis(const ph_array *array, const int *axes, size_t count, size_t index,
                             int *axis)
{
    int rank = array->rank;
    if (!axes && count > (size_t)rank)
        return ph_error(PHASOR_INVALID_ARGUMENT, "axis_count is %zu, but the rank is %d", count,
                        rank);
    int given = axes ? axes[index] : (int)index - (int)count;
    if (given < -rank || given >= rank)
        return ph_error(PHASOR_INVALID_ARGUMENT, "axis %d is out of range for rank %d", given,
                        rank);
    *axis = given < 0 ? given + rank : given;
    return NULL;
}

bool ph_same_shape(const ph_array *a, const ph_array *b)
{
    return memcmp(a->shape, b->shape, (size_t)a->rank * sizeof(int64_t)) == 0;
}

bool ph_same_geometry(const ph_array *a, const ph_array *b)
{
    return a->layout == b->layout && ph_same_shape(a, b) &&
           memcmp(a->strides, b->strides, (size_t)a->rank * sizeof(int64_t)) == 0;
}

/* Two elements coincide when whole multiples of the strides add up to some distance. */
typedef struct term {
    int64_t stride, most;
    int64_t reach, divisor; /* the largest sum and a common divisor, of the terms from here on */
} term;

typedef struct equation {
    term terms[2 * PHASOR_FFT_MAX_RANK + 2]; /* longest stride first */
    int count;
    int64_t steps_left;
} equation;

static void add_term(equation *e, int64_t stride, int64_t most)
{
    int at = 0;
    stride = llabs(stride);
    if (!stride || !most)
        return;
    while (at < e->count && e->terms[at].stride > stride)
        at++;
    if (at == e->count || e->terms[at].stride != stride) {
        memmove(&e->terms[at + 1], &e->terms[at], (size_t)(e->count++ - at) * sizeof(term));
        e->terms[at] = (term){.stride = stride};
    }
    e->terms[at].most += most;
}

static bool search(equation *e, int at, int64_t sum)
{
    const term *t = &e->terms[at];
    if (at == e->count)
        return sum == 0;
    if (sum < 0 || sum > t->reach || sum % t->divisor)
        return false;
    int64_t beyond_the_rest = sum - (t->reach - t->stride * t->most);
    for (int64_t times = ph_ceil_div(ph_max(beyond_the_rest, 0), t->stride);
         times <= ph_min(t->most, sum / t->stride); times++)
        if (--e->steps_left < 0 || search(e, at + 1, sum - times * t->stride))
            return true;
    return false;
}

static bool is_solvable(equation *e, int64_t sum)
{
    int64_t reach = 0, divisor = 0;
    for (int at = e->count - 1; at >= 0; at--) {
        term *t = &e->terms[at];
        for (int64_t other = t->stride; other;) {
            int64_t remainder = divisor % other;
            divisor = other;
            other = remainder;
        }
        t->reach = reach += t->stride * t->most;
        t->divisor = divisor;
    }
    e->steps_left = 1 << 22;
    return search(e, 0, sum);
}

static void add_array(equation *e, const ph_array *array)
{
    add_term(e, 1, array->layout == PHASOR_FFT_INTERLEAVED);
    for (int axis = 0; axis < array->rank; axis++)
        add_term(e, array->strides[axis], array->shape[axis] - 1);
}

bool ph_arrays_overlap(const ph_array *a, const ph_array *b, int64_t distance)
{
    if (!a->count || !b->count || distance + b->low > a->high || distance + b->high < a->low)
        return false;
    equation e = {.count = 0};
    add_array(&e, a);
    add_array(&e, b);
    return is_solvable(&e, distance + b->high - a->low);
}

/* Two positions differ first on some axis: one or more steps on that, and any on those after. */
bool ph_overlaps_itself(const ph_array *array)
{
    for (int first = 0; array->count && first < array->rank; first++) {
        if (array->shape[first] == 1)
            continue;
        equation e = {.count = 0};
        int64_t sum = -llabs(array->strides[first]);
        add_term(&e, sum, array->shape[first] - 2);
        for (int axis = first + 1; axis < array->rank; axis++) {
            add_term(&e, array->strides[axis], 2 * (array->shape[axis] - 1));
            sum += llabs(array->strides[axis]) * (array->shape[axis] - 1);
        }
        if (is_solvable(&e, sum))
            return true;
    }
    return false;
}
