/* Lays a stretch of a convolution's input out in planes, in which each tap of each channel finds
 * its elements for consecutive outputs side by side. Taps that differ only on the outermost axis
 * share a plane, and start at different places in it. */
#ifndef PH_PROVIDERS_CPU_QUANTIZED_PATCHES_H
#define PH_PROVIDERS_CPU_QUANTIZED_PATCHES_H

#include "providers/cpu/quantized/bytes.h"

typedef struct ph_patch_plan {
    ph_patches patches;
    int64_t channels, channel_stride;
    int64_t extents[PH_MAX_SPATIAL], strides[PH_MAX_SPATIAL]; /* of the input */
    int64_t stretch;                                          /* the most outputs at a time */
    int64_t overlap; /* by which a plane is longer than its stretch */
    int64_t plane_count, plane_pitch, tap_count;
    int64_t (*origins)[PH_MAX_SPATIAL]; /* by plane: what the first output reads */
    int64_t *taps;                      /* as in ph_byte_rows */
    uint64_t bytes;
} ph_patch_plan;

/* For x [N, groups, C, ...], and stretches that are whole panels. */
const ph_patch_plan *ph_plan_patches(ph_planning *planning, const ph_patches *patches,
                                     const ph_array *x, int64_t outputs, int64_t panel_width);

/* Of one group's channels, for `count` outputs from `first` on. `planes` has the plan's bytes. */
ph_byte_rows ph_stage_patches(const ph_patch_plan *plan, const uint8_t *x, uint8_t padding,
                              int64_t first, int64_t count, uint8_t *planes);

#endif
