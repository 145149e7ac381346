/* PH_TRANSLATE. */
#ifndef PH_PROVIDERS_CPU_QUANTIZED_TRANSLATE_H
#define PH_PROVIDERS_CPU_QUANTIZED_TRANSLATE_H

#include "simd/variant.h"

typedef struct ph_translate_loops {
    /* Does as many from the first on as whole vectors can, and returns how many. May be NULL. */
    int64_t (*translate)(uint8_t *y, const uint8_t *x, int64_t count, const uint8_t *table);
} ph_translate_loops;

PH_DECLARE_FLOAT_VARIANTS(ph_translate_loops, ph_translate_variant);

#endif
