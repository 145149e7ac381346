/* One complex transform of any length, on interleaved pairs. */
#include "fft/butterfly.h"

/* ---- CROSS ---- */

PH_INLINE void transpose_block(const cvec *rows, bool zipped, cvec *columns)
{
    real *starts[LANES];
    PH_UNROLL
    for (int lane = 0; lane < LANES; lane++)
        starts[lane] = (real *)(rows + (zipped ? ZIPPED_PAIR(lane) : lane));
    PH_UNROLL
    for (int at = 0; at < LANES; at += COLUMNS) {
        vec re[COLUMNS], im[COLUMNS];
        vload_columns(starts, at, re);
        if (LANES > 1)
            vload_columns(starts, LANES + at, im);
        else
            im[0] = re[1];
        PH_UNROLL
        for (int c = 0; c < COLUMNS && c < LANES; c++)
            columns[zipped ? ZIPPED_PAIR(at + c) : at + c] = (cvec){re[c], im[c]};
    }
}

static void transform_cross(const ph_fft_line_plan *plan, const real *in, real *out, cvec *tile)
{
    enum { SECOND = LANES > 4 ? 4 : 1, FIRST = LANES / SECOND };
    int64_t rows = plan->columns->length, stride = plan->inverse ? -2 * rows : 2 * rows;
    real *second = plan->inverse ? out + 2 * (plan->length - rows) : out + 2 * rows;
    const cvec *twiddles = plan->lane_twiddles;
    run_passes_from_line(plan->columns, in, plan->inverse, tile);
    for (int64_t block = 0; block < rows; block += LANES, twiddles += LANES - 1) {
        int64_t k = ph_min(block, rows - LANES);
        cvec x[LANES];
        transpose_block(tile + k, true, x);
        PH_UNROLL
        for (int i = 1; i < LANES; i++)
            x[i] = cmul(x[i], cget(twiddles + i - 1));
        butterfly(FIRST, SECOND,
                  (butterfly_io){.mode = TO_LINE,
                                 .rows = x,
                                 .span = 1,
                                 .line_first = out + 2 * k,
                                 .line_second = second + 2 * k,
                                 .line_stride = stride});
    }
}

/* ---- MATRIX ---- */

typedef struct matrix_work {
    const ph_fft_line_plan *plan;
    const real *in;
    real *out;
    const ph_fft_room *room;
    int64_t tiles_per_task;
} matrix_work;

static lane_set matrix_columns(const real *matrix, int64_t width, int64_t first)
{
    lane_set lanes = {.stride = 2 * width, .part = 1};
    space_lanes(&lanes, matrix + 2 * first, 2, (int)ph_min(LANES, width - first));
    return lanes;
}

static void transform_columns(const matrix_work *work, int64_t first, cvec *tile)
{
    const ph_fft_line_plan *plan = work->plan;
    int64_t height = plan->columns->length;
    lane_set from = matrix_columns(work->in, plan->rows->length, first);
    load_complex(tile, plan->columns->slots, &from, height);
    run_passes(plan->columns, tile);

    const cvec *lane_twiddles = plan->lane_twiddles;
    const real *tile_twiddles = (const real *)plan->tile_twiddles + 2 * (first / LANES) * height;
    for (int64_t k = 0; k < height; k++)
        cset(tile + k,
             cmul(cget(tile + k), cmul(cget(lane_twiddles + k), csplat(tile_twiddles, k))));
    for (int64_t k = height; k % LANES; k++)
        cset(tile + k, (cvec){vzero(), vzero()});

    const uint32_t *slots = plan->rows->slots + first;
    cvec *block = (cvec *)work->room->shared;
    for (int64_t k = 0; k < height; k += LANES, block += plan->block_rows) {
        cvec x[LANES];
        transpose_block(tile + k, false, x);
        PH_UNROLL
        for (int i = 0; i < LANES; i++)
            if (i < from.count)
                cset(block + slots[i], x[i]);
    }
}

static void columns_task(void *context, size_t task, int thread)
{
    const matrix_work *work = context;
    cvec *tile = (cvec *)(work->room->threads + (size_t)thread * work->room->thread_bytes);
    int64_t share = work->tiles_per_task * LANES, from = (int64_t)task * share;
    for (int64_t j = from; j < ph_min(from + share, work->plan->rows->length); j += LANES)
        transform_columns(work, j, tile);
}

