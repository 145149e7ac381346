/* A line as a matrix, for the lengths that the lanes do not divide: transform the columns, apply
 * twiddles, transpose, and transform the columns again. */
#include "fft/kernels.h"

enum { TASK_COLUMNS = 32 };

typedef struct matrix_work {
    const ph_fft_line_plan *plan;
    const real *in;
    real *out;
    const ph_fft_room *room;
} matrix_work;

PH_INLINE lane_set matrix_columns(const real *matrix, int64_t width, int64_t first)
{
    lane_set lanes;
    lanes.stride = 2 * width;
    lanes.part = 1;
    space_lanes(&lanes, matrix + 2 * first, 2, (int)ph_min(LANES, width - first));
    return lanes;
}

/* LANES rows, turned so that column i has lane i of each. */
PH_INLINE void transpose_block(const cvec *rows, cvec *columns)
{
    real *starts[LANES];
    PH_UNROLL
    for (int lane = 0; lane < LANES; lane++)
        starts[lane] = (real *)(rows + lane);
    PH_UNROLL
    for (int at = 0; at < LANES; at += COLUMNS) {
        vec re[COLUMNS], im[COLUMNS];
        vload_columns(starts, at, re);
        if (LANES > 1)
            vload_columns(starts, LANES + at, im);
        else
            im[0] = re[1];
        PH_UNROLL
        for (int c = 0; c < (LANES > 1 ? COLUMNS : 1); c++)
            columns[at + c] = (cvec){re[c], im[c]};
    }
}

static void transform_columns(const matrix_work *work, int64_t first, cvec *tile)
{
    const ph_fft_line_plan *plan = work->plan;
    int64_t height = plan->columns->length;
    lane_set from = matrix_columns(work->in, plan->rows->length, first);
    load_complex(tile, plan->columns->row_of, &from, height);
    run_passes(plan->columns, tile, &(forecasts){0});

    const cvec *lane_twiddles = plan->lane_twiddles;
    const real *factors = (const real *)plan->factors + 2 * (first / LANES) * height;
    for (int64_t k = 0; k < height; k++)
        cset(tile + k, cmul(cget(tile + k), cmul(cget(lane_twiddles + k), csplat(factors, k))));
    for (int64_t k = height; k % LANES; k++)
        cset(tile + k, (cvec){vzero(), vzero()});

    const uint32_t *row_of = plan->rows->row_of + first;
    cvec *block = (cvec *)work->room->shared;
    for (int64_t k = 0; k < height; k += LANES, block += plan->block_rows) {
        cvec x[LANES];
        transpose_block(tile + k, x);
        PH_UNROLL
        for (int i = 0; i < LANES; i++)
            if (i < from.count)
                cset(block + row_of[i], x[i]);
    }
}

static void columns_task(void *context, size_t task, int thread)
{
    const matrix_work *work = context;
    cvec *tile = (cvec *)(work->room->threads + (size_t)thread * work->room->thread_bytes);
    int64_t from = (int64_t)task * TASK_COLUMNS;
    for (int64_t j = from; j < ph_min(from + TASK_COLUMNS, work->plan->rows->length); j += LANES)
        transform_columns(work, j, tile);
}

static void rows_task(void *context, size_t task, int thread)
{
    (void)thread;
    const matrix_work *work = context;
    const ph_fft_line_plan *plan = work->plan;
    int64_t from = (int64_t)task * TASK_COLUMNS;
    for (int64_t k = from; k < ph_min(from + TASK_COLUMNS, plan->columns->length); k += LANES) {
        cvec *tile = (cvec *)work->room->shared + k / LANES * plan->block_rows;
        lane_set to = matrix_columns(work->out, plan->columns->length, k);
        run_passes(plan->rows, tile, &(forecasts){0});
        store_complex(tile, &to, plan->rows->length, 1);
    }
}

void transform_matrix(const ph_fft_line_plan *plan, const real *in, real *out,
                      const ph_fft_room *room)
{
    matrix_work work = {plan, in, out, room};
    ph_fft_spread(room->call, (size_t)ph_ceil_div(plan->rows->length, TASK_COLUMNS), columns_task,
                  &work);
    ph_fft_spread(room->call, (size_t)ph_ceil_div(plan->columns->length, TASK_COLUMNS), rows_task,
                  &work);
}
