/* The bank of a PH_FFT step, as every provider wants it. */
#ifndef PH_PROVIDERS_BANDS_H
#define PH_PROVIDERS_BANDS_H

#include "fft/engine.h"
#include "kernel/provider.h"

/* Keeps each column of a constant matrix from its first weight that is not zero to its last. */
const ph_fft_bank *ph_find_bands(ph_planning *planning, ph_region *memory, const ph_array *view);

#endif
