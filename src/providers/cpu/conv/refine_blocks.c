/* A transform spreads its rounding error evenly over a block, in proportion to the block's level
 * and the filter's greatest gain. So an estimate far above that error stands. */
#include <float.h>
#include <math.h>

#include "providers/cpu/conv/dot.h"
#include "providers/cpu/conv/refine.h"
#include "providers/cpu/conv/tiles.h"
#include "providers/cpu/stop.h"
#include "simd/math.h"

static const real largest = BY_PRECISION(FLT_MAX, DBL_MAX);
static const real epsilon = BY_PRECISION(FLT_EPSILON, DBL_EPSILON);

typedef struct block {
    const ph_refinement *r;
    const real *x;
    int64_t first, end; /* the samples that it reads, less any zeros at either end */
    const ph_stop *stop;
    int64_t work; /* since the last look at `stop` */
    bool is_stopped;
} block;

static bool is_silent_at(const block *b, int64_t sample)
{
    for (int64_t c = 0; c < b->r->channels; c++)
        if (b->x[c * b->r->x_channel + sample] != 0)
            return false;
    return true;
}

/* At least the RMS, without a square that could overflow or vanish. */
static real level_of(const real *x, int64_t count, int64_t length)
{
    vec sums[2] = {0}, peaks[2] = {0};
    int64_t i = 0;
    for (; i + 2L * LANES <= count; i += 2L * LANES) {
        PH_UNROLL
        for (int64_t k = 0; k < 2; k++) {
            vec size = vabs(vload(x + i + k * LANES));
            sums[k] += size;
            peaks[k] = vmax(size, peaks[k]);
        }
    }
    for (; i < count; i += LANES) {
        vec size = vabs(vload_first(x + i, (size_t)ph_min(count - i, LANES)));
        sums[0] += size;
        peaks[0] = vmax(size, peaks[0]);
    }
    vec peak = vmax(peaks[0], peaks[1]);
    real highest = 0;
    for (int lane = 0; lane < LANES; lane++)
        highest = peak[lane] > highest ? peak[lane] : highest;
    return (real)(sqrt(vsum(sums[0] + sums[1]) / (double)length) * sqrt((double)highest));
}

/* Of the loudest channel; NaN wins. */
static real loudest_level(const block *b)
{
    const ph_refinement *r = b->r;
    real loudest = 0;
    for (int64_t c = 0; c < r->channels; c++) {
        real level =
            level_of(b->x + c * r->x_channel + b->first, b->end - b->first, r->hop + r->taps - 1);
        loudest = level > loudest || level != level ? level : loudest;
    }
    return loudest;
}

static bool holds_integers(const block *b)
{
    for (int64_t c = 0; c < b->r->channels; c++)
        for (int64_t i = b->first; i < b->end; i += LANES) {
            vec v = vload_first(b->x + c * b->r->x_channel + i, (size_t)ph_min(b->end - i, LANES));
            if (vany((ivec)(v != vround(v))))
                return false;
        }
    return true;
}

static PH_NOINLINE real summed(block *b, const real *w, int64_t output)
{
    enum { WORK_BETWEEN_LOOKS = 1 << 22 };
    const ph_refinement *r = b->r;
    int64_t start = output * r->params.stride - r->params.before;
    int64_t from = ph_max(start, b->first), count = ph_min(start + r->taps, b->end) - from;
    if (count <= 0 || b->is_stopped)
        return 0;
    real sum = 0;
    for (int64_t c = 0; c < r->channels; c++)
        sum += dot(b->x + c * r->x_channel + from, w + c * r->w_channel + (from - start), count);
    b->work += r->channels * count;
    if (b->work > WORK_BETWEEN_LOOKS) {
        b->work = 0;
        b->is_stopped = ph_gives_up(b->stop);
    }
    return sum;
}

static void round_to(real quantum, const real *estimates, real *y, int64_t count)
{
    for (int64_t i = 0; i < count; i += LANES) {
        size_t some = (size_t)ph_min(count - i, LANES);
        vec steps = vround(vload_first(estimates + i, some) * (1 / quantum));
        vstore_first(y + i, steps * quantum + (real)0, some); /* the 0 turns -0 into 0 */
    }
}

