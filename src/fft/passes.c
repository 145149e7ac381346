/* The passes of a factored transform over a tile. */
#include "fft/butterfly.h"

/* Transforms up to this size take their passes one after another; larger ones go depth first. */
enum { CACHED_ROWS = 16 * 1024 / sizeof(cvec) };

typedef void pass_fn(const ph_fft_stage *stage, cvec *rows, const cvec *end);

/* The first pass, for butterflies 0 to count - 1 of a line. */
typedef struct line_reading {
    const real *line;
    const uint32_t *slots;
    int64_t count;
    bool backwards;
} line_reading;

PH_INLINE void first_pass(int a, int b, cvec *rows, const cvec *end)
{
    for (; rows < end; rows += a * b)
        butterfly(a, b, (butterfly_io){.mode = IN_PLACE, .rows = rows, .span = 1});
}

PH_INLINE void later_pass(int a, int b, const ph_fft_stage *stage, cvec *rows, const cvec *end)
{
    int64_t span = stage->span;
    for (; rows < end; rows += (a * b - 1) * span) {
        const real *twiddles = stage->twiddles;
        for (const cvec *stop = rows + span; rows < stop; rows++, twiddles += 2 * (a * b - 1))
            butterfly(
                a, b,
                (butterfly_io){.mode = TWIDDLED, .rows = rows, .span = span, .twiddles = twiddles});
    }
}

PH_INLINE void line_pass(int a, int b, line_reading from, cvec *tile)
{
    int64_t step = from.backwards ? -2 * LANES : 2 * LANES, stride = from.count * step;
    real *first = (real *)from.line, *origin = from.backwards ? first - a * b * stride : first;
    for (int64_t j = 0; j < from.count; j++) {
        butterfly(a, b,
                  (butterfly_io){.mode = FROM_LINE,
                                 .rows = tile + from.slots[j],
                                 .span = 1,
                                 .line_first = first,
                                 .line_second = origin + stride,
                                 .line_stride = stride});
        first = origin += step;
    }
}

#define DEFINE_PASSES(radix, a, b)                                                                 \
    static void first_pass_##radix(const ph_fft_stage *stage, cvec *rows, const cvec *end)         \
    {                                                                                              \
        (void)stage;                                                                               \
        first_pass(a, b, rows, end);                                                               \
    }                                                                                              \
    static void later_pass_##radix(const ph_fft_stage *stage, cvec *rows, const cvec *end)         \
    {                                                                                              \
        later_pass(a, b, stage, rows, end);                                                        \
    }                                                                                              \
    static void line_pass_##radix(const line_reading *from, cvec *tile)                            \
    {                                                                                              \
        line_pass(a, b, *from, tile);                                                              \
    }
PH_FFT_RADICES(DEFINE_PASSES)

static const struct {
    pass_fn *first, *later;
    void (*line)(const line_reading *from, cvec *tile);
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
        for (int64_t j = 0; j < stage->span; j++)
            quadratic_butterfly(stage, rows + j,
                                (const real *)stage->twiddles + 2 * j * (stage->radix - 1));
}

static void run_stage(const ph_fft_stage *stage, cvec *rows, const cvec *end)
{
    if (stage->roots)
        quadratic_pass(stage, rows, end);
    else if (stage->span == 1)
        passes[stage->radix].first(stage, rows, end);
    else
        passes[stage->radix].later(stage, rows, end);
}

/* Stages `first` to `last` of one transform of the last one's size. */
static void run_stages(const ph_fft_stage *first, const ph_fft_stage *last, cvec *rows)
{
    int64_t size = last->radix * last->span;
    if (size > CACHED_ROWS && first < last)
        for (int64_t i = 0; i < last->radix; i++)
            run_stages(first, last - 1, rows + i * last->span);
    else
        for (; first < last; first++)
            run_stage(first, rows, rows + size);
    run_stage(last, rows, rows + size);
}

void run_passes(const ph_fft_tile_plan *plan, cvec *tile)
{
    if (plan->stage_count)
        run_stages(plan->stages, plan->stages + plan->stage_count - 1, tile);
}

void run_passes_from_line(const ph_fft_tile_plan *plan, const real *line, bool backwards,
                          cvec *tile)
{
    int64_t radix = plan->stages->radix;
    passes[radix].line(&(line_reading){line, plan->slots, plan->length / radix, backwards}, tile);
    if (plan->stage_count > 1)
        run_stages(plan->stages + 1, plan->stages + plan->stage_count - 1, tile);
}
