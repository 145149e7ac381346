/* The passes of a factored transform over a tile. */
#include "fft/butterfly.h"

/* Transforms up to this size take their passes one after another; larger ones go depth first. */
enum { CACHED_ROWS = 16 * 1024 / sizeof(cvec) };

typedef void pass_fn(const ph_fft_stage *stage, cvec *rows, const cvec *end, forecast *soon);

/* The first pass, for butterflies `from` up to `to`, of the `count` in a line. */
typedef struct line_reading {
    const real *line;
    const uint32_t *slots;
    int64_t count, from, to;
    bool backwards;
} line_reading;

PH_INLINE forecast first_pass(int a, int b, cvec *rows, const cvec *end, forecast soon)
{
    for (; rows < end; rows += a * b) {
        fetch_rows(&soon, a * b);
        butterfly(a, b, (butterfly_io){.mode = IN_PLACE, .rows = rows, .span = 1});
    }
    return soon;
}

PH_INLINE forecast later_pass(int a, int b, const ph_fft_stage *stage, cvec *rows, const cvec *end,
                              forecast soon)
{
    int64_t span = stage->span, width = stage->width;
    for (; rows < end; rows += a * b * span - width) {
        const real *twiddles = stage->twiddles;
        for (const cvec *stop = rows + width; rows < stop; rows++, twiddles += 2 * (a * b - 1)) {
            fetch_rows(&soon, a * b);
            butterfly(
                a, b,
                (butterfly_io){.mode = TWIDDLED, .rows = rows, .span = span, .twiddles = twiddles});
        }
    }
    return soon;
}

PH_INLINE forecast line_pass(int a, int b, line_reading from, cvec *tile, forecast soon)
{
    int64_t step = from.backwards ? -2 * LANES : 2 * LANES, stride = from.count * step;
    real *first = (real *)from.line, *origin = from.backwards ? first - a * b * stride : first;
    origin += from.from * step;
    first = from.from ? origin : first;
    for (int64_t j = from.from; j < from.to; j++) {
        fetch_rows(&soon, a * b);
        butterfly(a, b,
                  (butterfly_io){.mode = FROM_LINE,
                                 .rows = tile + from.slots[j],
                                 .span = 1,
                                 .line_first = first,
                                 .line_second = origin + stride,
                                 .line_stride = stride});
        first = origin += step;
    }
    return soon;
}

#define DEFINE_PASSES(radix, a, b)                                                                 \
    static void first_pass_##radix(const ph_fft_stage *stage, cvec *rows, const cvec *end,         \
                                   forecast *soon)                                                 \
    {                                                                                              \
        (void)stage;                                                                               \
        *soon = first_pass(a, b, rows, end, *soon);                                                \
    }                                                                                              \
    static void later_pass_##radix(const ph_fft_stage *stage, cvec *rows, const cvec *end,         \
                                   forecast *soon)                                                 \
    {                                                                                              \
        *soon = later_pass(a, b, stage, rows, end, *soon);                                         \
    }                                                                                              \
    static void line_pass_##radix(const line_reading *from, cvec *tile, forecast *soon)            \
    {                                                                                              \
        *soon = line_pass(a, b, *from, tile, *soon);                                               \
    }
PH_FFT_RADICES(DEFINE_PASSES)

static const struct {
    pass_fn *first, *later;
    void (*line)(const line_reading *from, cvec *tile, forecast *soon);
} passes[PH_FFT_MAX_RADIX + 1] = {
#define PASSES_OF(radix, a, b)                                                                     \
    [radix] = {first_pass_##radix, later_pass_##radix, line_pass_##radix},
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
            cross_add(even[i], odd[i], &high, &low);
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

PH_INLINE void run_stage(const ph_fft_stage *stage, cvec *rows, const cvec *end, forecast *soon)
{
    if (stage->roots)
        quadratic_pass(stage, rows, end);
    else if (stage->span == 1)
        passes[stage->radix].first(stage, rows, end, soon);
    else
        passes[stage->radix].later(stage, rows, end, soon);
}

/* Stages `first` to `last` of one transform of the last one's size. */
static void run_stages(const ph_fft_stage *first, const ph_fft_stage *last, cvec *rows,
                       forecast *early, forecast *late)
{
    int64_t size = last->radix * last->span;
    forecast nothing = {0, 0};
    if (size > CACHED_ROWS && first + 1 < last)
        for (int64_t i = 0; i < last->radix; i++)
            run_stages(first, last - 1, rows + i * last->span, early, &nothing);
    else
        for (; first < last; first++, early = &nothing)
            run_stage(first, rows, rows + size, early);
    run_stage(last, rows, rows + size, late);
}

void run_passes(const ph_fft_tile_plan *plan, cvec *tile, forecasts *soon)
{
    if (plan->stage_count)
        run_stages(plan->stages, plan->stages + plan->stage_count - 1, tile, &soon->early,
                   &soon->late);
}

void run_passes_from_line(const ph_fft_tile_plan *plan, const real *line, bool backwards,
                          cvec *tile, forecasts *soon)
{
    const ph_fft_stage *first = plan->stages, *last = first + plan->stage_count - 1;
    int64_t count = plan->first_butterflies;
    passes[first->radix].line(&(line_reading){line, plan->slots, count, 0, count, backwards}, tile,
                              &soon->early);
    if (first + 1 == last)
        run_stage(last, tile, tile + plan->length, &soon->late);
    else if (first < last)
        run_stages(first + 1, last, tile, &(forecast){0, 0}, &soon->late);
}

typedef struct long_work {
    const ph_fft_tile_plan *plan;
    line_reading reading;
    cvec *tile;
    const ph_fft_stage *stage;
    int64_t share; /* of each task: butterflies, or whole transforms of the stage's size */
} long_work;

static void read_task(void *context, size_t task, int thread)
{
    (void)thread;
    const long_work *work = context;
    line_reading reading = work->reading;
    reading.from = (int64_t)task * work->share;
    reading.to = ph_min(reading.from + work->share, reading.count);
    passes[work->stage->radix].line(&reading, work->tile, &(forecast){0, 0});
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
    run_stage(&part, rows, rows + 1, &(forecast){0, 0});
}

/* The stages that fit the second-level cache go block by block, and the others one at a time. */
void spread_passes_from_line(const ph_fft_tile_plan *plan, const real *line, bool backwards,
                             cvec *tile, const ph_fft_call *call)
{
    const ph_fft_stage *stage = plan->stages, *end = stage + plan->stage_count;
    int64_t count = plan->first_butterflies;
    long_work work = {
        plan, {line, plan->slots, count, 0, 0, backwards}, tile, stage, TASK_ROWS / stage->radix};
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
