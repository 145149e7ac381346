/* A discrete Fourier transform from its definition, in long double. */
#ifndef TESTS_FFT_REFERENCE_H
#define TESTS_FFT_REFERENCE_H

#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "tests/support/support.h"

typedef long double complex exact;

/* exp(-2 pi i j / n) for each j, or its conjugate. The caller frees it. */
static inline exact *exact_roots(int64_t n, bool inverse)
{
    exact *roots = malloc((size_t)n * sizeof *roots);
    assert_non_null(roots);
    long double step = (inverse ? 8 : -8) * atanl(1) / (long double)n;
    for (int64_t j = 0; j < n; j++) {
        /* Most are products of two others, since sines are slow where long double is software. */
        int64_t fine = j % 256;
        roots[j] = fine && fine < j ? roots[j - fine] * roots[fine]
                                    : cosl(step * (long double)j) + I * sinl(step * (long double)j);
    }
    return roots;
}

static inline exact exact_bin(const exact *x, const exact *roots, int64_t n, int64_t k)
{
    long double re = 0, im = 0;
    for (int64_t j = 0, at = 0; j < n; j++, at += at + k < n ? k : k - n) {
        re += creall(x[j]) * creall(roots[at]) - cimagl(x[j]) * cimagl(roots[at]);
        im += creall(x[j]) * cimagl(roots[at]) + cimagl(x[j]) * creall(roots[at]);
    }
    return re + I * im;
}

/* Completes bins 0 to n / 2 to the spectrum of a real signal. */
static inline void make_hermitian(exact *x, int64_t n)
{
    for (int64_t k = 0; 2 * k <= n; k++) {
        if (k == 0 || 2 * k == n)
            x[k] = creall(x[k]);
        else
            x[n - k] = conjl(x[k]);
    }
}

#endif
