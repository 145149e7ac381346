/* A job in tiles: from loading a tile to storing it, all while it is in the cache. */
#include "fft/kernels.h"

/* The bins that one transpose moves. */
enum { BLOCK = COLUMNS / 2 };

typedef struct tile_work {
    const ph_fft_problem *problem;
    const ph_fft_tables *tables;
    const real *window;
    cvec *tile;
    lane_set in, out, mask;
} tile_work;

static void clear_rows(const tile_work *work, int64_t from, int64_t to)
{
    const uint32_t *row_of = work->tables->tile->row_of;
    for (int64_t j = from; j < to; j++)
        cset(work->tile + row_of[j], (cvec){vzero(), vzero()});
}

/* Fills the rows of the first `length` elements. */
static void load_elements(const tile_work *work, int64_t length, const real *window)
{
    const uint32_t *row_of = work->tables->tile->row_of;
    int64_t count = work->problem->in.count;
    cvec *tile = work->tile;
    if (!work->problem->in.is_complex) {
        clear_rows(work, 0, length);
        load_reals(&tile->re, row_of, false, &work->in, count, window);
        return;
    }
    load_complex(tile, row_of, &work->in, count);
    for (int64_t j = 0; window && j < count; j++)
        cset(tile + row_of[j], cscale(cget(tile + row_of[j]), vsplat(window[j])));
    clear_rows(work, count, length);
}

/* A mask that has to be gathered or transposed goes through a second tile. */
static void load_spectrum(const tile_work *work, int64_t bins)
{
    load_elements(work, bins, NULL);
    if (!work->problem->is_masked)
        return;
    const uint32_t *row_of = work->tables->tile->row_of;
    const int64_t count = work->problem->in.count;
    cvec *tile = work->tile, *gains = tile + work->tables->tile->rows;
    if (work->mask.spacing == 1 && work->mask.count == LANES) {
        const real *gain = work->mask.starts[0];
        for (int64_t k = 0, stride = work->mask.stride; k < count; k++)
            cset(tile + row_of[k], cscale(cget(tile + row_of[k]), vload(gain + k * stride)));
        return;
    }
    load_reals(&gains->re, row_of, false, &work->mask, count, NULL);
    for (int64_t k = 0; k < count; k++)
        cset(tile + row_of[k], cscale(cget(tile + row_of[k]), gains[row_of[k]].re));
}

static bool is_whole_spectrum(const ph_fft_side *side, const lane_set *lanes, int64_t half)
{
    return side->is_complex && side->count == half + 1 && lanes->stride == 2 && lanes->part == 1 &&
           half >= 2 * BLOCK;
}

/* The blocks from the two ends may overlap in the middle. */
static void load_and_tangle(const tile_work *work, int64_t half)
{
    const uint32_t *row_of = work->tables->tile->row_of;
    const void *tangles = work->tables->tangles;
    const lane_set from = work->in;
    cvec *tile = work->tile;
    for (int64_t k = 0; 2 * k <= half; k += BLOCK) {
        vec lows[COLUMNS], highs[COLUMNS];
        vload_columns(from.starts, 2 * k, lows);
        vload_columns(from.starts, 2 * (half - k - BLOCK + 1), highs);
        PH_UNROLL
        for (int i = 0; i < BLOCK; i++) {
            cvec low = {lows[2 * i], lows[2 * i + 1]};
            cvec high = {highs[COLUMNS - 2 - 2 * i], highs[COLUMNS - 1 - 2 * i]};
            untangle(&low, &high, csplat(tangles, k + i));
            cset(tile + row_of[k + i], low);
            cset(tile + row_of[half - k - i], high);
        }
    }
    tile[row_of[0]].re = gather_lanes(&from, 0);
    tile[row_of[half]].re = gather_lanes(&from, 2 * half);
}