PH_INLINE ivec stands(vec estimates, real limit)
{
    return (ivec)(vabs(estimates) >= limit) & (ivec)(vabs(estimates) <= largest);
}

/* Copies whole vectors up to the first few that have an estimate in doubt, and tells how far it
 * came. */
static int64_t copy_those_that_stand(real limit, const real *estimates, real *y, int64_t count)
{
    enum { AT_ONCE = 4 * LANES };
    int64_t done = 0;
    for (; done + AT_ONCE <= count; done += AT_ONCE) {
        vec least = vsplat(largest), all = vzero();
        PH_UNROLL
        for (int64_t i = done; i < done + AT_ONCE; i += LANES) {
            vec v = vload(estimates + i);
            vstore(y + i, v);
            least = vmin(vabs(v), least);
            all += v;
        }
        /* The sum is there to show what is not finite. */
        if (vany(~stands(least + all * 0, limit)))
            break;
    }
    return done;
}

static void sum_below(block *b, real limit, const real *w, const real *estimates, real *y,
                      int64_t first, int64_t end)
{
    for (int64_t t = first; t < end;) {
        t += copy_those_that_stand(limit, estimates + (t - first), y + t, end - t);
        for (int64_t last = ph_min(t + 4L * LANES, end); t < last; t += LANES) {
            int64_t count = ph_min(end - t, LANES);
            vec v = load_some(estimates + (t - first), count);
            ivec fails = ~stands(v, limit);
            store_some(y + t, v, count);
            for (int lane = vany(fails) ? 0 : LANES; lane < count; lane++)
                if (fails[lane])
                    y[t + lane] = summed(b, w, t + lane);
        }
    }
}

static void refine(const ph_refinement *r, void *const *operands, int64_t index,
                   const ph_stop *stop)
{
    /* Over gain times level, with a margin of four over the worst that was seen. */
    const real worst_error = 16 * epsilon;
    int64_t origin = index * r->hop, stride = r->params.stride;
    int64_t first = ph_ceil_div(origin, stride);
    int64_t end = ph_min(ph_ceil_div(origin + r->hop, stride), r->outputs);
    block b = {r, operands[PH_REFINE_X], .stop = stop};
    b.first = ph_clamp(origin - r->params.before, 0, r->samples);
    b.end = ph_clamp(origin - r->params.before + r->hop + r->taps - 1, 0, r->samples);
    while (b.first < b.end && is_silent_at(&b, b.first))
        b.first++;
    while (b.first < b.end && is_silent_at(&b, b.end - 1))
        b.end--;
    real level = loudest_level(&b);
    int is_whole = -1;
    for (int64_t m = 0; m < r->maps; m++) {
        const real *traits = (const real *)operands[PH_REFINE_TRAITS] + m * r->traits_map;
        const real *estimates = (const real *)operands[PH_REFINE_ESTIMATE] + m * r->estimate_map +
                                index * r->estimate_block;
        real *y = (real *)operands[PH_REFINE_Y] + m * r->outputs;
        for (int64_t t = first; stride > 1 && t < end; t++)
            y[t] = estimates[t * stride - origin];
        estimates = stride > 1 ? y + first : estimates;

        real scale = traits[PH_REFINE_GAIN] * level, quantum = traits[PH_REFINE_QUANTUM];
        real limit = scale * (traits[PH_REFINE_MARGIN] * epsilon);
        if (quantum > 0 && is_whole < 0)
            is_whole = holds_integers(&b);
        if (quantum > 0 && is_whole && scale * worst_error < quantum / 2) {
            round_to(quantum, estimates, y + first, end - first);
            continue;
        }
        if (quantum > 0 && is_whole && r->params.keeps_integers && limit < 2 * quantum / epsilon)
            limit = 2 * quantum / epsilon;
        sum_below(&b, limit, (const real *)operands[PH_REFINE_FILTERS] + m * r->w_map, estimates, y,
                  first, end);
    }
}

const ph_refine_kernels PH_VARIANT(ph_refine_kernels_for) = {refine};
