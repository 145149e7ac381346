/* A job in lines. A side that is not a whole line of pairs goes through a staging buffer. */
#include "fft/kernels.h"

/* Reals or pairs, with their strides. */
typedef struct sequence {
    real *start;
    int64_t count, stride, part;
    bool is_complex;
} sequence;

typedef struct line_work {
    const ph_fft_problem *problem;
    const ph_fft_tables *tables;
    const real *window;
    real *staging;
    sequence in, out;
} line_work;

static bool is_dense(const sequence *s, int64_t count, bool is_complex)
{
    return s->count == count && s->is_complex == is_complex &&
           (is_complex ? s->stride == 2 && s->part == 1 : s->stride == 1);
}

/* to[i] = from[i] * window[i] * scale. The window may be NULL. */
static void copy_reals(real *to, int64_t to_stride, const real *from, int64_t from_stride,
                       int64_t count, const real *window, real scale)
{
    int64_t i = 0;
    if (to_stride == 1 && from_stride == 1)
        for (; i + LANES <= count; i += LANES)
            vstore(to + i, vload(from + i) * (window ? vload(window + i) * scale : vsplat(scale)));
    for (; i < count; i++)
        to[i * to_stride] = from[i * from_stride] * (window ? window[i] * scale : scale);
}

static void clear_reals(real *line, int64_t from, int64_t to)
{
    if (from < to)
        memset(line + from, 0, (size_t)(to - from) * sizeof(real));
}

static void stage_pairs(real *line, const sequence *from, int64_t length, const real *window)
{
    const real *re = from->start, *im = from->start + from->part;
    int64_t j = 0;
    bool interleaved = is_dense(from, from->count, true);
    for (; (interleaved || from->stride == 1) && j + LANES <= from->count; j += LANES) {
        cvec x;
        if (interleaved)
            vload_pairs(re + 2 * j, &x.re, &x.im);
        else
            x = (cvec){vload(re + j), from->is_complex ? vload(im + j) : vzero()};
        x = window ? cscale(x, vload(window + j)) : x;
        vstore_pairs(line + 2 * j, x.re, x.im);
    }
    for (; j < from->count; j++) {
        real weight = window ? window[j] : 1;
        line[2 * j] = re[j * from->stride] * weight;
        line[2 * j + 1] = from->is_complex ? im[j * from->stride] * weight : 0;
    }
    clear_reals(line, 2 * from->count, 2 * length);
}

static void unstage_pairs(const sequence *to, const real *line, const real *window, real scale)
{
    real *re = to->start, *im = to->start + to->part;
    int64_t k = 0;
    bool interleaved = is_dense(to, to->count, true);
    for (; (interleaved || to->stride == 1) && k + LANES <= to->count; k += LANES) {
        cvec x;
        vload_pairs(line + 2 * k, &x.re, &x.im);
        x = cscale(x, window ? vload(window + k) * scale : vsplat(scale));
        if (interleaved) {
            vstore_pairs(re + 2 * k, x.re, x.im);
        } else {
            vstore(re + k, x.re);
            vstore(im + k, x.im);
        }
    }
    for (; k < to->count; k++) {
        real weight = window ? window[k] * scale : scale;
        re[k * to->stride] = line[2 * k] * weight;
        im[k * to->stride] = line[2 * k + 1] * weight;
    }
}

