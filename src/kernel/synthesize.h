/* ---- PH_SYNTHESIZE: x [..., frames, m, 1 or 2], [window] -> y [..., length], real ----
 * PH_OVERLAP_ADD of the whole frames of a COMPLEX_TO_REAL PH_FFT, which are never all in memory.
 * Only a rewrite makes it, and only for the CPU. */
#ifndef PH_KERNEL_SYNTHESIZE_H
#define PH_KERNEL_SYNTHESIZE_H

#include "kernel/primitive.h"

#define PH_SYNTHESIZE PH_PRIMITIVE_COUNT

typedef struct ph_synthesize_params {
    ph_fft_params fft;
    ph_overlap_add_params frames;
} ph_synthesize_params;

#endif