static void rows_task(void *context, size_t task, int thread)
{
    (void)thread;
    const matrix_work *work = context;
    const ph_fft_line_plan *plan = work->plan;
    int64_t share = work->tiles_per_task * LANES, from = (int64_t)task * share;
    for (int64_t k = from; k < ph_min(from + share, plan->columns->length); k += LANES) {
        cvec *tile = (cvec *)work->room->shared + k / LANES * plan->block_rows;
        lane_set to = matrix_columns(work->out, plan->columns->length, k);
        run_passes(plan->rows, tile);
        store_complex(tile, &to, plan->rows->length, 1);
    }
}

static void transform_matrix(const ph_fft_line_plan *plan, const real *in, real *out,
                             const ph_fft_room *room)
{
    enum { TASK_COLUMNS = 32 };
    matrix_work work = {plan, in, out, room, TASK_COLUMNS / LANES};
    ph_fft_spread(room->call, (size_t)ph_ceil_div(plan->rows->length, TASK_COLUMNS), columns_task,
                  &work);
    ph_fft_spread(room->call, (size_t)ph_ceil_div(plan->columns->length, TASK_COLUMNS), rows_task,
                  &work);
}

/* ---- Convolutions ---- */

/* out = a b. The signs multiply the imaginary parts of `a` and of `out`. */
PH_INLINE void multiply(real *out, real out_sign, const real *a, real a_sign, const real *b,
                        int64_t count)
{
    int64_t j = 0;
    for (; j + LANES <= count; j += LANES) {
        cvec x, y;
        vload_zipped(a + 2 * j, &x.re, &x.im);
        vload_zipped(b + 2 * j, &y.re, &y.im);
        x = cmul((cvec){x.re, x.im * a_sign}, y);
        vstore_zipped(out + 2 * j, x.re, x.im * out_sign);
    }
    for (; j < count; j++) {
        real re = a[2 * j], im = a[2 * j + 1] * a_sign;
        out[2 * j] = re * b[2 * j] - im * b[2 * j + 1];
        out[2 * j + 1] = (re * b[2 * j + 1] + im * b[2 * j]) * out_sign;
    }
}

static void rader(const ph_fft_line_plan *plan, const real *in, real *out, real *line,
                  const ph_fft_room *room)
{
    const uint32_t *order = plan->convolution.order;
    int64_t length = plan->inner->length;
    real first[2] = {in[0], in[1]};
    for (int64_t j = 0; j < length; j++)
        memcpy(line + 2 * j, in + 2 * (size_t)order[j], sizeof first);
    transform_any_line(plan->inner, line, line, room);
    out[0] = first[0] + line[0];
    out[1] = first[1] + line[1];
    multiply(line, 1, line, 1, plan->convolution.filter, length);
    line[0] += first[0];
    line[1] += first[1];
    transform_any_line(plan->inner, line, line, room);
    for (int64_t j = 0; j < length; j++)
        memcpy(out + 2 * (size_t)order[j], line + 2 * j, sizeof first);
}

/* The second transform is an inverse one, by conjugating its input and its output. */
static void bluestein(const ph_fft_line_plan *plan, const real *in, real *out, real *line,
                      const ph_fft_room *room)
{
    int64_t length = plan->length, inner_length = plan->inner->length;
    multiply(line, 1, in, 1, plan->convolution.chirp, length);
    memset(line + 2 * length, 0, (size_t)(inner_length - length) * 2 * sizeof(real));
    transform_any_line(plan->inner, line, line, room);
    multiply(line, -1, line, 1, plan->convolution.filter, inner_length);
    transform_any_line(plan->inner, line, line, room);
    multiply(out, 1, line, -1, plan->convolution.chirp, length);
}

void transform_any_line(const ph_fft_line_plan *plan, const void *in, void *out,
                        const ph_fft_room *room)
{
    if (plan->method == PH_METHOD_CROSS) {
        transform_cross(plan, in, out, (cvec *)room->threads);
    } else if (plan->method == PH_METHOD_MATRIX) {
        transform_matrix(plan, in, out, room);
    } else {
        ph_fft_room rest = *room;
        rest.shared += plan->shared_bytes - plan->inner->shared_bytes;
        if (plan->method == PH_METHOD_RADER)
            rader(plan, in, out, (real *)room->shared, &rest);
        else
            bluestein(plan, in, out, (real *)room->shared, &rest);
    }
}
