/* The vector part of PH_OVERLAP_ADD. */
#ifndef PH_PROVIDERS_CPU_FFT_OVERLAP_ADD_H
#define PH_PROVIDERS_CPU_FFT_OVERLAP_ADD_H

#include "kernel/primitive.h"
#include "simd/variant.h"

/* The frames of one signal. Strides count elements. */
typedef struct ph_frames {
    int64_t count, length, hop;
    int64_t frame_stride, sample_stride;
} ph_frames;

typedef struct ph_overlap_add_kernels {
    /* Adds `count` samples of the sum to y, from sample `first` on. */
    void (*add)(const ph_frames *frames, const void *x, int64_t first, int64_t count, void *y);
} ph_overlap_add_kernels;

PH_DECLARE_VARIANTS(ph_overlap_add_kernels, ph_overlap_add_kernels_for);

#endif
