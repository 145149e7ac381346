/* The passes of a factored transform over a tile. */
#include "fft/butterfly.h"

/* Transforms up to this size take their passes one after another; larger ones go depth first. */
enum { CACHED_ROWS = 16 * 1024 / sizeof(cvec) };

/* Butterflies `from` up to `to` of a first pass. Butterfly j starts at `in + j * step`, but for
 * butterfly 0, whose input 0 is at `first`. It fills the rows from row_of[j] on, or with no row_of
 * the next ones. */
typedef struct first_work {
    const real *first, *in;
    int64_t step, stride;
    const uint32_t *row_of;
    real *out;
    int64_t from, to;
} first_work;

typedef void first_pass_fn(const first_work *work, forecast *soon);
typedef void later_pass_fn(const ph_fft_stage *stage, cvec *rows, const cvec *end, forecast *soon);

PH_INLINE forecast first_pass(int a, int b, butterfly_kind kind, first_work work, forecast soon)
{
    const real *in = work.in + work.from * work.step;
    const real *first = work.from ? in : work.first;
    for (int64_t j = work.from; j < work.to; j++, in += work.step, first = in) {
        fetch_rows(&soon, a * b);
        butterfly(
            a, b,
            (butterfly_io){.kind = kind,
                           .first = first,
                           .in = in,
                           .in_stride = opaque(work.stride),
                           .out = work.out + (work.row_of ? work.row_of[j] : j * a * b) * ROW_REALS,
                           .out_stride = ROW_REALS});
    }
    return soon;
}

PH_INLINE forecast later_pass(int a, int b, butterfly_kind kind, const ph_fft_stage *stage,
                              cvec *rows, const cvec *end, forecast soon)
{
    int64_t span = stage->span, width = stage->width, skip = a * b * span - width;
    for (; rows < end; rows += skip) {
        const real *twiddles = stage->twiddles;
        for (const cvec *stop = rows + width; rows < stop; rows++, twiddles += 2 * (a * b - 1)) {
            int64_t stride = opaque(span * ROW_REALS);
            real *start = (real *)rows;
            fetch_rows(&soon, a * b);
            butterfly(a, b, (butterfly_io){kind, start, start, stride, start, stride, twiddles});
        }
    }
    return soon;
}

#define DEFINE_PASSES(radix, a, b)                                                                 \
    static PH_NOINLINE void rows_pass_##radix(const first_work *work, forecast *soon)              \
    {                                                                                              \
        *soon = first_pass(a, b, ROWS, *work, *soon);                                              \
    }                                                                                              \
    static void pairs_pass_##radix(const first_work *work, forecast *soon)                         \
    {                                                                                              \
        if (LANES == 1) /* a row is a pair */                                                      \
            rows_pass_##radix(work, soon);                                                         \
        else                                                                                       \
            *soon = first_pass(a, b, PAIRS, *work, *soon);                                         \
    }                                                                                              \
    static void later_pass_##radix(const ph_fft_stage *stage, cvec *rows, const cvec *end,         \
                                   forecast *soon)                                                 \
    {                                                                                              \
        *soon = later_pass(a, b, TWIDDLED_ROWS, stage, rows, end, *soon);                          \
    }
PH_FFT_RADICES(DEFINE_PASSES)

