/* A nest of loops over several strided operands at once. */
#ifndef PH_PROVIDERS_CPU_TILE_NEST_H
#define PH_PROVIDERS_CPU_TILE_NEST_H

#include "kernel/primitive.h"

enum { PH_NEST_OPERANDS = PH_MAP_MAX_INPUTS + 1, PH_TILE_RANK = 3 };

typedef struct ph_nest_axis {
    int64_t extent;
    int64_t strides[PH_NEST_OPERANDS]; /* in bytes */
} ph_nest_axis;

/* Axis 0 is the innermost. */
typedef struct ph_nest {
    int rank, operand_count;
    ph_nest_axis axes[PH_MAX_RANK + PH_TILE_RANK];
} ph_nest;

/* Each operand must then be set. */
void ph_nest_init(ph_nest *nest, const ph_shape *shape, int operand_count);
/* `strides` are outermost first, and count elements of `size` bytes. */
void ph_nest_set(ph_nest *nest, int operand, const int64_t *strides, size_t size);
/* Both of those, for views of one shape. */
void ph_nest_of_views(ph_nest *nest, const ph_array *const *views, int count);

enum { PH_KEEP_ORDER = -1 };

/* Orders the axes as operand `leader` has them in memory, drops those of extent 1, and joins those
 * that continue each other. Outer axes of extent 1 and stride 0 then make up PH_TILE_RANK. */
void ph_nest_simplify(ph_nest *nest, int leader);

ph_nest_axis ph_nest_remove(ph_nest *nest, int index);
void ph_nest_insert(ph_nest *nest, int index, const ph_nest_axis *axis);
/* Moves an axis to a position further in. */
void ph_nest_move_in(ph_nest *nest, int from, int to);
/* The first axis from `from` on along which the operand has this stride, or -1. */
int ph_nest_find(const ph_nest *nest, int from, int operand, int64_t stride);

#endif
