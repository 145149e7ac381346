#include "stream/stft.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "graph/type.h"

/* torch.istft's bound, below which a sample has no window over it. */
static const float least_weight = 1e-11F;

/* Four lanes, which every instruction set has. Compilers do not vectorise these loops at -O2. */
typedef float quad __attribute__((vector_size(16), aligned(4), may_alias));
enum { QUAD = 4 };

#define WINDOW_NAMES "hann, hamming, blackman, vorbis or boxcar, or one of them after sqrt-"

/* Periodic, as torch's are by default. NaN for an unknown name. */
static double window_at(const char *name, int64_t index, int64_t size)
{
    double angle = 2 * PH_PI * (double)index / (double)size;
    if (!strcmp(name, "hann"))
        return 0.5 - 0.5 * cos(angle);
    if (!strcmp(name, "hamming"))
        return 0.54 - 0.46 * cos(angle);
    if (!strcmp(name, "blackman"))
        return fmax(0.42 - 0.5 * cos(angle) + 0.08 * cos(2 * angle), 0);
    if (!strcmp(name, "vorbis"))
        return sin(PH_PI / 2 * pow(sin(PH_PI * ((double)index + 0.5) / (double)size), 2));
    /* Saved states, and the metadata of stored models, spell it "rect". */
    return !strcmp(name, "boxcar") || !strcmp(name, "rect") ? 1 : NAN;
}

static void *allocate(void *heap, size_t size)
{
    return ph_alloc(heap, size);
}

static void release(void *heap, void *memory, size_t size)
{
    (void)size;
    ph_free(heap, memory);
}

static void make_plans(ph_stft *stft, ph_region *region, const char *isa)
{
    int64_t bins = stft->size / 2 + 1;
    phasor_fft_spec spec = PHASOR_FFT_SPEC_INIT;
    spec.kind = PHASOR_RFFT;
    spec.rank = 1;
    spec.input_shape = spec.lengths = &stft->size;
    spec.isa = isa;
    spec.allocator = &(phasor_allocator){allocate, release, region->heap};
    ph_throw_if(region->trap, phasor_fft_plan_create(&spec, &stft->forward));
    spec.kind = PHASOR_IRFFT;
    spec.input_shape = &bins;
    ph_throw_if(region->trap, phasor_fft_plan_create(&spec, &stft->inverse));
    size_t forward = phasor_fft_workspace_size(stft->forward),
           inverse = phasor_fft_workspace_size(stft->inverse);
    stft->workspace_size = forward > inverse ? forward : inverse;
    stft->workspace = ph_region_alloc_data(region, stft->workspace_size);
}

void ph_stft_init(ph_stft *stft, ph_region *region, const char *isa, int64_t size, int64_t hop,
                  const char *window)
{
    bool is_root = !strncmp(window, "sqrt-", 5);
    const char *name = window + (is_root ? 5 : 0);
    if (isnan(window_at(name, 0, size)))
        ph_throwf(region->trap, PHASOR_INVALID_ARGUMENT,
                  "there is no window '%s'; use " WINDOW_NAMES, window);
    size_t padded = (size_t)size + QUAD;
    *stft = (ph_stft){size,
                      hop,
                      .window = PH_NEW_ARRAY(region, float, padded),
                      .history = PH_NEW_ARRAY(region, float, padded),
                      .samples = PH_NEW_ARRAY(region, float, padded),
                      .spectrum = PH_NEW_ARRAY(region, float, padded)};
    for (int64_t i = 0; i < size; i++) {
        double value = window_at(name, i, size);
        stft->window[i] = (float)(is_root ? sqrt(value) : value);
    }
    make_plans(stft, region, isa);
}

void ph_stft_release(ph_stft *stft)
{
    phasor_fft_plan_free(stft->forward);
    phasor_fft_plan_free(stft->inverse);
}

void ph_stft_check_inverse(const ph_stft *stft, ph_trap *trap, const char *window)
{
    for (int64_t phase = 0; phase < stft->hop; phase++) {
        float weight = 0;
        for (int64_t i = phase; i < stft->size; i += stft->hop)
            weight += stft->window[i] * stft->window[i];
        if (weight < least_weight)
            ph_throwf(trap, PHASOR_INVALID_ARGUMENT,
                      "%s windows of %" PRId64 " at a hop of %" PRId64
                      " leave gaps, so the STFT has no inverse; use a shorter hop",
                      window, stft->size, stft->hop);
    }
}

/* The first frame reflects samples 1 to size / 2. */
int64_t ph_stft_samples_for(const ph_stft *stft, int64_t frame)
{
    return ph_max(frame * stft->hop + stft->size - stft->size / 2, stft->size / 2 + 1);
}

