/* The loops of PH_SCAN. Axis 0 of a tile is the whole of a line, and its operands are x and y. */
#ifndef PH_PROVIDERS_CPU_REDUCE_SCAN_H
#define PH_PROVIDERS_CPU_REDUCE_SCAN_H

#include "providers/cpu/tile/tiles.h"
#include "simd/variant.h"

/* The state of a tile function. */
typedef struct ph_scan {
    int64_t from[PH_TILE_RANK], to[PH_TILE_RANK]; /* strides in bytes */
    phasor_type type;
    bool multiplies, exclusive;
    bool across; /* runs lie across the lines, and each element has a total of its own */
} ph_scan;

/* Lines that are taken side by side, and positions between two questions whether to stop. */
enum { PH_SCAN_COLUMNS = 512, PH_SCAN_STOP_PERIOD = 1 << 12 };

/* Running sums of floats. Only the variants for doubles, which hold the totals, have them. */
typedef struct ph_scan_loops {
    ph_tile_fn *along;  /* any strides */
    ph_tile_fn *across; /* x and y are adjacent along axis 1 */
} ph_scan_loops;

PH_DECLARE_VARIANTS(ph_scan_loops, ph_vector_scans);

#endif
