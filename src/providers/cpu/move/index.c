#include "providers/cpu/move/index.h"

#include <inttypes.h>

ph_indices ph_plan_indices(ph_region *plan, const ph_bound_step *step, int first,
                           const ph_nest *nest)
{
    int count = step->input_count - first;
    ph_indices indices = {first, count, PH_NEW_ARRAY(plan, ph_index, count)};
    for (int k = 0; k < count; k++) {
        indices.items[k].is_int64 = step->operands[first + k]->type == PHASOR_INT64;
        for (int axis = 0; axis < PH_TILE_RANK; axis++)
            indices.items[k].strides[axis] = nest->axes[axis].strides[first + k];
    }
    return indices;
}

bool ph_indices_hold(const ph_indices *indices, int axis)
{
    for (int k = 0; k < indices->count; k++)
        if (indices->items[k].strides[axis] != 0)
            return false;
    return true;
}

phasor_status *ph_resolve_indices(const ph_indices *indices, void *const *at, const int64_t *start,
                                  int axis, int64_t n, int64_t *offsets)
{
    for (int64_t i = 0; i < n; i++)
        offsets[i] = 0;
    for (int k = 0; k < indices->count; k++) {
        const ph_index index = indices->items[k];
        const char *first =
            (const char *)at[indices->first + k] + ph_tile_offset(index.strides, start);
        for (int64_t i = 0, step = index.strides[axis]; i < n; i++) {
            const void *p = first + i * step;
            int64_t given = index.is_int64 ? *(const int64_t *)p : *(const int32_t *)p;
            int64_t position = given < 0 ? given + index.extent : given;
            if ((uint64_t)position >= (uint64_t)index.extent)
                return ph_error(PHASOR_INVALID_ARGUMENT,
                                "index %" PRId64 " is out of range for an axis of length %" PRId64,
                                given, index.extent);
            offsets[i] += position * index.stride;
        }
    }
    return NULL;
}
