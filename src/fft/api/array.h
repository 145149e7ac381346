/* A caller's strided array, and whether two of them share memory. */
#ifndef PH_FFT_API_ARRAY_H
#define PH_FFT_API_ARRAY_H

#include <phasor/fft.h>

#include "base/status.h"

/* Strides count reals, and are 0 where the extent is 1. A split array stands for either plane. */
typedef struct ph_array {
    phasor_fft_layout layout;
    int rank;
    int64_t shape[PHASOR_FFT_MAX_RANK], strides[PHASOR_FFT_MAX_RANK];
    int64_t count;
    int64_t low, high; /* the offsets of its first and last real in memory */
} ph_array;

/* Checks the shape, and the strides, which count elements and may be NULL for row-major. */
phasor_status *ph_array_init(ph_array *array, const char *name, phasor_fft_layout layout,
                             size_t rank, const int64_t *shape, const int64_t *strides);
/* Entry `index` of a list of axes, or of the last `count` for NULL, counted from the first. */
phasor_status *ph_array_axis(const ph_array *array, const int *axes, size_t count, size_t index,
                             int *axis);

bool ph_same_shape(const ph_array *a, const ph_array *b);
bool ph_same_geometry(const ph_array *a, const ph_array *b);

/* Both are exact, but for strides so tangled that the search gives up and says yes. b's element
 * [0, 0...] lies `distance` reals after a's. */
bool ph_arrays_overlap(const ph_array *a, const ph_array *b, int64_t distance);
bool ph_overlaps_itself(const ph_array *array);

#endif