int64_t ph_stft_frame_count(const ph_stft *stft, int64_t samples, bool has_ended)
{
    if (has_ended)
        return samples ? 1 + (samples - stft->size % 2) / stft->hop : 0;
    if (samples < ph_stft_samples_for(stft, 0))
        return 0;
    return 1 + (samples - (stft->size - stft->size / 2)) / stft->hop;
}

void ph_stft_remember(ph_stft *stft, const float *samples, int64_t first, int64_t count)
{
    int64_t place = first % stft->size, ahead = ph_min(count, stft->size - place);
    memcpy(stft->history + place, samples, (size_t)ahead * sizeof(float));
    memcpy(stft->history, samples + ahead, (size_t)(count - ahead) * sizeof(float));
}

/* A clip that is shorter than the padding is reflected again and again, as NumPy does. */
static int64_t reflect(int64_t index, int64_t length)
{
    int64_t period = ph_max(2 * (length - 1), 1), place = (index % period + period) % period;
    return place < length ? place : period - place;
}

static void cut_frame(ph_stft *stft, int64_t start, int64_t length)
{
    int64_t size = stft->size;
    if (start >= 0 && start + size <= length) {
        int64_t place = start % size;
        memcpy(stft->samples, stft->history + place, (size_t)(size - place) * sizeof(float));
        memcpy(stft->samples + size - place, stft->history, (size_t)place * sizeof(float));
        return;
    }
    for (int64_t i = 0; i < size; i++)
        stft->samples[i] = stft->history[reflect(start + i, length) % size];
}

/* Where value `index` of interleaved bins lies in the model's frame. */
static int64_t place_of(const ph_stft *stft, bool is_split, int64_t index)
{
    return is_split ? index % 2 * (stft->size / 2 + 1) + index / 2 : index;
}

/* The plans and the buffers were made for each other, so executing cannot fail. */
static void transform(ph_stft *stft, const phasor_fft_plan *plan, const void *from, void *to)
{
    phasor_status_free(phasor_fft_execute(plan, from, to, stft->workspace, stft->workspace_size));
}

void ph_stft_analyse(ph_stft *stft, int64_t frame, int64_t length, phasor_type type, bool is_split,
                     void *bins)
{
    cut_frame(stft, frame * stft->hop - stft->size / 2, length);
    for (int64_t i = 0; i < stft->size; i += QUAD)
        *(quad *)(stft->samples + i) *= *(const quad *)(stft->window + i);
    bool is_direct = type == PHASOR_FLOAT32 && !is_split;
    transform(stft, stft->forward, stft->samples, is_direct ? bins : stft->spectrum);
    for (int64_t i = 0; !is_direct && i < 2 * (stft->size / 2 + 1); i++)
        ph_store_double(type, bins, place_of(stft, is_split, i), stft->spectrum[i]);
}

void ph_istft_add(ph_stft *stft, ph_overlap *overlap, phasor_type type, bool is_split,
                  const void *bins)
{
    bool is_direct = type == PHASOR_FLOAT32 && !is_split;
    for (int64_t i = 0; !is_direct && i < 2 * (stft->size / 2 + 1); i++)
        stft->spectrum[i] = (float)ph_load_double(type, bins, place_of(stft, is_split, i));
    transform(stft, stft->inverse, is_direct ? bins : stft->spectrum, stft->samples);
    int64_t i = 0;
    for (; i + QUAD <= stft->size; i += QUAD) {
        quad window = *(const quad *)(stft->window + i);
        *(quad *)(overlap->sums + i) += window * *(const quad *)(stft->samples + i);
        *(quad *)(overlap->weights + i) += window * window;
    }
    for (; i < stft->size; i++) {
        overlap->sums[i] += stft->window[i] * stft->samples[i];
        overlap->weights[i] += stft->window[i] * stft->window[i];
    }
}

static void advance(float *values, int64_t size, int64_t hop)
{
    memmove(values, values + hop, (size_t)(size - hop) * sizeof(float));
    memset(values + size - hop, 0, (size_t)hop * sizeof(float));
}

const float *ph_istft_take(ph_stft *stft, ph_overlap *overlap)
{
    for (int64_t i = 0; i < stft->hop; i++)
        stft->samples[i] =
            overlap->weights[i] < least_weight ? 0 : overlap->sums[i] / overlap->weights[i];
    advance(overlap->sums, stft->size, stft->hop);
    advance(overlap->weights, stft->size, stft->hop);
    return stft->samples;
}
