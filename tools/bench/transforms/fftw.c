#include <fftw3.h>
#include <stdio.h>

#include "transform.h"

static const library_options *settings;

/* FFTW has no switch for its instruction sets, so these take the place of its own probes. */
int fftw_have_simd_avx512(void);
int fftwf_have_simd_avx512(void);

int fftw_have_simd_avx512(void)
{
    return !settings->isa && __builtin_cpu_supports("avx512f");
}

int fftwf_have_simd_avx512(void)
{
    return fftw_have_simd_avx512();
}

static const char *start(const library_options *options)
{
    settings = options;
    return fftwf_version;
}

#define DEFINE_PLANNER(fftw)                                                                       \
    static void *plan_with_##fftw(const transform *t, const char *wisdom)                          \
    {                                                                                              \
        const unsigned flags = FFTW_MEASURE | FFTW_PRESERVE_INPUT;                                 \
        int rank = t->height > 1 ? 2 : 1, from = input_distance(t), to = output_distance(t);       \
        const int *n = (int[]){t->height, t->length} + 2 - rank;                                   \
        if (wisdom)                                                                                \
            fftw##_import_wisdom_from_filename(wisdom);                                            \
        void *made = t->kind == PHASOR_RFFT                                                        \
                         ? fftw##_plan_many_dft_r2c(rank, n, t->batch, t->in, NULL, 1, from,       \
                                                    t->out, NULL, 1, to, flags)                    \
                     : t->kind == PHASOR_IRFFT                                                     \
                         ? fftw##_plan_many_dft_c2r(rank, n, t->batch, t->in, NULL, 1, from,       \
                                                    t->out, NULL, 1, to, flags)                    \
                         : fftw##_plan_many_dft(rank, n, t->batch, t->in, NULL, 1, from, t->out,   \
                                                NULL, 1, to, FFTW_FORWARD, flags);                 \
        if (wisdom)                                                                                \
            fftw##_export_wisdom_to_filename(wisdom);                                              \
        return made;                                                                               \
    }
DEFINE_PLANNER(fftw)
DEFINE_PLANNER(fftwf)

static void *plan(const transform *t)
{
    char path[4096];
    const char *wisdom = settings->wisdom ? path : NULL;
    if (wisdom)
        snprintf(path, sizeof path, "%s-%s-%s", settings->wisdom, t->is_double ? "double" : "float",
                 settings->isa ? settings->isa : "widest");
    void *made = t->is_double ? plan_with_fftw(t, wisdom) : plan_with_fftwf(t, wisdom);
    if (!made)
        give_up("FFTW", "there is no plan");
    return made;
}

static void run(void *plan, const transform *t)
{
    if (t->is_double)
        fftw_execute(plan);
    else
        fftwf_execute(plan);
}

static void release(void *plan, const transform *t)
{
    if (t->is_double)
        fftw_destroy_plan(plan);
    else
        fftwf_destroy_plan(plan);
}

const library fftw_library = {"FFTW", start, plan, run, release};
