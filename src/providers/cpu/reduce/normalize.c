/* PH_NORMALIZE. */
#include "providers/cpu/reduce/normalize.h"

#include "providers/cpu/cpu.h"

enum { TILE = 4096, LEAST_LINES = 8 };
/* Columns stay in the second cache between passes, in runs that are long enough to be fetched well.
 */
enum { COLUMNS_TILE = 1 << 16, LEAST_COLUMNS = 64, MOST_COLUMNS = 256 };

/* Vectors lie along the last axis of the step that is longer than 1. */
static int vector_axis(const ph_array *view)
{
    return ph_array_dim(view, 2) == 1 ? 1 : 2;
}

static bool takes_view(const ph_planning *planning, const ph_bound_step *step, int operand,
                       const ph_array *view)
{
    int64_t stride = view->strides[vector_axis(view)];
    (void)planning;
    return stride == 1 || (stride == 0 && operand > 0 && operand < step->input_count);
}

static ph_kernel prepare_normalize(ph_planning *planning, const ph_bound_step *step)
{
    const ph_normalize_params *params = step->params;
    const ph_array *y = ph_bound_output(step, 0);
    size_t size = phasor_type_size(y->type);
    ph_nest nest;
    ph_nest_init(&nest, &y->shape, step->input_count + 1);
    for (int i = 0; i <= step->input_count; i++) {
        const ph_array *view = step->operands[i];
        ph_nest_set(&nest, i, (view ? view : y)->strides, view ? size : 0);
    }
    bool by_rows = vector_axis(y) == 1;
    ph_nest_move_in(&nest, 1, 0);
    if (by_rows)
        ph_nest_move_in(&nest, 2, 1);

    ph_norm *norm = PH_NEW(planning->plan, ph_norm);
    *norm = (ph_norm){.op = (ph_normalize_op)params->op, .epsilon = params->epsilon};
    for (int i = 0; i < PH_NORM_OPERANDS; i++) {
        int place = i == PH_NORM_Y ? step->input_count : ph_bound_input(step, i) ? i : -1;
        norm->places[i] = (int8_t)place;
        for (int axis = 0; axis < PH_TILE_RANK && place >= 0; axis++)
            norm->strides[i][axis] = nest.axes[axis].strides[place] / (int64_t)size;
    }
    int64_t n = ph_array_dim(y, 1);
    ph_cut cut = ph_cut_nest(
        &nest, n,
        by_rows ? TILE : ph_max(TILE, n * ph_clamp(COLUMNS_TILE / n, LEAST_COLUMNS, MOST_COLUMNS)));
    bool is_tiny = by_rows && n <= PH_TINY_ROW && ph_array_dim(y, 0) >= LEAST_LINES &&
                   !norm->strides[PH_NORM_SCALE][1] && !norm->strides[PH_NORM_BIAS][1];
    /* Partial vectors are fine here, if they are at least half full. */
    ph_isa isa = ph_isa_fitting(planning->processor.isa,
                                2 * ph_array_dim(y, is_tiny ? 0 : vector_axis(y)) - 1, size);
    const ph_norm_loops *loops = ph_vector_norms(isa, y->type == PHASOR_FLOAT64);
    ph_tile_fn *loop = is_tiny ? loops->tiny_rows : by_rows ? loops->rows : loops->columns;
    ph_kernel kernel =
        ph_tiled_kernel(planning, params->op <= PH_LOG_SOFTMAX ? "softmax" : "standardize", &nest,
                        &cut, (ph_tile_work){loop, norm, 6, 0});
    kernel.in_place_inputs = 1;
    for (int i = 1; i < step->input_count; i++)
        if (step->operands[i] && step->operands[i]->buffer == step->operands[0]->buffer)
            kernel.in_place_inputs = 0;
    return kernel;
}

const ph_kernel_family ph_cpu_normalize = {PH_NORMALIZE, takes_view, prepare_normalize};
