/* PH_FIT_BYTES, for its own kernel and for products that do it themselves. */
#ifndef PH_PROVIDERS_CPU_QUANTIZED_FIT_H
#define PH_PROVIDERS_CPU_QUANTIZED_FIT_H

#include "kernel/provider.h"
#include "simd/variant.h"

/* It holds 0. With a NaN among the elements, both ends are NaN. */
typedef struct ph_value_range {
    float low, high;
} ph_value_range;

typedef struct ph_fitted {
    float scale;
    uint8_t zero;
} ph_fitted;

typedef struct ph_fit_loops {
    ph_value_range (*measure)(const float *x, int64_t count);
    void (*quantize)(uint8_t *levels, const float *x, int64_t count, ph_fitted fitted);
} ph_fit_loops;

PH_DECLARE_FLOAT_VARIANTS(ph_fit_loops, ph_fit_variant);

phasor_status *ph_fit_bytes(const ph_fit_loops *loops, const ph_run *run, const float *x,
                            int64_t count, uint8_t *levels, ph_fitted *fitted);

#endif
