/* A job in lines. A side that is not a whole line of pairs goes through a staging buffer. */
#include "fft/lines/across.h"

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
    const real *mask; /* contiguous, or NULL */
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

/* Bins 1 to half - 1, as untangle() does them, times `gain` if `scaled`. Bins 0 and `half` are
 * read, and spoiled. `out` may be `in`. */
PH_INLINE void untangle_line(real *out, const real *in, const ph_fft_tables *tables, bool scaled,
                             real gain)
{
    const real *tangles = tables->tangles, *cross_tangles = tables->cross_tangles;
    int64_t half = tables->line->length, at = 0; /* counts reals */
#if LANES > 1
#define SWAPPED(i) ((i) ^ 1)
#define SIGN(i) ((i) % 2 ? -1 : 1)
    /* On pairs as they lie, which takes the fewest shuffles. Two blocks may share the middle bin.
     */
    const vec conjugate = {EACH_LANE(SIGN)}, factor = conjugate * gain;
    for (int64_t mirror = 2 * half + 2 - LANES; at + LANES - 2 <= half;
         at += LANES, mirror -= LANES) {
        vec low = vload(in + at), high = vload(in + mirror);
        high = vmirror_pairs(high);
        vec difference = vfnma(high, conjugate, low);
        vec turned = vfma(VSHUFFLE(difference, difference, SWAPPED), vload(cross_tangles + at),
                          difference * vload(tangles + at));
        vec sum = vfma(high, conjugate, turned), rest = (low - turned) * factor;
        vstore(out + at, scaled ? sum * gain : sum);
        vstore(out + mirror, vmirror_pairs(rest));
    }
#undef SWAPPED
#undef SIGN
#endif
    (void)scaled;
    for (; at <= half; at += 2) {
        int64_t mirror = 2 * half - at;
        real re = in[at] - in[mirror], im = in[at + 1] + in[mirror + 1];
        real turned_re = re * tangles[at] + im * cross_tangles[at];
        real turned_im = im * tangles[at] + re * cross_tangles[at + 1];
        real results[] = {turned_re + in[mirror], turned_im - in[mirror + 1], in[at] - turned_re,
                          turned_im - in[at + 1]};
        out[at] = results[0] * gain;
        out[at + 1] = results[1] * gain;
        out[mirror] = results[2] * gain;
        out[mirror + 1] = results[3] * gain;
    }
}

static const real *read_packed_spectrum(const line_work *work)
{
    int64_t half = work->tables->line->length;
    real *line = work->staging, scale = (real)work->problem->scale;
    const real *bins = work->in.start;
    if (work->mask || !is_dense(&work->in, half + 1, true)) {
        stage_pairs(line, &work->in, half + 1, work->mask);
        bins = line;
    }
    if (!work->tables->tangles)
        return bins;
    real dc = bins[0], nyquist = bins[2 * half];
    untangle_line(line, bins, work->tables, true, 2 * scale);
    line[0] = (dc + nyquist) * scale;
    line[1] = (dc - nyquist) * scale;
    return line;
}

static const real *read_odd_spectrum(const line_work *work)
{
    int64_t length = work->problem->length;
    real *line = work->staging;
    stage_pairs(line, &work->in, length / 2 + 1, work->mask);
    line[1] = 0;
    for (int64_t k = 1; 2 * k < length; k++) {
        line[2 * (length - k)] = line[2 * k];
        line[2 * (length - k) + 1] = -line[2 * k + 1];
    }
    return line;
}

/* Whether the input is the line to transform, as it lies. */
static bool is_line(const line_work *work)
{
    const ph_fft_problem *problem = work->problem;
    return !(problem->inverse ? problem->is_real : work->window != NULL) &&
           is_dense(&work->in, problem->length, !work->tables->recipe.packed);
}