/* Of the first and the last bin, which are real. */
PH_INLINE void tangle_ends(cvec *tile, const uint32_t *row_of, int64_t half)
{
    vec dc = tile[row_of[0]].re, nyquist = tile[row_of[half]].re;
    cset(tile + row_of[0], cscale((cvec){dc + nyquist, dc - nyquist}, vsplat((real)0.5)));
}

/* Bins 0 to `half`, each in its row, become half the spectrum of the packed signal. */
PH_INLINE void tangle_rows(cvec *tile, const uint32_t *row_of, const void *tangles, int64_t half)
{
    tangle_ends(tile, row_of, half);
    for (int64_t k = 1; 2 * k <= half; k++) {
        cvec *lows = tile + row_of[k], *highs = tile + row_of[half - k];
        cvec low = cget(lows), high = cget(highs);
        untangle(&low, &high, csplat(tangles, k));
        cset(lows, low);
        cset(highs, high);
    }
}

static void load_packed_spectrum(const tile_work *work)
{
    const uint32_t *row_of = work->tables->tile->row_of;
    int64_t half = work->tables->tile->length;
    cvec *tile = work->tile;
    if (!work->problem->is_masked && is_whole_spectrum(&work->problem->in, &work->in, half)) {
        load_and_tangle(work, half);
        tangle_ends(tile, row_of, half);
    } else {
        load_spectrum(work, half + 1);
        tangle_rows(tile, row_of, work->tables->tangles, half);
    }
}

static void load_odd_spectrum(const tile_work *work)
{
    const uint32_t *row_of = work->tables->tile->row_of;
    int64_t length = work->problem->length;
    cvec *tile = work->tile;
    load_spectrum(work, length / 2 + 1);
    tile[row_of[0]].im = vzero();
    for (int64_t k = 1; 2 * k < length; k++)
        cset(tile + row_of[length - k], (cvec){tile[row_of[k]].re, -tile[row_of[k]].im});
}

static void load_input(const tile_work *work)
{
    const ph_fft_problem *problem = work->problem;
    const ph_fft_tile_plan *plan = work->tables->tile;
    bool packed = work->tables->recipe.packed;
    if (packed && problem->inverse) {
        load_packed_spectrum(work);
    } else if (packed) {
        clear_rows(work, problem->in.count / 2, plan->length);
        load_reals(&work->tile->re, plan->row_of, true, &work->in, problem->in.count, work->window);
    } else if (problem->is_real && problem->inverse) {
        load_odd_spectrum(work);
    } else {
        load_elements(work, plan->length, problem->inverse ? NULL : work->window);
    }
}

static void untangle_and_store(const tile_work *work, int64_t half)
{
    const void *tangles = work->tables->tangles;
    const lane_set to = work->out;
    cvec *tile = work->tile;
    cset(tile + half, cget(tile));
    for (int64_t k = 0; 2 * k <= half; k += BLOCK) {
        vec lows[COLUMNS], highs[COLUMNS];
        PH_UNROLL
        for (int i = 0; i < BLOCK; i++) {
            cvec low = cget(tile + k + i), high = cget(tile + half - k - i);
            untangle(&low, &high, csplat(tangles, k + i));
            lows[2 * i] = low.re;
            lows[2 * i + 1] = low.im;
            highs[COLUMNS - 2 - 2 * i] = high.re;
            highs[COLUMNS - 1 - 2 * i] = high.im;
        }
        vstore_columns(to.starts, 2 * k, lows);
        vstore_columns(to.starts, 2 * (half - k - BLOCK + 1), highs);
    }
    PH_UNROLL
    for (int lane = 0; lane < LANES; lane++)
        to.starts[lane][1] = to.starts[lane][2 * half + 1] = 0;
}