#if LANES > 1
/* The same as untangle(), on LANES / 2 pairs as they lie, so that few shuffles are needed. */
PH_INLINE void untangle_pairs(vec *low, vec *high, vec tangle, vec gain)
{
#define MIRRORED(i) ((LANES - 1 - (i)) ^ 1)
#define SWAPPED(i) ((i) ^ 1)
#define REAL_PART(i) ((i) & ~1)
#define IMAGINARY_PART(i) ((i) | 1)
#define SIGN(i) ((i) % 2 ? -1 : 1)
    const vec conjugate = {EACH_LANE(SIGN)};
    vec mirror = VSHUFFLE(*high, *high, MIRRORED);
    vec even = vfma(mirror, conjugate, *low) * gain, odd = vfnma(mirror, conjugate, *low);
    vec crossed = VSHUFFLE(odd, odd, SWAPPED) * VSHUFFLE(tangle, tangle, IMAGINARY_PART);
    odd = vfnma(crossed, conjugate, odd * VSHUFFLE(tangle, tangle, REAL_PART));
    *low = vfma(odd, gain, even);
    mirror = vfnma(odd, gain, even) * conjugate;
    *high = VSHUFFLE(mirror, mirror, MIRRORED);
#undef MIRRORED
#undef SWAPPED
#undef REAL_PART
#undef IMAGINARY_PART
#undef SIGN
}
#endif

/* Bins 1 to half - 1. `out` may be `in`. */
static void untangle_line(real *out, const real *in, int64_t half, const real *tangles, real gain)
{
    int64_t k = 1;
#if LANES > 1
    /* The two blocks may share the middle bin, and no other. */
    for (; 2 * k + LANES - 2 <= half; k += LANES / 2) {
        int64_t mirror = 2 * (half - k + 1) - LANES;
        vec low = vload(in + 2 * k), high = vload(in + mirror);
        untangle_pairs(&low, &high, vload(tangles + 2 * k), vsplat(gain));
        vstore(out + 2 * k, low);
        vstore(out + mirror, high);
    }
#endif
    for (; 2 * k <= half; k++) {
        cvec low = csplat(in, k), high = csplat(in, half - k);
        untangle(&low, &high, csplat(tangles, k), vsplat(gain));
        out[2 * k] = low.re[0];
        out[2 * k + 1] = low.im[0];
        out[2 * (half - k)] = high.re[0];
        out[2 * (half - k) + 1] = high.im[0];
    }
}

static const real *read_packed_spectrum(const line_work *work)
{
    int64_t half = work->tables->line->length;
    real *line = work->staging, scale = (real)work->problem->scale;
    const real *bins = work->in.start;
    if (!is_dense(&work->in, half + 1, true)) {
        stage_pairs(line, &work->in, half + 1, NULL);
        bins = line;
    }
    real dc = bins[0], nyquist = bins[2 * half];
    line[0] = (dc + nyquist) * scale;
    line[1] = (dc - nyquist) * scale;
    untangle_line(line, bins, half, work->tables->tangles, scale);
    return line;
}

static const real *read_odd_spectrum(const line_work *work)
{
    int64_t length = work->problem->length;
    real *line = work->staging;
    stage_pairs(line, &work->in, length / 2 + 1, NULL);
    line[1] = 0;
    for (int64_t k = 1; 2 * k < length; k++) {
        line[2 * (length - k)] = line[2 * k];
        line[2 * (length - k) + 1] = -line[2 * k + 1];
    }
    return line;
}

/* The line to transform. */
static const real *read_input(const line_work *work)
{
    const ph_fft_problem *problem = work->problem;
    const real *window = problem->inverse ? NULL : work->window;
    bool packed = work->tables->recipe.packed;
    if (problem->is_real && problem->inverse)
        return packed ? read_packed_spectrum(work) : read_odd_spectrum(work);
    if (!window && is_dense(&work->in, problem->length, !packed))
        return work->in.start;
    if (packed) {
        copy_reals(work->staging, 1, work->in.start, work->in.stride, work->in.count, window, 1);
        clear_reals(work->staging, work->in.count, problem->length);
    } else {
        stage_pairs(work->staging, &work->in, problem->length, window);
    }
    return work->staging;
}

/* In place: the pairs become as many reals. */
static void measure_pairs(real *line, int64_t count, ph_fft_measure measure, real scale)
{
    int64_t k = 0;
    for (; k + LANES <= count; k += LANES) {
        cvec x;
        vload_pairs(line + 2 * k, &x.re, &x.im);
        vstore(line + k, measure_of(cscale(x, vsplat(scale)), measure));
    }
    for (; k < count; k++)
        line[k] = measure_of(cscale(csplat(line, k), vsplat(scale)), measure)[0];
}

