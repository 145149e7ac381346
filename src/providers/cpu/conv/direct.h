/* The share of a direct convolution that one task computes. */
#ifndef PH_PROVIDERS_CPU_CONV_DIRECT_H
#define PH_PROVIDERS_CPU_CONV_DIRECT_H

#include "providers/cpu/conv/tiles.h"

typedef struct tile {
    const ph_conv_call *call;
    const ph_conv_plan *plan;
    int64_t start[PH_CONV_AXES], extent[PH_CONV_AXES]; /* of its outputs */
    int64_t group, groups, filter, filters;
    const real *in; /* what the first tap of the first output meets */
    real *y;        /* the first map and row, at column 0 */
    char *scratch;
} tile;

/* Counts through a tile's rows. */
typedef struct row_cursor {
    int64_t index[PH_ROW_AXIS];
    int64_t in, out;
} row_cursor;

PH_INLINE bool next_row(const tile *t, row_cursor *row)
{
    for (int a = PH_ROW_AXIS - 1; a >= 0; a--) {
        int64_t move = row->index[a] + 1 < t->extent[a] ? 1 : -row->index[a];
        row->index[a] += move;
        row->in += move * t->plan->direct.axes[a].step;
        row->out += move * t->plan->problem.axes[a].y_step;
        if (move > 0)
            return true;
    }
    return false;
}

#endif