static const struct {
    first_pass_fn *of_rows, *of_pairs;
    later_pass_fn *later;
} passes[PH_FFT_MAX_RADIX + 1] = {
#define PASSES_OF(radix, a, b)                                                                     \
    [radix] = {rows_pass_##radix, pairs_pass_##radix, later_pass_##radix},
    PH_FFT_RADICES(PASSES_OF)};

/* Two outputs and their mirror images at a time, so that eight sums are in flight. */
static void quadratic_butterfly(const ph_fft_stage *stage, cvec *rows, const real *twiddles)
{
    int64_t size = stage->radix, half = size / 2, span = stage->span;
    cvec first = cget(rows), sums[PH_FFT_MAX_PRIME / 2], differences[PH_FFT_MAX_PRIME / 2];
    for (int64_t j = 0; j < half; j++) {
        cvec low = cmul(cget(rows + (j + 1) * span), csplat(twiddles, j));
        cvec high = cmul(cget(rows + (size - 1 - j) * span), csplat(twiddles, size - 2 - j));
        cset(sums + j, cadd(low, high));
        cset(differences + j, csub(low, high));
    }
    for (int64_t k = 0; k <= half; k += 2) {
        cvec even[2] = {first, first}, odd[2] = {{vzero(), vzero()}, {vzero(), vzero()}};
        int64_t angles[2] = {0, 0};
        for (int64_t j = 0; j < half; j++) {
            PH_UNROLL
            for (int i = 0; i < 2; i++) {
                angles[i] += k + i;
                angles[i] -= angles[i] >= size ? size : 0;
                cvec root = csplat(stage->roots, angles[i]);
                even[i] = cfma(cget(sums + j), root.re, even[i]);
                odd[i] = cfma(cget(differences + j), root.im, odd[i]);
            }
        }
        PH_UNROLL
        for (int i = 0; i < 2; i++) {
            cvec low, high;
            cross_join(BY_ADDERS, even[i], odd[i], &high, &low);
            cset(rows + (k + i ? size - k - i : 0) * span, high);
            cset(rows + (k + i) * span, low);
        }
    }
}

static void quadratic_pass(const ph_fft_stage *stage, cvec *rows, const cvec *end)
{
    for (; rows < end; rows += stage->radix * stage->span)
        for (int64_t j = 0; j < stage->width; j++)
            quadratic_butterfly(stage, rows + j,
                                (const real *)stage->twiddles + 2 * j * (stage->radix - 1));
}

PH_INLINE void run_stage(const ph_fft_stage *stage, cvec *rows, int64_t count, forecast *soon)
{
    if (stage->roots) {
        quadratic_pass(stage, rows, rows + count);
    } else if (stage->span == 1) {
        const real *in = (const real *)rows;
        first_work work = {.first = in,
                           .in = in,
                           .step = stage->radix * ROW_REALS,
                           .stride = ROW_REALS,
                           .out = (real *)rows,
                           .to = (uint32_t)count / (uint32_t)stage->radix};
        passes[stage->radix].of_rows(&work, soon);
    } else {
        passes[stage->radix].later(stage, rows, rows + count, soon);
    }
}

/* Stages `first` to `last` of one transform of the last one's size. */
static void run_stages(const ph_fft_stage *first, const ph_fft_stage *last, cvec *rows,
                       forecast *early, forecast *late)
{
    int64_t size = last->radix * last->span;
    forecast nothing = {0, 0};
    if (size > CACHED_ROWS && first + 1 < last)
        for (cvec *part = rows; part < rows + size; part += last->span)
            run_stages(first, last - 1, part, early, &nothing);
    else
        for (; first < last; first++, early = &nothing)
            run_stage(first, rows, size, early);
    run_stage(last, rows, size, late);
}

void run_passes(const ph_fft_tile_plan *plan, cvec *tile, forecasts *soon)
{
    if (plan->stage_count)
        run_stages(plan->stages, plan->stages + plan->stage_count - 1, tile, &soon->early,
                   &soon->late);
}

#if LANES > 1 /* for real_passes.c */

void run_later_stage(const ph_fft_stage *stage, cvec *rows, const cvec *end)
{
    passes[stage->radix].later(stage, rows, end, &(forecast){0, 0});
}

#define DEFINE_BACKWARD_PASS(radix, a, b)                                                          \
    static void backward_pass_##radix(const ph_fft_stage *stage, cvec *rows, const cvec *end)      \
    {                                                                                              \
        later_pass(a, b, ROWS_THEN_TWIDDLES, stage, rows, end, (forecast){0, 0});                  \
    }
PH_FFT_RADICES(DEFINE_BACKWARD_PASS)

void run_stage_backwards(const ph_fft_stage *stage, cvec *rows, const cvec *end)
{
    static void (*const backward[])(const ph_fft_stage *, cvec *, const cvec *) = {
#define BACKWARD_PASS_OF(radix, a, b) [radix] = backward_pass_##radix,
        PH_FFT_RADICES(BACKWARD_PASS_OF)};
    backward[stage->radix](stage, rows, end);
}

#endif

PH_INLINE void read_source(const ph_fft_tile_plan *plan, const row_source *source, cvec *tile,
                           int64_t from, int64_t to)
{
    int64_t step = source->backwards ? -source->stride : source->stride;
    const real *in = source->backwards ? source->start - plan->length * step : source->start;
    first_work work = {source->start, in,           step, plan->first_butterflies * step,
                       plan->row_of,  (real *)tile, from, to};
    int64_t radix = plan->stages->radix;
    (source->has_pairs ? passes[radix].of_pairs : passes[radix].of_rows)(&work, &(forecast){0, 0});
}

void run_passes_from(const ph_fft_tile_plan *plan, const row_source *source, cvec *tile)
{
    const ph_fft_stage *first = plan->stages, *last = first + plan->stage_count - 1;
    forecast nothing = {0, 0};
    read_source(plan, source, tile, 0, plan->first_butterflies);
    if (first + 1 == last)
        run_stage(last, tile, plan->length, &nothing);
    else if (first < last)
        run_stages(first + 1, last, tile, &nothing, &nothing);
}

typedef struct long_work {
    const ph_fft_tile_plan *plan;
    const row_source *source;
    cvec *tile;
    const ph_fft_stage *stage;
    int64_t share; /* of each task: butterflies, or whole transforms of the stage's size */
} long_work;

static void read_task(void *context, size_t task, int thread)
{
    (void)thread;
    const long_work *work = context;
    int64_t from = (int64_t)task * work->share;
    read_source(work->plan, work->source, work->tile, from,
                ph_min(from + work->share, work->plan->first_butterflies));
}

static void blocks_task(void *context, size_t task, int thread)
{
    (void)thread;
    const long_work *work = context;
    int64_t size = work->stage->radix * work->stage->span,
            from = (int64_t)task * work->share * size;
    forecast nothing = {0, 0};
    for (int64_t at = from; at < ph_min(from + work->share * size, work->plan->length); at += size)
        run_stages(work->plan->stages + 1, work->stage, work->tile + at, &nothing, &nothing);
}

static void butterflies_task(void *context, size_t task, int thread)
{
    (void)thread;
    const long_work *work = context;
    ph_fft_stage part = *work->stage;
    int64_t parts = ph_ceil_div(part.span, work->share), from = (int64_t)task % parts * work->share;
    cvec *rows = work->tile + (int64_t)task / parts * part.radix * part.span + from;
    part.width = ph_min(work->share, part.span - from);
    part.twiddles = (const real *)part.twiddles + 2 * from * (part.radix - 1);
    run_stage(&part, rows, 1, &(forecast){0, 0});
}

/* The stages that fit the second-level cache go block by block, and the others one at a time. */
void spread_passes_from(const ph_fft_tile_plan *plan, const row_source *source, cvec *tile,
                        const ph_fft_call *call)
{
    const ph_fft_stage *stage = plan->stages, *end = stage + plan->stage_count;
    int64_t count = plan->first_butterflies;
    long_work work = {plan, source, tile, stage, TASK_ROWS / stage->radix};
    ph_fft_spread(call, (size_t)ph_ceil_div(count, work.share), read_task, &work);

    while (stage + 1 < end && stage[1].radix * stage[1].span <= 2 * TASK_ROWS)
        stage++;
    work.stage = stage;
    work.share = ph_ceil_div(TASK_ROWS, stage->radix * stage->span);
    if (stage > plan->stages)
        ph_fft_spread(call,
                      (size_t)ph_ceil_div(plan->length, work.share * stage->radix * stage->span),
                      blocks_task, &work);

    while (++stage < end) {
        work.stage = stage;
        work.share = ph_ceil_div(TASK_ROWS, stage->radix);
        count = plan->length / (stage->radix * stage->span) * ph_ceil_div(stage->span, work.share);
        ph_fft_spread(call, (size_t)count, butterflies_task, &work);
    }
}
