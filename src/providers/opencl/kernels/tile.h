/* The host's side of tile.cl. */
#ifndef PH_OPENCL_KERNELS_TILE_H
#define PH_OPENCL_KERNELS_TILE_H

#include "providers/opencl/kernels/nest.h"

typedef struct ph_cl_tile {
    int32_t row_bits, column_bits;
} ph_cl_tile;

enum { PH_CL_TILE_MOST_COLUMNS = 256 };

/* Whether the device's work-groups and local memory hold a tile. */
bool ph_cl_tiles_fit(const ph_planning *planning);

/* A draft that has tile.cl, for sums of type `number`. */
ph_cl_draft ph_cl_tile_draft(ph_planning *planning, const ph_bound_step *step, int rank,
                             phasor_type number);

/* The shape that covers a result with the least work. */
ph_cl_tile ph_cl_tile_for(const ph_cl_draft *draft, int64_t rows, int64_t columns);
/* Starts a launch of `tiles` work-groups, and passes the tile's shape and its stage. */
void ph_cl_launch_tiles(ph_cl_draft *draft, const char *function, ph_cl_tile tile, int64_t tiles,
                        int64_t depth);

#endif
