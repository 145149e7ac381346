/* One element-wise operation over a tile. */
#ifndef PH_PROVIDERS_CPU_MAP_LOOP_H
#define PH_PROVIDERS_CPU_MAP_LOOP_H

#include "providers/cpu/tile/tiles.h"
#include "simd/variant.h"

/* Beyond ph_map_op: several instructions on reals as one loop. Each still rounds as it would alone,
 * so fusing changes no result. */
enum {
    PH_MUL_ADD = PH_MAP_OP_COUNT, /* a * b + c */
    PH_MUL_SUB,                   /* a * b - c */
    PH_MUL_SUB_FROM,              /* c - a * b */
    PH_ADD_MUL,                   /* (a + b) * c */
    PH_SUB_MUL,                   /* (a - b) * c */
    PH_MAX_MIN,                   /* min(max(a, b), c) */
    PH_PRODUCT_SUM,               /* a * b + c * d */
    PH_PRODUCT_DIFFERENCE,        /* a * b - c * d */
    PH_INT32_MUL,                 /* these and the rest are for floats: (float)a * b */
    PH_INT32_MUL_ADD,
    PH_UINT8_SUB_MUL, /* ((float)a - b) * c */
    PH_INT8_SUB_MUL,
    PH_QUANTIZE_TO_INT8, /* which leaves PH_MAP_QUANTIZE to uint8 */
    PH_THROUGH_UINT8,    /* (quantize(a, b, c) - c) * b */
    PH_THROUGH_INT8,
    PH_LOOP_OP_COUNT
};

enum { PH_LOOP_OPERANDS = 4 };

/* The state of a tile function. Axes 1 and 2 of the tile count together as rows. In a row, elements
 * are adjacent, unless the operand has only one. The result may lie exactly on an operand. */
typedef struct ph_loop {
    uint8_t result, operands[PH_LOOP_OPERANDS]; /* among the tile's operands */
    uint8_t scalars;                            /* a bit per operand with one element in a row */
    bool flat;                                  /* the rows join up into one */
    uint8_t op, result_type, operand_type;      /* the type of the last operand */
    int64_t result_row, operand_rows[PH_LOOP_OPERANDS]; /* strides in bytes */
} ph_loop;

typedef struct ph_map_loops {
    /* For rows of at least a vector. NULL if the types are not this variant's, or not vectorised.
     */
    ph_tile_fn *(*find)(const ph_loop *loop);
} ph_map_loops;

PH_DECLARE_FITTED_VARIANTS(ph_map_loops, ph_vector_maps);

/* Every operation but arithmetic on reals, through int64 or double. */
ph_tile_fn ph_widened_loop;

static inline int64_t ph_loop_length(const ph_loop *loop, const int64_t *extents)
{
    return loop->flat ? extents[0] * extents[1] * extents[2] : extents[0];
}

static inline int64_t ph_loop_rows(const ph_loop *loop, const int64_t *extents)
{
    return loop->flat ? 1 : extents[1] * extents[2];
}

#endif
