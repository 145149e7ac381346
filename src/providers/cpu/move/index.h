/* What PH_GATHER and PH_SCATTER share: turning runs of indices into offsets. */
#ifndef PH_PROVIDERS_CPU_MOVE_INDEX_H
#define PH_PROVIDERS_CPU_MOVE_INDEX_H

#include "providers/cpu/tile/tiles.h"

typedef struct ph_index {
    int64_t extent, stride;        /* of the axis that it picks from; all strides are in bytes */
    int64_t strides[PH_TILE_RANK]; /* of the indices in a tile */
    bool is_int64;
} ph_index;

/* The indices are a tile's operands from `first` on. */
typedef struct ph_indices {
    int first, count;
    ph_index *items;
} ph_indices;

/* For the step's inputs from `first` on, which are the nest's too. The caller adds each index's
 * extent and stride. */
ph_indices ph_plan_indices(ph_region *plan, const ph_bound_step *step, int first,
                           const ph_nest *nest);

/* Whether no index changes along this axis of the nest. */
bool ph_indices_hold(const ph_indices *indices, int axis);

/* The offsets that n positions pick, from `start` on along `axis` of the tile. */
phasor_status *ph_resolve_indices(const ph_indices *indices, void *const *at, const int64_t *start,
                                  int axis, int64_t n, int64_t *offsets);

static inline int64_t ph_tile_offset(const int64_t *strides, const int64_t *position)
{
    return position[0] * strides[0] + position[1] * strides[1] + position[2] * strides[2];
}

#endif
