/* Forward transforms of fixed sizes. Sizes and modes are constants wherever these are inlined, so
 * each use compiles to straight code. */
#ifndef PH_FFT_BUTTERFLY_H
#define PH_FFT_BUTTERFLY_H

#include "fft/kernels.h"

/* Instrumenting every copy would take minutes, and would check nothing more. */
#ifdef PH_ADDRESS_SANITIZER
#define BUTTERFLY static PH_NOINLINE __attribute__((unused))
#else
#define BUTTERFLY PH_INLINE
#endif

/* The cosine and sine of 2 pi k / order, for the k that the butterflies below need. */
PH_INLINE const double *unit_circle(int order, int k)
{
    static const double points[][9][2] = {
        [3] = {{1.0, 0.0}, {-0.5, 0.8660254037844386}},
        [5] = {{1.0, 0.0},
               {0.30901699437494745, 0.9510565162951535},
               {-0.8090169943749475, 0.5877852522924731}},
        [7] = {{1.0, 0.0},
               {0.6234898018587335, 0.7818314824680298},
               {-0.2225209339563144, 0.9749279121818236},
               {-0.9009688679024191, 0.4338837391175581}},
        [9] = {{1.0, 0.0},
               {0.766044443118978, 0.6427876096865394},
               {0.17364817766693036, 0.984807753012208},
               {-0.5, 0.8660254037844386},
               {-0.9396926207859084, 0.3420201433256687}},
        [11] = {{1.0, 0.0},
                {0.8412535328311812, 0.5406408174555976},
                {0.41541501300188644, 0.9096319953545183},
                {-0.14231483827328514, 0.9898214418809327},
                {-0.6548607339452851, 0.7557495743542583},
                {-0.9594929736144974, 0.28173255684142967}},
        [13] = {{1.0, 0.0},
                {0.8854560256532099, 0.46472317204376856},
                {0.5680647467311558, 0.8229838658936564},
                {0.12053668025532305, 0.992708874098054},
                {-0.3546048870425356, 0.9350162426854148},
                {-0.7485107481711011, 0.6631226582407952},
                {-0.970941817426052, 0.23931566428755777}},
        [16] = {{1.0, 0.0},
                {0.9238795325112867, 0.3826834323650898},
                {0.7071067811865476, 0.7071067811865476},
                {0.3826834323650898, 0.9238795325112867},
                {0.0, 1.0},
                {-0.3826834323650898, 0.9238795325112867},
                {-0.7071067811865476, 0.7071067811865476},
                {-0.9238795325112867, 0.3826834323650898},
                {-1.0, 0.0}},
    };
    return points[order][k];
}

PH_INLINE vec cosine(int order, int k)
{
    return vsplat((real)unit_circle(order, 2 * k > order ? order - k : k)[0]);
}

PH_INLINE vec sine(int order, int k)
{
    return vsplat(
        (real)(2 * k > order ? -unit_circle(order, order - k)[1] : unit_circle(order, k)[1]));
}

/* x[low] = a - i b and x[high] = a + i b */
PH_INLINE void cross_add(cvec a, cvec b, cvec *low, cvec *high)
{
    *low = (cvec){a.re + b.im, a.im - b.re};
    *high = (cvec){a.re - b.im, a.im + b.re};
}

PH_INLINE void dft2(cvec *x)
{
    cvec sum = cadd(x[0], x[1]);
    x[1] = csub(x[0], x[1]);
    x[0] = sum;
}

PH_INLINE void dft3(cvec *x)
{
    cvec sum = cadd(x[1], x[2]), difference = csub(x[1], x[2]);
    cvec middle = cfma(sum, cosine(3, 1), x[0]);
    vec s = sine(3, 1);
    x[0] = cadd(x[0], sum);
    x[1] = (cvec){vfma(difference.im, s, middle.re), vfnma(difference.re, s, middle.im)};
    x[2] = (cvec){vfnma(difference.im, s, middle.re), vfma(difference.re, s, middle.im)};
}

PH_INLINE void dft4(cvec *x)
{
    cvec a = cadd(x[0], x[2]), b = csub(x[0], x[2]), c = cadd(x[1], x[3]), d = csub(x[1], x[3]);
    x[0] = cadd(a, c);
    x[2] = csub(a, c);
    cross_add(b, d, &x[1], &x[3]);
}