/* Leaves each bin in its row, or only its measure in the row's real part. */
PH_INLINE void untangle_rows(const tile_work *work, bool whole, ph_fft_measure measure)
{
    int64_t half = work->tables->tile->length;
    const void *tangles = work->tables->tangles;
    cvec *tile = work->tile;
    cvec dc = {tile->re + tile->im, vzero()};
    cvec nyquist = {tile->re - tile->im, vzero()};
    cset(tile, (cvec){measure_of(dc, measure), vzero()});
    cset(tile + half, (cvec){measure_of(nyquist, measure), vzero()});
    for (int64_t k = 1; 2 * k <= half; k++) {
        cvec low = cget(tile + k), high = cget(tile + half - k);
        untangle(&low, &high, csplat(tangles, k));
        tile[k].re = measure_of(low, measure);
        tile[half - k].re = measure_of(high, measure);
        if (whole) {
            tile[k].im = low.im;
            tile[half - k].im = high.im;
        }
    }
}

static void apply_bank(const ph_fft_bank *bank, const cvec *bins, vec *sums, int64_t count)
{
    const real *weights = bank->weights;
    for (int64_t b = 0; b < count; b++) {
        const cvec *bin = bins + bank->bands[b].first;
        int64_t width = bank->bands[b].count, j = width % 2;
        vec even = j ? bin->re * weights[0] : vzero(), odd = vzero();
        for (; j < width; j += 2) {
            even = vfma(bin[j].re, vsplat(weights[j]), even);
            odd = vfma(bin[j + 1].re, vsplat(weights[j + 1]), odd);
        }
        sums[b] = even + odd;
        weights += width;
    }
}

/* The real parts of the rows, through the bank if there is one. */
static void store_measures(const tile_work *work, const real *window)
{
    const ph_fft_problem *problem = work->problem;
    const cvec *rows = work->tile + problem->first;
    if (!problem->bank) {
        store_reals(&rows->re, 2, &work->out, problem->out.count, window, 1);
        return;
    }
    vec *sums = (vec *)(work->tile + work->tables->tile->rows);
    apply_bank(problem->bank, rows, sums, problem->out.count);
    if (problem->logarithm.factor != 0)
        take_logarithms(sums, problem->out.count, &problem->logarithm);
    store_reals(sums, 1, &work->out, problem->out.count, NULL, 1);
}

static void scale_rows(cvec *rows, int64_t count, real scale)
{
    for (int64_t k = 0; k < count; k++)
        cset(rows + k, cscale(cget(rows + k), vsplat(scale)));
}

static void store_packed_spectrum(const tile_work *work)
{
    const ph_fft_problem *problem = work->problem;
    int64_t half = work->tables->tile->length;
    if (problem->scale != 1)
        scale_rows(work->tile, half, (real)problem->scale);
    if (is_whole_spectrum(&problem->out, &work->out, half)) {
        untangle_and_store(work, half);
    } else if (problem->out.is_complex) {
        untangle_rows(work, true, PH_MEASURE_REAL_PART);
        store_complex(work->tile + problem->first, &work->out, problem->out.count, 1);
    } else {
        if (problem->measure == PH_MEASURE_POWER)
            untangle_rows(work, false, PH_MEASURE_POWER);
        else
            untangle_rows(work, false, problem->measure);
        store_measures(work, NULL);
    }
}

static void store_elements(const tile_work *work)
{
    const ph_fft_problem *problem = work->problem;
    const real *window = problem->inverse ? work->window : NULL;
    real scale = (real)problem->scale;
    cvec *rows = work->tile + problem->first;
    int64_t count = problem->bank ? problem->bank->bins : problem->out.count;
    if (problem->is_real)
        work->tile->im = vzero();
    if (problem->out.is_complex) {
        for (int64_t k = 0; window && k < count; k++)
            cset(rows + k, cscale(cget(rows + k), vsplat(window[k])));
        store_complex(rows, &work->out, count, scale);
        return;
    }
    for (int64_t k = 0; k < count; k++)
        rows[k].re = measure_of(cscale(cget(rows + k), vsplat(scale)), problem->measure);
    store_measures(work, window);
}

