#include "providers/opencl/kernels/nest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char nest_source[] =
#include "src/providers/opencl/kernels/nest.inc"
    ;

ph_cl_draft ph_cl_draft_of(ph_planning *planning, const ph_bound_step *step, int rank,
                           int64_t most_items)
{
    ph_cl_draft draft = {.source = {.region = planning->work},
                         .planning = planning,
                         .job = ph_cl_begin(planning, step),
                         .rank = rank <= PH_CL_USUAL_RANK ? PH_CL_USUAL_RANK : PH_MAX_RANK,
                         .group_size = most_items};
    while (draft.group_size > ph_cl_limits_of(planning)->group_size)
        draft.group_size /= 2;
    ph_cl_print(&draft.source, "#define RANK %d\n#define GROUP_SIZE %d\n", draft.rank,
                (int)draft.group_size);
    ph_cl_append(&draft.source, nest_source);
    return draft;
}

void ph_cl_typedef(ph_cl_draft *draft, const char *name, phasor_type type)
{
    ph_cl_print(&draft->source, "#define %s %s\n", name, ph_cl_type_name(type));
}

phasor_type ph_cl_bits_of(phasor_type type)
{
    size_t size = phasor_type_size(type);
    return size == 1   ? PHASOR_UINT8
           : size == 2 ? PHASOR_UINT16
           : size == 4 ? PHASOR_UINT32
                       : PHASOR_UINT64;
}

void ph_cl_launch_items(ph_cl_draft *draft, const char *function, int64_t items, double operations)
{
    enum { OPERATIONS_TO_FIND_AN_ELEMENT = 30 };
    ph_cl_launch(draft->job, ph_cl_compile(draft->planning, &draft->source, function),
                 ph_ceil_div(items, draft->group_size), draft->group_size);
    ph_cl_weigh(draft->job, operations + OPERATIONS_TO_FIND_AN_ELEMENT);
}

static void swap(int64_t *pair)
{
    int64_t first = pair[0];
    pair[0] = pair[1];
    pair[1] = first;
}

void ph_cl_arrange(ph_array *views, int count)
{
    const int64_t *strides = views[0].strides;
    for (int end = 1; end < views[0].shape.rank; end++)
        for (int axis = end - 1; axis >= 0 && llabs(strides[axis]) < llabs(strides[axis + 1]);
             axis--)
            for (int i = 0; i < count; i++) {
                swap(&views[i].shape.dims[axis]);
                swap(&views[i].strides[axis]);
            }
    ph_coalesce_arrays(views, count);
}

ph_array ph_cl_stretched(const ph_array *view, const ph_shape *shape)
{
    ph_array result = {.shape = *shape};
    for (int axis = 0; view && axis < shape->rank && axis < view->shape.rank; axis++)
        result.strides[axis] = view->shape.dims[axis] == 1 ? 0 : view->strides[axis];
    return result;
}

ph_array ph_cl_only_axes(const ph_array *view, uint32_t axes)
{
    ph_array result = *view;
    result.shape.rank = 0;
    for (int axis = 0; axis < view->shape.rank; axis++)
        if (axes >> axis & 1) {
            result.strides[result.shape.rank] = view->strides[axis];
            result.shape.dims[result.shape.rank++] = view->shape.dims[axis];
        }
    return result;
}

/* Granlund and Montgomery's method, which is exact for every dividend below 2^31. */
ph_cl_divisor ph_cl_divisor_of(int64_t value)
{
    uint64_t d = (uint64_t)ph_max(value, 1);
    uint32_t shift = 0;
    while ((uint64_t)1 << shift < d)
        shift++;
    return (ph_cl_divisor){(uint32_t)d, (uint32_t)(((((uint64_t)1 << shift) - d) << 32) / d + 1),
                           shift};
}

void ph_cl_pass_nest(ph_cl_draft *draft, const ph_array *views, int count)
{
    enum { DIVISOR_WORDS = sizeof(ph_cl_divisor) / sizeof(int32_t) };
    int rank = views[0].shape.rank;
    size_t words = 2 + (size_t)draft->rank * (DIVISOR_WORDS + (size_t)count);
    int32_t *nest = PH_NEW_ARRAY(draft->planning->work, int32_t, words);
    int32_t *axes = nest + 2, *strides = axes + draft->rank * DIVISOR_WORDS;
    nest[0] = rank - 1;
    nest[1] = (int32_t)ph_array_count(&views[0]);
    for (int i = 0; i < rank; i++) {
        int place = i == rank - 1 ? draft->rank - 1 : i;
        ph_cl_divisor extent = ph_cl_divisor_of(views[0].shape.dims[rank - 1 - i]);
        memcpy(axes + place * DIVISOR_WORDS, &extent, sizeof extent);
        for (int k = 0; k < count; k++)
            strides[k * draft->rank + place] = (int32_t)views[k].strides[rank - 1 - i];
    }
    ph_cl_pass_bytes(draft->job, nest, words * sizeof *nest);
}

int64_t ph_cl_full_load(const ph_cl_draft *draft)
{
    const ph_cl_limits *limits = ph_cl_limits_of(draft->planning);
    return limits->compute_units * (limits->is_cpu ? 2 : 8) * draft->group_size;
}

ph_cl_teams ph_cl_teams_for(const ph_cl_draft *draft, int64_t results, int64_t length,
                            bool terms_adjoin)
{
    /* A memory transaction serves a warp; and a lane's running sum loses accuracy as it grows. */
    enum { WARP = 32, FEWEST_TERMS = 4, MOST_TERMS = 256 };
    bool is_cpu = ph_cl_limits_of(draft->planning)->is_cpu;
    ph_cl_teams teams = {.is_interleaved = !terms_adjoin};
    for (int64_t lanes = 1; lanes < draft->group_size && lanes < length; lanes *= 2) {
        bool fills_warp = terms_adjoin && !is_cpu && lanes < WARP;
        bool is_wanted = results * lanes < ph_cl_full_load(draft) || length > lanes * MOST_TERMS;
        bool has_room = terms_adjoin || draft->group_size / lanes > ph_min(results, WARP / 2);
        if (!fills_warp && !(is_wanted && has_room && length > lanes * FEWEST_TERMS))
            break;
        teams.lane_bits++;
    }
    return teams;
}

void ph_cl_pass_activation(ph_cl_job *job, phasor_type type, const ph_activation *activation)
{
    bool clamps = activation->kind == PH_ACTIVATION_CLAMP;
    const double numbers[4] = {activation->kind == PH_ACTIVATION_LEAKY ? activation->slope : 1,
                               clamps ? activation->low : -INFINITY,
                               clamps ? activation->high : INFINITY, 0};
    double vector[4];
    for (int i = 0; i < 4; i++)
        ph_store_double(type, vector, i, numbers[i]);
    ph_cl_pass_bytes(job, vector, 4 * phasor_type_size(type));
}
