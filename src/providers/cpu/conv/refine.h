/* The vector part of PH_REFINE. */
#ifndef PH_PROVIDERS_CPU_CONV_REFINE_H
#define PH_PROVIDERS_CPU_CONV_REFINE_H

#include "kernel/provider.h"
#include "simd/variant.h"

/* Steps count elements. */
typedef struct ph_refinement {
    ph_refine_params params;
    int64_t channels, samples, maps, taps, hop, outputs;
    int64_t x_channel, w_map, w_channel, traits_map, estimate_map, estimate_block;
} ph_refinement;

typedef struct ph_refine_kernels {
    /* One block of each map. The operands are those of one signal, in the step's order. */
    void (*refine)(const ph_refinement *r, void *const *operands, int64_t block,
                   const ph_stop *stop);
} ph_refine_kernels;

PH_DECLARE_LAYER_VARIANTS(ph_refine_kernels, ph_refine_kernels_for);

#endif
