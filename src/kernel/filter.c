#include "kernel/filter.h"

#include <math.h>

typedef struct tally {
    int64_t seen, zeros;
    double low, high, quantum;
} tally;

/* The largest power of two that divides a finite number. */
static double quantum_of(double weight)
{
    int exponent;
    int64_t digits = (int64_t)ldexp(frexp(fabs(weight), &exponent), 53);
    return ldexp((double)(digits & -digits), exponent - 53);
}

static void count(tally *t, double weight)
{
    t->seen++;
    t->zeros += weight == 0;
    t->low = fmin(t->low, weight);
    t->high = fmax(t->high, weight);
    if (weight != 0)
        t->quantum = isfinite(weight) ? fmin(t->quantum, quantum_of(weight)) : 0;
}

static unsigned bits_of(const tally *t)
{
    const double most_levels = 1 << 10;
    double peak = fmax(t->high, -t->low);
    bool counts = t->quantum >= 1 ? peak < 0x1p24 : peak < most_levels * t->quantum;
    return (t->low == 0 || t->high == 0 ? PH_FILTER_HAS_ONE_SIGN : 0) |
           (8 * t->zeros >= t->seen ? PH_FILTER_IS_SPARSE : 0) | (counts ? PH_FILTER_COUNTS : 0);
}

ph_filter_traits ph_examine_filter(const ph_array *filter, const void *weights)
{
    /* Trained weights show what they are at once, and a large model has millions. */
    enum { FAIR_SAMPLE = 16 };
    tally t = {.quantum = INFINITY};
    for (int64_t i = 0, all = ph_array_count(filter); i < all; i++) {
        count(&t,
              ph_load_double(filter->type, weights, ph_offset_of(filter, filter->shape.rank, i)));
        if (t.seen % FAIR_SAMPLE == 0 && !bits_of(&t))
            break;
    }
    unsigned bits = t.zeros < t.seen ? bits_of(&t) : 0;
    return (ph_filter_traits){bits, bits & PH_FILTER_COUNTS ? t.quantum : 0};
}

static inline bool is_zero(phasor_type type, const void *line, int64_t at)
{
    return type == PHASOR_FLOAT32 ? ((const float *)line)[at] == 0
                                  : ((const double *)line)[at] == 0;
}

void ph_trim_zeros(phasor_type type, const void *line, int64_t stride, int64_t *first, int64_t *end)
{
    int64_t from = *first, to = *end;
    while (from < to && is_zero(type, line, from * stride))
        from++;
    while (from < to && is_zero(type, line, (to - 1) * stride))
        to--;
    *first = from;
    *end = to;
}

typedef struct question {
    ph_planning *planning;
    const ph_array *weights;
    int axis;
} question;

static const void *examine_each(ph_region *memory, void *argument)
{
    const question *q = argument;
    const char *data = ph_constant_data(q->planning, q->weights);
    int64_t step =
        ph_array_stride(q->weights, q->axis) * (int64_t)phasor_type_size(q->weights->type);
    ph_array filter = *q->weights;
    for (int axis = 0; axis < filter.shape.rank; axis++)
        if (axis == q->axis || filter.strides[axis] == 0)
            filter.shape.dims[axis] = ph_min(filter.shape.dims[axis], 1);
    ph_coalesce_arrays(&filter, 1);
    unsigned *bits = PH_NEW(memory, unsigned);
    for (int64_t i = 0; i < ph_array_dim(q->weights, q->axis); i++)
        *bits |= ph_examine_filter(&filter, data + i * step).bits;
    return bits;
}

unsigned ph_examine_filters(ph_planning *planning, const ph_array *weights, int axis)
{
    ph_hash key = ph_hash_array(ph_hash_string((ph_hash){(uint64_t)axis, 0}, "filters"), weights);
    return *(const unsigned *)ph_shared(planning, key, examine_each,
                                        &(question){planning, weights, axis});
}
