/* How a pass is laid on a work-group: its stages, its work-items and its local memory. */
#ifndef PH_OPENCL_FFT_SHAPE_H
#define PH_OPENCL_FFT_SHAPE_H

#include "providers/opencl/fft/recipe.h"

enum { PH_CL_FFT_MAX_RADIX = 16, PH_CL_FFT_MAX_PRIME = 13, PH_CL_FFT_MAX_STAGES = 16 };
enum { PH_CL_FFT_BANKS = 32 };

/* A set, as a bit for each radix. */
enum { PH_CL_FFT_GENERAL_RADICES = 1 << 2 | 1 << 3 | 1 << 4 | 1 << 5 | 7 << 6 | 1 << 11 | 1 << 13 };

/* Where values wait between two stages. Output `row` of butterfly `column` is at
 * (line * line_pitch + row * row_pitch + column) ^ ((line * line_twist + row * row_twist) % BANKS).
 * Both the gaps and the twists keep work-items that run together out of each other's banks. */
typedef struct ph_cl_fft_layout {
    int line_pitch, row_pitch, line_twist, row_twist;
} ph_cl_fft_layout;

typedef struct ph_cl_fft_stage {
    int radix;
    int span;     /* the product of the radices before it */
    int twiddles; /* where its own start in the pass's table */
    bool filters; /* ends Bluestein's first transform, and starts the second */
    bool across;  /* neighbouring work-items take neighbouring lines, rather than butterflies */
} ph_cl_fft_stage;

typedef struct ph_cl_fft_stages {
    int count;
    ph_cl_fft_stage at[PH_CL_FFT_MAX_STAGES];
} ph_cl_fft_stages;

typedef struct ph_cl_fft_shape {
    int lines;   /* in a work-group */
    int lanes;   /* 1; or `lines`, if a single work-item takes them all as vectors */
    int threads; /* work-items for each line */
    int sweep;   /* the same, while lines are copied along their length */
    int plane;   /* places for real parts in a buffer; imaginary parts follow */
    int buffers; /* 1 if values wait in registers while a stage rewrites its own input, else 2 */
    bool loads_directly, stores_directly; /* the first and last stages, with no copy between */
    ph_cl_fft_stages stages;              /* none in the general kernel */
    ph_cl_fft_layout layouts[PH_CL_FFT_MAX_STAGES + 1]; /* before each stage, and after the last */
} ph_cl_fft_shape;

static inline int ph_cl_fft_group_size(const ph_cl_fft_shape *shape)
{
    return shape->lines / shape->lanes * shape->threads;
}

/* The longest lines that a device takes: in a transform's only pass, in one of several, and in the
 * general kernel. */
typedef struct ph_cl_fft_reach {
    int whole, part, general;
} ph_cl_fft_reach;

ph_cl_fft_reach ph_cl_fft_reach_of(const ph_cl_limits *limits, phasor_type type);
ph_cl_fft_shape ph_cl_fft_shape_of(const ph_cl_limits *limits, const ph_cl_fft_recipe *recipe);
/* The fewest and most even stages for a length, out of a set of radices. */
ph_cl_fft_stages ph_cl_fft_factor(int length, unsigned radices);

/* Chooses the layouts, within `room` places for each plane, and sets `plane`. */
void ph_cl_fft_avoid_conflicts(ph_cl_fft_shape *shape, const ph_cl_fft_options *options, int room);
/* The most work-items that meet in one bank at different places, in layouts[index]. */
int ph_cl_fft_worst_conflict(const ph_cl_fft_shape *shape, const ph_cl_fft_options *options,
                             int index);

#endif
