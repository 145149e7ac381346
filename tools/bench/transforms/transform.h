/* The FFT libraries that time-fft compares, behind one interface. Any failure ends the program. */
#ifndef BENCH_TRANSFORM_H
#define BENCH_TRANSFORM_H

#include <phasor/fft.h>
#include <stdbool.h>

/* Dense, out of place, not scaled, and with the input preserved. */
typedef struct transform {
    phasor_fft_kind kind; /* PHASOR_FFT, PHASOR_RFFT or PHASOR_IRFFT */
    int length, batch;
    int height; /* above 1 for a complex transform in two dimensions */
    bool is_double;
    int threads; /* only Phasor is asked for more than one */
    void *in, *out;
} transform;

typedef struct library_options {
    const char *isa;    /* "avx2", or NULL for the widest */
    const char *wisdom; /* the start of the names of FFTW's files, or NULL */
    bool stock_mkl;
} library_options;

typedef struct library {
    const char *name;
    /* Returns the version. */
    const char *(*start)(const library_options *options);
    /* May overwrite both arrays. */
    void *(*plan)(const transform *t);
    void (*run)(void *plan, const transform *t);
    void (*release)(void *plan, const transform *t);
} library;

extern const library phasor_library, fftw_library, mkl_library;

const char *describe_phasor_plan(const void *plan);
_Noreturn void give_up(const char *who, const char *why);

/* Elements from one transform to the next. */
static inline int input_distance(const transform *t)
{
    return t->kind == PHASOR_IRFFT ? t->length / 2 + 1 : t->length * t->height;
}

static inline int output_distance(const transform *t)
{
    return t->kind == PHASOR_RFFT ? t->length / 2 + 1 : t->length * t->height;
}

#endif
