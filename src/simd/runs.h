/* Gives each lane a run of elements of its own. Work whose rows are too short or too strided for
 * vectors can then go as scalar code would, on LANES of them at once. */
#ifndef PH_SIMD_RUNS_H
#define PH_SIMD_RUNS_H

#include "simd/columns.h"

/* v[i] gets runs[lane][i] in each lane. */
static inline void vload_runs(vec *restrict v, real *const runs[LANES], int64_t count)
{
    for (int64_t i = 0; i < count && count < COLUMNS; i++) {
#define ELEMENT(lane) runs[lane][i]
        v[i] = (vec){EACH_LANE(ELEMENT)};
#undef ELEMENT
    }
    real *rows[LANES];
    memcpy(rows, runs, sizeof rows);
    for (int64_t i = 0; i < count && count >= COLUMNS; i += COLUMNS) {
        const int64_t at = ph_min(i, count - COLUMNS);
        vload_columns(rows, at, v + at);
    }
}

/* The reverse. Of equal runs, the first wins. */
static inline void vstore_runs(real *const runs[LANES], const vec *restrict v, int64_t count)
{
    for (int64_t i = 0; i < count && count < COLUMNS; i++)
        for (int lane = LANES - 1; lane >= 0; lane--)
            runs[lane][i] = v[i][lane];
    real *rows[LANES];
    memcpy(rows, runs, sizeof rows);
    for (int64_t i = 0; i < count && count >= COLUMNS; i += COLUMNS) {
        const int64_t at = ph_min(i, count - COLUMNS);
        vec columns[COLUMNS];
        PH_UNROLL
        for (int c = 0; c < COLUMNS; c++)
            columns[c] = v[at + c];
        vstore_columns(rows, at, columns);
    }
}

#endif