PH_INLINE void dft_odd(int size, cvec *x)
{
    cvec first = x[0], sums[PH_FFT_MAX_FIXED_PRIME / 2], differences[PH_FFT_MAX_FIXED_PRIME / 2];
    PH_UNROLL
    for (int j = 0; j < size / 2; j++) {
        sums[j] = cadd(x[j + 1], x[size - 1 - j]);
        differences[j] = csub(x[j + 1], x[size - 1 - j]);
        x[0] = cadd(x[0], sums[j]);
    }
    PH_UNROLL
    for (int k = 1; k <= size / 2; k++) {
        cvec even = cfma(sums[0], cosine(size, k), first);
        cvec odd = cscale(differences[0], sine(size, k));
        PH_UNROLL
        for (int j = 1; j < size / 2; j++) {
            even = cfma(sums[j], cosine(size, (j + 1) * k % size), even);
            odd = cfma(differences[j], sine(size, (j + 1) * k % size), odd);
        }
        cross_add(even, odd, &x[k], &x[size - k]);
    }
}

BUTTERFLY void dft(int size, cvec *x)
{
    if (size == 2)
        dft2(x);
    else if (size == 3)
        dft3(x);
    else if (size == 4)
        dft4(x);
    else if (size > 4)
        dft_odd(size, x);
}

/* x times exp(-2 pi i k / order), for an order of 9 or a factor of 16. */
PH_INLINE cvec rotate(cvec x, int order, int k)
{
    int circle = order == 9 ? 9 : 16, at = k * circle / order;
    if (k == 0)
        return x;
    if (4 * k == order)
        return (cvec){x.im, -x.re};
    if (8 * k == order)
        return cscale((cvec){x.re + x.im, x.im - x.re}, cosine(16, 2));
    if (8 * k == 3 * order)
        return (cvec){(x.im - x.re) * cosine(16, 2), (x.re + x.im) * -cosine(16, 2)};
    return cmul(x, (cvec){cosine(circle, at), -sine(circle, at)});
}

typedef enum butterfly_mode {
    IN_PLACE,  /* rows to rows */
    TWIDDLED,  /* the same, times twiddles first */
    FROM_LINE, /* zipped pairs to rows */
    TO_LINE    /* rows to zipped pairs */
} butterfly_mode;

/* Where a butterfly finds its inputs and leaves its outputs. In the line, element 0 has a place of
 * its own, so that the others can run backwards. */
typedef struct butterfly_io {
    butterfly_mode mode;
    cvec *rows;
    int64_t span;
    const real *twiddles;
    real *line_first, *line_second;
    int64_t line_stride;
} butterfly_io;

PH_INLINE real *line_place(butterfly_io io, int i)
{
    return i ? io.line_second + (i - 1) * io.line_stride : io.line_first;
}

PH_INLINE cvec get_input(butterfly_io io, int i)
{
    cvec x;
    if (io.mode == FROM_LINE)
        vload_zipped(line_place(io, i), &x.re, &x.im);
    else
        x = cget(io.rows + i * io.span);
    return io.mode == TWIDDLED && i ? cmul(x, csplat(io.twiddles, i - 1)) : x;
}

PH_INLINE void put_output(butterfly_io io, int k, cvec x)
{
    if (io.mode == TO_LINE)
        vstore_zipped(line_place(io, k), x.re, x.im);
    else
        cset(io.rows + k * io.span, x);
}

/* The multiple of `factor` that is 1 modulo `modulus`, or 0 if they are not coprime. */
PH_INLINE int unit_multiple(int factor, int modulus)
{
    return factor % modulus == 1       ? factor
           : 2 * factor % modulus == 1 ? 2 * factor
           : 3 * factor % modulus == 1 ? 3 * factor
           : 4 * factor % modulus == 1 ? 4 * factor
                                       : 0;
}

/* A transform of size a * b. Each input is fetched and each output put away as close to its use as
 * can be, since registers are few. Coprime sizes need no rotations (Good and Thomas). */
BUTTERFLY void butterfly(int a, int b, butterfly_io io)
{
    int size = a * b, unit_a = b > 1 ? unit_multiple(b, a) : 0, unit_b = size + 1 - unit_a;
    cvec middle[PH_FFT_MAX_RADIX], x[PH_FFT_MAX_FIXED_PRIME];
    PH_UNROLL
    for (int j = 0; j < b; j++) {
        PH_UNROLL
        for (int i = 0; i < a; i++)
            x[i] = get_input(io, unit_a ? (i * b + j * a) % size : i * b + j);
        dft(a, x);
        PH_UNROLL
        for (int k = 0; k < a; k++)
            middle[k * b + j] = unit_a ? x[k] : rotate(x[k], size, j * k);
    }
    PH_UNROLL
    for (int k = 0; k < a; k++) {
        dft(b, middle + k * b);
        PH_UNROLL
        for (int j = 0; j < b; j++)
            put_output(io, unit_a ? (k * unit_a + j * unit_b) % size : k + j * a,
                       middle[k * b + j]);
    }
}

#endif
