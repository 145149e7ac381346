/* What the kernels share: shapes and strides travel as arguments, so that a program serves every
 * length. nest.cl has the device's side. */
#ifndef PH_OPENCL_KERNELS_NEST_H
#define PH_OPENCL_KERNELS_NEST_H

#include "providers/opencl/launch.h"

/* A nest has room for this many axes, or else for PH_MAX_RANK, which is another program. */
enum { PH_CL_USUAL_RANK = 6 };

/* A source that has begun with nest.cl, and the RANK and GROUP_SIZE that it was given. */
typedef struct ph_cl_draft {
    ph_cl_source source;
    ph_planning *planning;
    ph_cl_job *job;
    int rank;
    int64_t group_size;
} ph_cl_draft;

/* With room for `rank` axes, in groups of a power of two up to `most_items`. */
ph_cl_draft ph_cl_draft_of(ph_planning *planning, const ph_bound_step *step, int rank,
                           int64_t most_items);
enum { PH_CL_USUAL_GROUP = 256 };

/* Defines `name` as the type. */
void ph_cl_typedef(ph_cl_draft *draft, const char *name, phasor_type type);
/* The unsigned integer that moves a type's bits. */
phasor_type ph_cl_bits_of(phasor_type type);

/* A launch of at least `items` work-items, of about `operations` each. */
void ph_cl_launch_items(ph_cl_draft *draft, const char *function, int64_t items, double operations);

/* Reorders and joins the axes of views of one shape, so that the first view runs through memory. */
void ph_cl_arrange(ph_array *views, int count);
/* `view` with other extents; an axis that the view lacks stands still. NULL stands still on all. */
ph_array ph_cl_stretched(const ph_array *view, const ph_shape *shape);
/* The axes that are in the mask, a bit each. */
ph_array ph_cl_only_axes(const ph_array *view, uint32_t axes);

/* Fills a NEST_OF(count), with the shape of the first view. */
void ph_cl_pass_nest(ph_cl_draft *draft, const ph_array *views, int count);

typedef struct ph_cl_divisor {
    uint32_t value, magic, shift;
} ph_cl_divisor;

ph_cl_divisor ph_cl_divisor_of(int64_t value);

typedef struct ph_cl_teams {
    int32_t lane_bits, is_interleaved;
} ph_cl_teams;

/* Teams for `results` results of `length` terms each. Neighbouring items take neighbouring terms if
 * `terms_adjoin` in memory, and otherwise neighbouring results. */
ph_cl_teams ph_cl_teams_for(const ph_cl_draft *draft, int64_t results, int64_t length,
                            bool terms_adjoin);
/* The work-items that keep the device busy. */
int64_t ph_cl_full_load(const ph_cl_draft *draft);

/* As an int2 or an int4. */
#define PH_CL_PASS_INTS(job, ...)                                                                  \
    ph_cl_pass_bytes(job, (int32_t[]){__VA_ARGS__}, sizeof((int32_t[]){__VA_ARGS__}))

/* For ACTIVATE, as a vector of four. */
void ph_cl_pass_activation(ph_cl_job *job, phasor_type type, const ph_activation *activation);

#endif
