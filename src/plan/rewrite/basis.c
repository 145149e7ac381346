#include "plan/rewrite/basis.h"

#include <float.h>
#include <math.h>

enum { LEAST_BINS = 6, MOST_PADDING = 16 };

/* Rows of the matrix with consecutive frequencies. */
typedef struct block {
    phasor_type type;
    const char *data;
    int64_t bins, taps, bin_stride, tap_stride;
} block;

typedef struct search {
    ph_planning *planning;
    const ph_array *matrix;
    const ph_basis *like;
    ph_hash id;
    ph_basis basis;
    double *window, *gains;
    double *waves[2]; /* a turn of cos and of -sin, in basis.length steps */
} search;

static double weight(const block *b, int64_t bin, int64_t tap)
{
    int64_t at = bin * b->bin_stride + tap * b->tap_stride;
    return b->type == PHASOR_FLOAT32 ? ((const float *)b->data)[at] : ((const double *)b->data)[at];
}

/* Down a column, each weight's neighbours add up to 2 cos(2 pi tap / length) times it. The
 * outermost rows are left out, since inverse bases halve them. Returns 0 if that does not hold. */
static int64_t length_from_column(const block *b, int64_t tap)
{
    double energy = 0, cross = 0, neighbours = 0;
    for (int64_t bin = 2; bin < b->bins - 2; bin++) {
        double middle = weight(b, bin, tap),
               around = weight(b, bin - 1, tap) + weight(b, bin + 1, tap);
        energy += middle * middle;
        cross += middle * around;
        neighbours += around * around;
    }
    double cosine = cross / (2 * energy);
    if (!(fabs(cosine) < 1 && neighbours - cross * cross / energy <= 1e-8 * energy))
        return 0;
    double length = round(2 * PH_PI * (double)tap / acos(cosine));
    return length >= (double)b->taps && length <= (double)(MOST_PADDING * b->taps) ? (int64_t)length
                                                                                   : 0;
}

static int64_t find_length(const block *b)
{
    static const double places[] = {0.43, 0.31,
                                    0.12}; /* a short window leaves some columns empty */
    int64_t length = 0;
    for (size_t i = 0; !length && i < PH_COUNT(places); i++)
        length = length_from_column(b, (int64_t)(places[i] * (double)b->taps));
    return length >= b->bins ? length : 0;
}

static void make_waves(search *s, int64_t length)
{
    s->basis.length = length;
    for (int part = 0; part < 2; part++)
        s->waves[part] = PH_NEW_ARRAY(s->planning->work, double, length);
    for (int64_t i = 0; i < length; i++) {
        double angle = 2 * PH_PI * (double)i / (double)length;
        s->waves[0][i] = cos(angle);
        s->waves[1][i] = -sin(angle);
    }
}

/* How far two neighbouring rows are from having these frequencies, whatever the window. */
static double misfit(const search *s, const block *b, const double *wave, int64_t first)
{
    enum { SAMPLES = 12 };
    int64_t length = s->basis.length, bin = b->bins / 2;
    double sum = 0, scale = DBL_MIN;
    for (int64_t i = 0; i < SAMPLES; i++) {
        int64_t tap = (b->taps / 3 + i + i * b->taps / (3 * SAMPLES)) % b->taps;
        double one = weight(b, bin, tap) * wave[(first + bin + 1) * tap % length];
        double other = weight(b, bin + 1, tap) * wave[(first + bin) * tap % length];
        sum += fabs(one - other);
        scale += fabs(weight(b, bin, tap)) + fabs(weight(b, bin + 1, tap));
    }
    return sum / scale;
}

static bool find_first(search *s, const block *b, bool is_imaginary)
{
    for (s->basis.first = 0; s->basis.first + b->bins <= s->basis.length; s->basis.first++)
        if (misfit(s, b, s->waves[is_imaginary], s->basis.first) < 1e-4)
            return true;
    return false;
}

static int64_t next_phase(int64_t phase, int64_t step, int64_t length)
{
    return phase + step < length ? phase + step : phase + step - length;
}