static const real *read_input(const line_work *work)
{
    const ph_fft_problem *problem = work->problem;
    const real *window = problem->inverse ? NULL : work->window;
    bool packed = work->tables->recipe.packed;
    if (problem->is_real && problem->inverse)
        return packed ? read_packed_spectrum(work) : read_odd_spectrum(work);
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

static void apply_bank(const ph_fft_problem *problem, const real *bins, const sequence *to)
{
    const ph_fft_bank *bank = problem->bank;
    const real *weights = bank->weights;
    for (int64_t first = 0; first < to->count; first += LANES) {
        const int64_t count = ph_min(to->count - first, LANES);
        vec sums = vsplat(1);
        for (int64_t b = 0; b < count; b++) {
            const real *bin = bins + bank->bands[first + b].first;
            int64_t width = bank->bands[first + b].count, j = 0;
            vec sum = vzero();
            for (; j + LANES <= width; j += LANES)
                sum = vfma(vload(bin + j), vload(weights + j), sum);
            size_t rest = (size_t)(width - j);
            sum = vfma(vload_first(bin + j, rest), vload_first(weights + j, rest), sum);
            sums = vselect((ivec)(vlane_index() == (lane_int)b), vsplat(vsum(sum)), sums);
            weights += width;
        }
        if (problem->logarithm.factor != 0)
            take_logarithms(&sums, 1, &problem->logarithm);
        for (int64_t b = 0; b < count; b++)
            to->start[(first + b) * to->stride] = sums[b];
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

static void untangle_result(const line_work *work, real *bins, const real *line)
{
    int64_t half = work->tables->line->length;
    real even = line[0], odd = line[1];
    untangle_line(bins, line, work->tables, false, 1);
    bins[0] = even + odd;
    bins[1] = 0;
    bins[2 * half] = even - odd;
    bins[2 * half + 1] = 0;
}

static void write_output(const line_work *work, real *line)
{
    const ph_fft_problem *problem = work->problem;
    const sequence *to = &work->out;
    const real *window = problem->inverse ? work->window : NULL;
    bool packed = work->tables->recipe.packed;
    real scale = packed && problem->inverse ? 1 : (real)problem->scale;
    if (problem->is_real && !packed)
        line[1] = 0;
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
        apply_bank(problem, line, to);
    else
        copy_reals(to->start, to->stride, line, 1, to->count, window, 1);
}

static sequence sequence_of(const ph_fft_side *side, int64_t gap)
{
    return (sequence){NULL, side->count, side->stride, side->is_complex ? side->part + gap : 0,
                      side->is_complex};
}

PH_INLINE ph_fft_room room_of(const ph_fft_job *job, const ph_fft_call *call, void *scratch)
{
    char *shared = (char *)scratch + ph_fft_staging_bytes(&job->tables->recipe);
    return (ph_fft_room){.shared = shared,
                         .threads = shared + job->tables->line->shared_bytes,
                         .thread_bytes = job->thread_bytes,
                         .call = job->splits_lines ? call : NULL};
}

static void run_direct_units(const ph_fft_job *job, const ph_fft_call *call, int64_t from,
                             int64_t to, void *scratch)
{
    const ph_fft_line_plan *plan = job->tables->line;
    int64_t in_step = job->problem.in.batch_strides[0],
            out_step = job->problem.out.batch_strides[0];
    if (plan->method == PH_METHOD_SHORT_CROSS) {
        transform_short_lines(plan, (const real *)call->in + from * in_step, in_step,
                              (real *)call->out + from * out_step, out_step, to - from);
        return;
    }
    ph_fft_room room = room_of(job, call, scratch);
    for (int64_t unit = from; unit < to; unit++) {
        const real *in = (const real *)call->in + unit * in_step;
        real *out = (real *)call->out + unit * out_step;
        bool fetches = job->fetches_ahead && unit + 1 < to;
        room.next_input = fetches ? in + in_step : NULL;
        room.next_output = fetches ? out + out_step : NULL;
        if (plan->method == PH_METHOD_REAL_CROSS)
            transform_real_cross(plan, in, out, &room);
        else
            transform_any_line(plan, in, out, &room);
    }
}

static void run_line_units(const ph_fft_job *job, const ph_fft_call *call, int64_t from, int64_t to,
                           void *scratch)
{
    const ph_fft_problem *problem = &job->problem;
    line_work work = {problem,
                      job->tables,
                      call->window,
                      scratch,
                      sequence_of(&problem->in, call->in_gap),
                      sequence_of(&problem->out, call->out_gap),
                      NULL};
    ph_fft_room room = room_of(job, call, scratch);
    bool packed = job->tables->recipe.packed, untangles = job->tables->tangles && !problem->inverse;
    bool from_input = is_line(&work), to_output = takes_line(&work);
    bool finished = to_output && !(problem->inverse && work.window) &&
                    (problem->scale == 1 || (packed && problem->inverse)) &&
                    packed == problem->is_real;
    /* Rows of length / 2 + 1 bins are seldom aligned, so a short one is written only once. */
    bool staged = untangles && problem->length * sizeof(real) <= 8192;
    for (int64_t unit = from, in, out; unit < to; unit++) {
        ph_fft_locate(problem, unit, &in, &out);
        work.in.start = (real *)call->in + in;
        work.out.start = (real *)call->out + out;
        if (problem->is_masked)
            work.mask = (const real *)call->mask + unit * problem->mask_batch_stride;
        if (job->fetches_ahead && unit + 1 < job->units) {
            ph_fft_locate(problem, unit + 1, &in, &out);
            room.next_input = (const real *)call->in + in;
            room.next_output = to_output ? (real *)call->out + out : NULL;
        }
        real *result = to_output ? work.out.start : work.staging,
             *line = staged ? work.staging : result;
        transform_any_line(job->tables->line, from_input ? work.in.start : read_input(&work), line,
                           &room);
        if (untangles)
            untangle_result(&work, result, line);
        if (!finished)
            write_output(&work, result);
    }
}

const ph_fft_kernels PH_VARIANT(ph_fft_kernels_for) = {
    LANES,          GROUP_LANES,    BLOCK_ROWS,       HAS_LARGE_REAL_RADICES,
    run_tile_units, run_line_units, run_direct_units, transform_any_line,
};