static void apply_bank(const ph_fft_bank *bank, const real *bins, const sequence *to)
{
    const real *weights = bank->weights;
    for (int64_t b = 0; b < to->count; b++) {
        const real *bin = bins + bank->bands[b].first;
        int64_t width = bank->bands[b].count, j = 0;
        vec sum = vzero();
        for (; j + LANES <= width; j += LANES)
            sum = vfma(vload(bin + j), vload(weights + j), sum);
        size_t rest = (size_t)(width - j);
        sum = vfma(vload_first(bin + j, rest), vload_first(weights + j, rest), sum);
        to->start[b * to->stride] = vsum(sum);
        weights += width;
    }
}

/* Whether the output has room for the whole result, in the form that a line has. */
static bool takes_line(const line_work *work)
{
    const ph_fft_problem *problem = work->problem;
    if (!work->tables->recipe.packed)
        return is_dense(&work->out, problem->length, true);
    return problem->inverse ? is_dense(&work->out, problem->length, false)
                            : is_dense(&work->out, problem->length / 2 + 1, true);
}

static void untangle_result(const line_work *work, real *line)
{
    int64_t half = work->tables->line->length;
    real even = line[0], odd = line[1], scale = (real)work->problem->scale;
    untangle_line(line, line, half, work->tables->tangles, scale / 2);
    line[0] = (even + odd) * scale;
    line[2 * half] = (even - odd) * scale;
    line[2 * half + 1] = 0;
}

static void write_output(const line_work *work, real *line)
{
    const ph_fft_problem *problem = work->problem;
    const sequence *to = &work->out;
    const real *window = problem->inverse ? work->window : NULL;
    bool packed = work->tables->recipe.packed;
    real scale = packed ? 1 : (real)problem->scale;
    if (packed && !problem->inverse)
        untangle_result(work, line);
    if (problem->is_real && !(packed && problem->inverse))
        line[1] = 0;
    if (line == to->start && !window && scale == 1)
        return;

    if (packed && problem->inverse) {
        copy_reals(to->start, to->stride, line + problem->first, 1, to->count, window, 1);
        return;
    }
    line += 2 * problem->first;
    if (to->is_complex) {
        unstage_pairs(to, line, window, scale);
        return;
    }
    measure_pairs(line, problem->bank ? problem->bank->bins : to->count, problem->measure, scale);
    if (problem->bank)
        apply_bank(problem->bank, line, to);
    else
        copy_reals(to->start, to->stride, line, 1, to->count, window, 1);
}

static sequence sequence_of(const ph_fft_side *side, int64_t gap)
{
    return (sequence){NULL, side->count, side->stride, side->is_complex ? side->part + gap : 0,
                      side->is_complex};
}

void run_line_units(const ph_fft_job *job, const ph_fft_call *call, int64_t from, int64_t to,
                    ph_fft_room room)
{
    const ph_fft_problem *problem = &job->problem;
    line_work work = {problem,
                      job->tables,
                      call->window,
                      (real *)room.shared,
                      sequence_of(&problem->in, call->in_gap),
                      sequence_of(&problem->out, call->out_gap)};
    room.shared += ph_fft_staging_bytes(&job->tables->recipe);
    bool direct = takes_line(&work);
    for (int64_t unit = from, in, out; unit < to; unit++) {
        ph_fft_locate(problem, unit, &in, &out);
        work.in.start = (real *)call->in + in;
        work.out.start = (real *)call->out + out;
        real *result = direct ? work.out.start : work.staging;
        transform_any_line(job->tables->line, read_input(&work), result, &room);
        write_output(&work, result);
    }
}

const ph_fft_kernels PH_VARIANT(ph_fft_kernels_for) = {
    LANES,          VECTOR_REGISTERS, {EACH_LANE(ZIPPED_PAIR)},
    run_tile_units, run_line_units,   transform_any_line,
};
