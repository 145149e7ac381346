/* PH_GEMM. Both kernels are in one program, so that a new length finds whichever it needs. */
#include <stdlib.h>

#include "providers/opencl/kernels/tile.h"

static const char gemm_source[] =
#include "src/providers/opencl/kernels/gemm.inc"
    ;

/* As in gemm.cl. The last two tell a tile's place. */
enum { Y, A, B, ADDEND, A_ZERO, B_ZERO, ROW, COLUMN, OPERANDS };

typedef struct product {
    int32_t rows, columns, depth;
    int32_t a_depth_step, b_depth_step;
    int32_t row_steps[ROW], column_steps[ROW];
    int32_t is_given[ROW];
} product;

typedef struct problem {
    product p;
    int inputs[ROW];          /* the step's, that stand as A to B_ZERO */
    ph_array views[OPERANDS]; /* all with y's shape */
} problem;

static void swap_last_axes(ph_array *view)
{
    int last = view->shape.rank - 1;
    const ph_array before = *view;
    for (int i = 0; i < 2; i++) {
        view->shape.dims[last - i] = before.shape.dims[last - 1 + i];
        view->strides[last - i] = before.strides[last - 1 + i];
    }
}

/* Neighbouring items make neighbouring columns. So if y runs down its rows, this is the transposed
 * product. */
static problem problem_of(const ph_bound_step *step)
{
    const ph_array *y = ph_bound_output(step, 0);
    bool turns =
        ph_array_dim(y, -1) == 1 ||
        (ph_array_dim(y, -2) > 1 && llabs(ph_array_stride(y, -2)) < llabs(ph_array_stride(y, -1)));
    problem it = {
        .inputs = {
            [A] = turns, [B] = !turns, [ADDEND] = 2, [A_ZERO] = 3 + turns, [B_ZERO] = 4 - turns}};
    int row = y->shape.rank - 2, column = row + 1;
    for (int i = 0; i < OPERANDS; i++) {
        const ph_array *given = i == Y ? y : i < ROW ? ph_bound_input(step, it.inputs[i]) : NULL;
        it.views[i] = ph_cl_stretched(given, &y->shape);
        if (turns)
            swap_last_axes(&it.views[i]);
        if (i < ROW)
            it.p.is_given[i] = given != NULL;
    }
    it.p.rows = (int32_t)ph_array_dim(&it.views[Y], row);
    it.p.columns = (int32_t)ph_array_dim(&it.views[Y], column);
    it.p.depth = (int32_t)ph_array_dim(ph_bound_input(step, 0), -1);
    it.p.a_depth_step = (int32_t)it.views[A].strides[column];
    it.p.b_depth_step = (int32_t)it.views[B].strides[row];
    it.views[A].strides[column] = it.views[B].strides[row] = 0;
    it.views[ROW].strides[row] = it.views[COLUMN].strides[column] = 1;
    for (int i = 0; i < ROW; i++) {
        it.p.row_steps[i] = (int32_t)it.views[i].strides[row];
        it.p.column_steps[i] = (int32_t)it.views[i].strides[column];
    }
    return it;
}

static void launch_tiles(ph_cl_draft *draft, problem *it)
{
    ph_cl_tile tile = ph_cl_tile_for(draft, it->p.rows, it->p.columns);
    const int64_t sides[] = {1 << tile.row_bits, 1 << tile.column_bits};
    for (int i = 0; i < OPERANDS; i++)
        for (int side = 0, axis = it->views[i].shape.rank - 2; side < 2; side++, axis++) {
            it->views[i].shape.dims[axis] = ph_ceil_div(it->views[i].shape.dims[axis], sides[side]);
            it->views[i].strides[axis] *= sides[side];
        }
    ph_cl_launch_tiles(draft, "multiply_tiles", tile, ph_array_count(&it->views[Y]), it->p.depth);
}

static void launch_lines(ph_cl_draft *draft, const problem *it)
{
    enum { OPERATIONS_PER_TERM = 8 };
    const product *p = &it->p;
    int64_t count = ph_array_count(&it->views[Y]);
    bool terms_adjoin = p->columns >= p->rows
                            ? p->columns == 1 || abs(p->b_depth_step) < abs(p->column_steps[B])
                            : abs(p->a_depth_step) < abs(p->row_steps[A]);
    ph_cl_teams teams = ph_cl_teams_for(draft, count, p->depth, terms_adjoin);
    ph_cl_launch_items(draft, "multiply_lines", count << teams.lane_bits,
                       OPERATIONS_PER_TERM * (double)(p->depth >> teams.lane_bits));
    ph_cl_pass_bytes(draft->job, &teams, sizeof teams);
}

static ph_kernel prepare_gemm(ph_planning *planning, const ph_bound_step *step)
{
    enum { THINNEST_SIDE = 4, SMALLEST_AREA = 512 };
    const ph_array *y = ph_bound_output(step, 0);
    problem it = problem_of(step);
    bool is_real = ph_type_in(y->type, PH_REALS),
         has_bytes = ph_type_in(step->operands[0]->type, PH_BYTES);
    phasor_type number = is_real ? y->type : ph_cl_bits_of(y->type);
    ph_cl_draft draft = ph_cl_tile_draft(planning, step, y->shape.rank, number);
    ph_cl_typedef(&draft, "A_TYPE", has_bytes ? step->operands[it.inputs[A]]->type : number);
    ph_cl_typedef(&draft, "B_TYPE", has_bytes ? step->operands[it.inputs[B]]->type : number);
    ph_cl_append(&draft.source, is_real     ? "#define ACTIVATES\n"
                                : has_bytes ? "#define HAS_ZEROS\n"
                                            : "");
    ph_cl_append(&draft.source, gemm_source);

    bool is_tiled = ph_min(it.p.rows, it.p.columns) >= THINNEST_SIDE &&
                    (int64_t)it.p.rows * it.p.columns >= SMALLEST_AREA;
    if (is_tiled)
        launch_tiles(&draft, &it);
    else
        launch_lines(&draft, &it);
    ph_cl_pass_operand(draft.job, step->input_count);
    for (int i = A; i < ROW; i++)
        ph_cl_pass_input(draft.job, it.inputs[i]);
    ph_coalesce_arrays(it.views, OPERANDS);
    ph_cl_pass_nest(&draft, it.views, OPERANDS);
    ph_cl_pass_bytes(draft.job, &it.p, sizeof it.p);
    ph_cl_pass_activation(draft.job, number, &((const ph_gemm_params *)step->params)->activation);
    return ph_cl_end(draft.job, is_tiled ? "gemm-tiles" : "gemm-lines");
}

static bool runs_gemm(const ph_planning *planning, const ph_bound_step *step)
{
    const ph_gemm_params *params = step->params;
    return ph_cl_tiles_fit(planning) && (ph_type_in(ph_bound_output(step, 0)->type, PH_REALS) ||
                                         params->activation.kind == PH_ACTIVATION_NONE);
}

const ph_cl_family ph_cl_gemm = {PH_GEMM, runs_gemm, NULL, prepare_gemm};
