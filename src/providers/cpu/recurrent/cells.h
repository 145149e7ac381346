/* PH_RECURRENT: what recurrent.c decides, and cells.c carries out.
 *
 * The hidden units are taken a vector at a time; for each such slice the weights of all its gates
 * lie together. A step of a block of sequences is a product and two passes over its sums. Within a
 * pass no vector waits for another, so the long chains of the gates' functions overlap. */
#ifndef PH_PROVIDERS_CPU_RECURRENT_CELLS_H
#define PH_PROVIDERS_CPU_RECURRENT_CELLS_H

#include "kernel/provider.h"
#include "kernel/recurrent.h"
#include "simd/variant.h"

enum { PH_LAST_H = PH_RECURRENT_INPUTS, PH_LAST_C, PH_SEQUENCE, PH_CELL_OPERANDS };

/* `row` moves through the batch, or in r through the gates' units; `unit` is the last axis. */
typedef struct ph_cell_operand {
    int place; /* among the step's operands; -1 for one that is left out */
    int64_t direction, row, step, unit;
} ph_cell_operand;

typedef struct ph_cell_plan {
    int64_t steps, batch, directions, hidden, slices;
    /* [direction][slice][the bias, then each unit of h][gate][lane]; NULL if packed on each run. */
    const void *weights;
    int64_t state_size; /* in elements, which start the scratch; such weights follow */
    int64_t task_directions, task_rows, tasks, task_steps, block_rows;
    uint64_t shared_bytes, sums_bytes; /* scratch for all, and for each thread */
    bool is_plain;                     /* the usual functions, and no further option */
    ph_cell_operand operands[PH_CELL_OPERANDS];
    ph_recurrent_params params;
} ph_cell_plan;

/* Vectors for each slice of each sequence: h, and an LSTM's c or a GRU's h after the reset. */
enum { PH_STATE_VECTORS = 2, PH_MAX_BLOCK_ROWS = 48 };

typedef struct ph_cell_kernels {
    int lanes, tile_rows;
    ph_kernel_fn *run; /* of a ph_cell_plan */
    void (*pack)(const ph_cell_plan *plan, void *weights, const void *r, const void *bias);
} ph_cell_kernels;

PH_DECLARE_LAYER_VARIANTS(ph_cell_kernels, ph_cell_variant);

#endif