static void store_output(const tile_work *work)
{
    const ph_fft_problem *problem = work->problem;
    if (!work->tables->recipe.packed)
        store_elements(work);
    else if (problem->inverse)
        store_reals((const vec *)work->tile + problem->first, 1, &work->out, problem->out.count,
                    work->window, (real)(2 * problem->scale));
    else
        store_packed_spectrum(work);
}

static void locate_tile(tile_work *work, const ph_fft_job *job, const ph_fft_call *call,
                        int64_t unit)
{
    const ph_fft_problem *problem = work->problem;
    int last = problem->batch_rank - 1;
    int64_t along = unit * LANES, index = along, in, out;
    if (job->units > job->units_per_run) {
        along = unit % job->units_per_run * LANES;
        index = unit / job->units_per_run * job->run_length + along;
    }
    int count = (int)ph_min(LANES, job->run_length - along);
    ph_fft_locate(problem, index, &in, &out);
    if (!last || index % problem->batch[last] + count <= problem->batch[last]) {
        space_lanes(&work->in, (const real *)call->in + in, problem->in.batch_strides[last], count);
        space_lanes(&work->out, (real *)call->out + out, problem->out.batch_strides[last], count);
        return;
    }
    work->in.count = work->out.count = count;
    work->in.spacing = work->out.spacing = 0;
    for (int lane = 0; lane < LANES; lane++) {
        ph_fft_locate(problem, index + ph_min(lane, count - 1), &in, &out);
        work->in.starts[lane] = (real *)call->in + in;
        work->out.starts[lane] = (real *)call->out + out;
    }
}

/* The memory of this tile or of a later one, if that is one stretch or a piece for each row. */
static forecast forecast_of(const tile_work *work, const lane_set *lanes, int64_t count,
                            int64_t tiles_ahead)
{
    const ph_fft_tile_plan *plan = work->tables->tile;
    int64_t rows = plan->inner ? plan->inner->length : plan->length;
    int64_t tile_bytes = lanes->spacing * (int64_t)sizeof(vec);
    uintptr_t start = (uintptr_t)lanes->starts[0] + (uintptr_t)(tiles_ahead * tile_bytes);
    /* Neighbours in lanes: each row is a piece of its own. */
    if (lanes->spacing > 0 && lanes->spacing <= 2 && count + 1 >= rows)
        return (forecast){start, lanes->stride * (int64_t)sizeof(real)};
    if (lanes->spacing <= 2 || lanes->stride > 2 || tile_bytes > 2 * rows * (int64_t)sizeof(cvec))
        return (forecast){0, 0};
    /* Of frames that overlap, the start is in the cache already. */
    int64_t shared = ph_max(count * lanes->stride - lanes->spacing, 0) * (int64_t)sizeof(real);
    return (forecast){start + (uintptr_t)shared, tile_bytes / rows};
}

void run_tile_units(const ph_fft_job *job, const ph_fft_call *call, int64_t from, int64_t to,
                    void *scratch)
{
    const ph_fft_problem *problem = &job->problem;
    tile_work work; /* clearing all of it would take as long as a short transform */
    work.problem = problem;
    work.tables = job->tables;
    work.window = call->window;
    work.tile = scratch;
    work.in.stride = problem->in.stride;
    work.in.part = problem->in.part + call->in_gap;
    work.mask.stride = problem->mask_stride;
    work.out.stride = problem->out.stride;
    work.out.part = problem->out.part + call->out_gap;
    for (int64_t unit = from; unit < to; unit++) {
        locate_tile(&work, job, call, unit);
        if (problem->is_masked)
            space_lanes(&work.mask,
                        (const real *)call->mask + unit * LANES * problem->mask_batch_stride,
                        problem->mask_batch_stride, work.in.count);
        load_input(&work);
        forecasts soon = {0};
        if (job->fetches_ahead)
            soon = (forecasts){forecast_of(&work, &work.out, problem->out.count, 0),
                               forecast_of(&work, &work.in, problem->in.count, 1)};
        transform_tile(job->tables->tile, work.tile, &soon);
        store_output(&work);
    }
}