/* By least squares over some inner rows. */
static void fit_window(search *s, const block *b, const double *wave)
{
    int64_t length = s->basis.length, end = ph_min(b->bins - 1, 33);
    for (int64_t tap = 0; tap < b->taps; tap++) {
        double cross = 0, energy = 0;
        int64_t phase = (s->basis.first + 1) * tap % length;
        for (int64_t bin = 1; bin < end; bin++, phase = next_phase(phase, tap, length)) {
            cross += weight(b, bin, tap) * wave[phase];
            energy += wave[phase] * wave[phase];
        }
        s->window[tap] = energy > 1e-12 ? cross / energy : 0;
    }
}

static bool row_agrees(const search *s, const block *b, const double *wave, int64_t bin,
                       double gain, double tolerance)
{
    int64_t length = s->basis.length, step = s->basis.first + bin, phase = 0;
    bool agrees = true;
    for (int64_t tap = 0; tap < b->taps; tap++, phase = next_phase(phase, step, length))
        agrees &= fabs(weight(b, bin, tap) - gain * s->window[tap] * wave[phase]) <= tolerance;
    return agrees;
}

/* The weight, and the window and the wave behind it, may each have been rounded. */
static double rounding_of(const search *s, const block *b)
{
    double peak = 0;
    for (int64_t tap = 0; tap < b->taps; tap++)
        peak = fmax(peak, fabs(s->window[tap]));
    return 3 * peak * (b->type == PHASOR_FLOAT32 ? FLT_EPSILON : 64 * DBL_EPSILON);
}

static double least_squares_gain(const search *s, const block *b, const double *wave, int64_t bin)
{
    int64_t length = s->basis.length, step = s->basis.first + bin, phase = 0;
    double cross = 0, energy = DBL_MIN;
    for (int64_t tap = 0; tap < b->taps; tap++, phase = next_phase(phase, step, length)) {
        double plain = s->window[tap] * wave[phase];
        cross += weight(b, bin, tap) * plain;
        energy += plain * plain;
    }
    return cross / energy;
}

/* A row's gain is its neighbours' if it can be, so that most are alike. NaN if none fits. */
static double find_gain(const search *s, const block *b, const double *wave, int64_t bin,
                        double usual, double tolerance)
{
    static const double factors[] = {1, -1, 0.5, 2, 0};
    for (size_t i = 0; i < PH_COUNT(factors); i++)
        if (row_agrees(s, b, wave, bin, usual * factors[i], tolerance))
            return usual * factors[i];
    /* A large gain would magnify the transform's rounding. */
    double gain = least_squares_gain(s, b, wave, bin);
    return fabs(gain) <= 2 && row_agrees(s, b, wave, bin, gain, tolerance) ? gain : NAN;
}

/* Checks every weight. */
static bool fit_gains(const search *s, const block *b, const double *wave, double *gains)
{
    double tolerance = rounding_of(s, b);
    for (int64_t i = 0; i < b->bins; i++) {
        int64_t bin = (i + 1) % b->bins;
        gains[bin] = find_gain(s, b, wave, bin, i == 0 ? 1 : gains[1], tolerance);
        if (isnan(gains[bin]))
            return false;
    }
    return tolerance > 0 && isfinite(tolerance);
}

static block block_of(const search *s, int part)
{
    const ph_array *matrix = s->matrix;
    int64_t row = matrix->strides[0], bins = s->basis.bins;
    int64_t start = part * (s->basis.is_interleaved ? row : bins * row);
    const char *data = ph_constant_data(s->planning, matrix);
    return (block){matrix->type,
                   data + start * (int64_t)phasor_type_size(matrix->type),
                   bins,
                   s->basis.taps,
                   s->basis.is_interleaved ? 2 * row : row,
                   matrix->strides[1]};
}

static bool fit_parts(search *s)
{
    for (int part = 0; part < s->basis.parts; part++) {
        block b = block_of(s, part);
        if (!fit_gains(s, &b, s->waves[part ^ s->basis.is_imaginary], s->gains + part * b.bins))
            return false;
    }
    return true;
}

static bool try_arrangement(search *s, int parts, bool is_interleaved)
{
    int64_t rows = ph_array_dim(s->matrix, 0);
    s->basis = (ph_basis){.bins = rows / parts,
                          .taps = ph_array_dim(s->matrix, 1),
                          .parts = parts,
                          .is_interleaved = is_interleaved};
    if (rows % parts || s->basis.bins < LEAST_BINS)
        return false;
    block first = block_of(s, 0);
    int64_t length = find_length(&first);
    if (!length)
        return false;
    make_waves(s, length);
    for (int is_imaginary = 0; is_imaginary < 2; is_imaginary++) {
        s->basis.is_imaginary = is_imaginary;
        /* Cosines show all of the window; every sine is zero at the first tap. */
        bool by_sines = is_imaginary && parts == 1;
        block b = block_of(s, is_imaginary && parts == 2);
        if (!find_first(s, &b, by_sines))
            continue;
        fit_window(s, &b, s->waves[by_sines]);
        if (fit_parts(s))
            return true;
    }
    return false;
}

