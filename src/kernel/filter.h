/* What a filter's weights promise about its sums, which a fast form must not break. */
#ifndef PH_KERNEL_FILTER_H
#define PH_KERNEL_FILTER_H

#include "kernel/provider.h"

enum {
    PH_FILTER_HAS_ONE_SIGN = 1 << 0, /* so a signal of one sign gives sums of one sign */
    PH_FILTER_IS_SPARSE = 1 << 1,    /* so it is deaf to much of its window */
    PH_FILTER_COUNTS = 1 << 2        /* small multiples of a power of two: integers sum exactly */
};

typedef struct ph_filter_traits {
    unsigned bits;  /* none for a filter of zeros */
    double quantum; /* that power of two, if it counts; else 0 */
} ph_filter_traits;

/* `weights` is element [0, 0...] of `filter`, whose buffer is not looked at. */
ph_filter_traits ph_examine_filter(const ph_array *filter, const void *weights);

/* Narrows [*first, *end) of a strided line of reals to its first and last weights that are not 0.
 */
void ph_trim_zeros(phasor_type type, const void *line, int64_t stride, int64_t *first,
                   int64_t *end);

/* The bits that any filter has, of a constant with one at each position of `axis`. The model keeps
 * the answer. */
unsigned ph_examine_filters(ph_planning *planning, const ph_array *weights, int axis);

#endif
