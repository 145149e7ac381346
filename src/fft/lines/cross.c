/* A line whose length the lanes divide. Lane l transforms elements l, l + LANES and so on, which
 * needs no transpose. A last pass joins the lanes. */
#include "fft/lines/across.h"

enum { TASK_STRETCHES = TASK_ROWS / PH_FFT_STRETCH_ROWS };

typedef struct cross_work {
    const ph_fft_line_plan *plan;
    const cvec *tile;
    real *out;
    const void *next_input, *next_output;
} cross_work;

/* `count` rows from `from` on. The last block overlaps the one before it, if it has to. */
PH_INLINE void join_lanes(cross_work work, int64_t from, int64_t count, const cvec *factor)
{
    const ph_fft_line_plan *plan = work.plan;
    const cvec *twiddles = plan->lane_twiddles, *turns = plan->turns, *rows = work.tile + from;
    /* An inverse transform has its results in the opposite order, but for the first. */
    int64_t height = plan->columns->length, step = plan->inverse ? -2 * height : 2 * height;
    real *first = work.out + 2 * from, *others = first + (plan->inverse ? 2 * plan->length : 0);
    for (int64_t next = 0; next < count; next += BLOCK_ROWS) {
        int64_t k = ph_min(next, count - BLOCK_ROWS), stride = opaque(step);
        cvec block[BLOCK_ROWS];
        PH_UNROLL
        for (int set = 0; set < SETS; set++) {
            cvec x[GROUPS];
            fetch_line(work.next_input, k + set * GROUPS, GROUPS);
            PH_UNROLL
            for (int i = 0; i < GROUPS; i++) {
                cvec twiddle = cheld(cget(twiddles + k + i * SETS + set));
                x[i] = cmul(cheld(cget(rows + k + i * SETS + set)),
                            factor ? cmul(twiddle, cget(factor)) : twiddle);
            }
            join_groups(x, set, BY_ADDERS, block);
        }
        PH_UNROLL
        for (int slice = 0; slice < SLICES; slice++) {
            fetch_line(work.next_output, k + slice * GROUP_LANES, GROUP_LANES);
            const cvec *x = join_in_groups(block, slice, turns);
            PH_UNROLL
            for (int j = 0; j < GROUP_LANES; j++) {
                vec pairs[2];
                vzip(x[j].re, x[j].im, &pairs[0], &pairs[1]);
                PH_UNROLL
                for (int half = 0; half < 2; half++) {
                    int q = result_of(slice, j, half);
                    vstore((q ? others + q * stride : first) + 2 * k + offset_of(half),
                           pairs[half]);
                }
            }
        }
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
        cvec factor = cget((const cvec *)plan->factors + i);
        join_lanes((cross_work){plan, work->tile, work->out, NULL, NULL},
                   ph_min(i * PH_FFT_STRETCH_ROWS, rows - PH_FFT_STRETCH_ROWS), PH_FFT_STRETCH_ROWS,
                   &factor);
    }
}

void transform_cross(const ph_fft_line_plan *plan, const real *in, real *out,
                     const ph_fft_room *room)
{
    cvec *tile = (cvec *)room->shared;
    cross_work work = {plan, tile, out, room->next_input, room->next_output};
    row_source source = {in, ROW_REALS, .has_pairs = true, .backwards = plan->inverse};
    int64_t rows = plan->columns->length;
    if (plan->factors) {
        int64_t tasks = ph_max(ph_ceil_div(rows, PH_FFT_STRETCH_ROWS) / TASK_STRETCHES, 1);
        spread_passes_from(plan->columns, &source, tile, room->call);
        ph_fft_spread(room->call, (size_t)tasks, join_stretches, &work);
        return;
    }
    run_passes_from(plan->columns, &source, tile);
    join_lanes(work, 0, rows, NULL);
}