static bool try_partner(search *s)
{
    s->basis = *s->like;
    s->basis.is_imaginary = true;
    s->window = (double *)s->like->window;
    make_waves(s, s->like->length);
    return fit_parts(s);
}

static bool inverse_row_agrees(const search *s, const block *b, const double *wave, int64_t bin,
                               double gain, double tolerance)
{
    int64_t length = s->basis.length, phase = 0;
    double sums[2] = {0}, share = ph_parity_share(&s->basis);
    for (int64_t tap = 0; tap < b->taps; tap++, phase = next_phase(phase, bin, length))
        sums[tap % 2] += wave[phase];
    bool agrees = true;
    phase = 0;
    for (int64_t tap = 0; tap < b->taps; tap++, phase = next_phase(phase, bin, length))
        agrees &= fabs(weight(b, bin, tap) -
                       gain * s->window[tap] * (wave[phase] - share * sums[tap % 2])) <= tolerance;
    return agrees;
}

static bool try_pseudo_inverse(search *s)
{
    int64_t length = ph_array_dim(s->matrix, 0) - 2, taps = ph_array_dim(s->matrix, 1);
    s->basis = (ph_basis){.length = length,
                          .bins = length / 2 + 1,
                          .taps = taps,
                          .parts = 2,
                          .is_pseudo_inverse = true};
    if (length % 2 || taps % 2 || taps >= length || length > MOST_PADDING * taps)
        return false;
    /* The first row is the window, scaled, and so is the last of the cosines but for its signs. */
    block cosines = block_of(s, 0);
    double scale = (double)(length + taps) / (double)length;
    for (int64_t tap = 0; tap < taps; tap++)
        s->window[tap] = scale * weight(&cosines, 0, tap);
    double tolerance = rounding_of(s, &cosines);
    if (!(tolerance > 0 && isfinite(tolerance)) ||
        fabs(weight(&cosines, length / 2, 2) - weight(&cosines, 0, 2)) > tolerance)
        return false;

    make_waves(s, length);
    for (int part = 0; part < 2; part++) {
        block b = block_of(s, part);
        double sign = inverse_row_agrees(s, &b, s->waves[part], 1, 1, tolerance) ? 1 : -1;
        for (int64_t bin = 0; bin < b.bins; bin++) {
            if (!inverse_row_agrees(s, &b, s->waves[part], bin, sign, tolerance))
                return false;
            s->gains[part * b.bins + bin] = sign;
        }
    }
    return true;
}

static const void *look_for_basis(ph_region *memory, void *argument)
{
    search *s = argument;
    size_t rows = (size_t)ph_array_dim(s->matrix, 0), taps = (size_t)ph_array_dim(s->matrix, 1);
    s->window = PH_NEW_ARRAY(s->planning->work, double, taps);
    s->gains = PH_NEW_ARRAY(s->planning->work, double, rows);
    if (s->like ? !try_partner(s)
                : !try_arrangement(s, 2, false) && !try_arrangement(s, 2, true) &&
                      !try_arrangement(s, 1, false) && !try_pseudo_inverse(s))
        return NULL;
    s->basis.id = s->id;
    s->basis.window = ph_region_copy(memory, s->window, taps * sizeof(double));
    s->basis.gains = ph_region_copy(memory, s->gains, rows * sizeof(double));
    return ph_region_copy(memory, &s->basis, sizeof s->basis);
}

const ph_basis *ph_find_basis(ph_planning *planning, const ph_array *matrix, const ph_basis *like)
{
    if (like && (ph_array_dim(matrix, 0) != like->bins || ph_array_dim(matrix, 1) != like->taps))
        return NULL;
    ph_hash key = ph_hash_array(ph_hash_string(like ? like->id : (ph_hash){0}, "basis"), matrix);
    search s = {.planning = planning, .matrix = matrix, .like = like, .id = key};
    return ph_shared(planning, key, look_for_basis, &s);
}
