/* A line whose length the lanes divide. Lane l transforms elements l, l + LANES and so on, which
 * needs no transpose. A last pass transposes blocks in registers, and joins the lanes. */
#include "fft/butterfly.h"

enum { TASK_STRETCHES = TASK_ROWS / PH_FFT_STRETCH_ROWS };

typedef struct cross_work {
    const ph_fft_line_plan *plan;
    const cvec *tile;
    real *out;
} cross_work;

/* Rows `from` up to `to`. The last block overlaps the one before it, if it has to. */
PH_INLINE void join_lanes(cross_work work, int64_t from, int64_t to, const cvec *twiddles,
                          bool factored, const real *factors)
{
    enum { SECOND = LANES > 4 ? 4 : 1, FIRST = LANES / SECOND };
    int64_t rows = work.plan->columns->length, stride = work.plan->inverse ? -2 * rows : 2 * rows;
    real *second = work.out + 2 * (work.plan->inverse ? work.plan->length - rows : rows);
    for (int64_t block = from; block < to; block += LANES, twiddles += LANES - 1) {
        int64_t k = ph_min(block, to - LANES);
        cvec x[LANES];
        transpose_block(work.tile + k, true, x);
        PH_UNROLL
        for (int i = 1; i < LANES; i++) {
            cvec twiddle = cget(twiddles + i - 1);
            x[i] = cmul(x[i], factored ? cmul(twiddle, csplat(factors, i - 1)) : twiddle);
        }
        butterfly(FIRST, SECOND,
                  (butterfly_io){.mode = TO_LINE,
                                 .rows = x,
                                 .span = 1,
                                 .line_first = work.out + 2 * k,
                                 .line_second = second + 2 * k,
                                 .line_stride = stride});
    }
}

static void join_stretches(void *context, size_t task, int thread)
{
    (void)thread;
    const cross_work *work = context;
    const ph_fft_line_plan *plan = work->plan;
    int64_t rows = plan->columns->length, stretches = ph_ceil_div(rows, PH_FFT_STRETCH_ROWS);
    int64_t first = (int64_t)task * TASK_STRETCHES;
    /* The last task takes what is left over, since the last stretch overlaps another. */
    int64_t end = first + 2 * TASK_STRETCHES > stretches ? stretches : first + TASK_STRETCHES;
    for (int64_t i = first; i < end; i++) {
        int64_t from = ph_min(i * PH_FFT_STRETCH_ROWS, rows - PH_FFT_STRETCH_ROWS);
        join_lanes(*work, from, from + PH_FFT_STRETCH_ROWS, plan->lane_twiddles, true,
                   (const real *)plan->factors + 2 * i * (LANES - 1));
    }
}

void transform_cross(const ph_fft_line_plan *plan, const real *in, real *out,
                     const ph_fft_room *room)
{
    cvec *tile = (cvec *)room->shared;
    cross_work work = {plan, tile, out};
    int64_t rows = plan->columns->length;
    if (plan->factors) {
        int64_t tasks = ph_max(ph_ceil_div(rows, PH_FFT_STRETCH_ROWS) / TASK_STRETCHES, 1);
        spread_passes_from_line(plan->columns, in, plan->inverse, tile, room->call);
        ph_fft_spread(room->call, (size_t)tasks, join_stretches, &work);
        return;
    }
    forecasts soon = {{room->output, sizeof(cvec)}, {room->next_input, sizeof(cvec)}};
    run_passes_from_line(plan->columns, in, plan->inverse, tile, &soon);
    join_lanes(work, 0, rows, plan->lane_twiddles, false, NULL);
}
