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
    static const double points[][7][2] = {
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

/* The cosine of k / 16 of a turn. */
PH_INLINE vec cosine_16(int k)
{
    static const double quadrant[] = {1.0, 0.9238795325112867, 0.7071067811865476,
                                      0.3826834323650898, 0.0};
    k = k > 8 ? 16 - k : k;
    return vsplat((real)(k > 4 ? -quadrant[8 - k] : quadrant[k]));
}

/* How two numbers are added and subtracted. AMD's processors have as many units that multiply as
 * units that add, so where there is nothing to multiply, half of the sums go to the former.
 * Not just before stores, though, which compete with them for operands. */
typedef enum joining {
    BY_ADDERS,
    BY_ALL_UNITS, /* the same bits */
    BY_HALF_ROOT  /* the second number is still to be divided by the square root of 2 */
} joining;

PH_INLINE void join_reals(joining how, vec a, vec b, vec *sum, vec *difference)
{
#if !defined(PH_TARGET_AVX2) && !defined(PH_TARGET_AVX512)
    how = how == BY_ALL_UNITS ? BY_ADDERS : how;
#endif
    *sum = how == BY_HALF_ROOT ? (vec)vfma(b, cosine_16(2), a) : a + b;
    *difference =
        how == BY_ADDERS ? a - b : (vec)vfnma(b, cosine_16(how == BY_HALF_ROOT ? 2 : 0), a);
}

PH_INLINE void join(joining how, cvec a, cvec b, cvec *sum, cvec *difference)
{
    join_reals(how, a.re, b.re, &sum->re, &difference->re);
    join_reals(how, a.im, b.im, &sum->im, &difference->im);
}

/* *low = a - i b and *high = a + i b */
PH_INLINE void cross_join(joining how, cvec a, cvec b, cvec *low, cvec *high)
{
    join_reals(how, a.re, b.im, &low->re, &high->re);
    join_reals(how, a.im, b.re, &high->im, &low->im);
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

/* `even` joins x[2] to x[0], and `odd` joins the odd elements to the even ones. */
PH_INLINE void dft4(cvec *x, joining how, joining even, joining odd)
{
    cvec a, b, c, d;
    join(even, x[0], x[2], &a, &b);
    join(how, x[1], x[3], &c, &d);
    join(odd, a, c, &x[0], &x[2]);
    cross_join(odd, b, d, &x[1], &x[3]);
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
        cross_join(BY_ADDERS, even, odd, &x[k], &x[size - k]);
    }
}

PH_INLINE bool is_odd_eighth(int order, int k)
{
    return 8 * k % order == 0 && 8 * k / order % 2;
}

/* x times exp(-2 pi i k / order), for an order of 9 or a factor of 16. An odd eighth of a turn
 * leaves it too large, for BY_HALF_ROOT to make up. */
PH_INLINE cvec rotate(cvec x, int order, int k)
{
    if (k == 0)
        return x;
    if (order == 9)
        return cmul(x, (cvec){cosine(9, k), -sine(9, k)});
    if (4 * k == order)
        return (cvec){x.im, -x.re};
    if (8 * k == order)
        return (cvec){x.re + x.im, x.im - x.re};
    if (8 * k == 3 * order)
        return (cvec){x.im - x.re, -(x.re + x.im)};
    return cmul(x, (cvec){cosine_16(k * 16 / order), cosine_16(k * 16 / order + 4)});
}

/* A transform of 2, 3 or 4 elements, of which x[j] is first rotated by j k / order of a turn. */
BUTTERFLY void rotated_dft(int size, cvec *x, int order, int k)
{
    PH_UNROLL
    for (int j = 1; j < size; j++)
        x[j] = rotate(x[j], order, j * k);
    joining odd = is_odd_eighth(order, k) ? BY_HALF_ROOT : BY_ADDERS;
    if (size == 2)
        join(odd, x[0], x[1], &x[0], &x[1]);
    else if (size == 3)
        dft3(x);
    else if (size == 4)
        dft4(x, BY_ADDERS, is_odd_eighth(order, 2 * k) ? BY_HALF_ROOT : BY_ADDERS, odd);
}

PH_INLINE void dft8(cvec *x, joining how)
{
    cvec evens[] = {x[0], x[2], x[4], x[6]}, odds[] = {x[1], x[3], x[5], x[7]};
    dft4(evens, how, how, how);
    dft4(odds, how, how, how);
    PH_UNROLL
    for (int k = 0; k < 4; k++)
        join(k % 2 ? BY_HALF_ROOT : BY_ADDERS, evens[k], rotate(odds[k], 8, k), &x[k], &x[k + 4]);
}

BUTTERFLY void dft(int size, cvec *x, joining how)
{
    if (size == 2)
        join(how, x[0], x[1], &x[0], &x[1]);
    else if (size == 3)
        dft3(x);
    else if (size == 4)
        dft4(x, how, how, how);
    else if (size == 8)
        dft8(x, how);
    else if (size > 4)
        dft_odd(size, x);
}

typedef enum butterfly_kind { ROWS, TWIDDLED_ROWS, ROWS_THEN_TWIDDLES, PAIRS } butterfly_kind;

/* Where a butterfly finds its inputs and leaves its rows. Input 0 has a place of its own, so that
 * the others can run backwards: input i is at `in + i * in_stride`. Strides count reals. */
typedef struct butterfly_io {
    butterfly_kind kind;
    const real *first, *in;
    int64_t in_stride;
    real *out;
    int64_t out_stride;
    const real *twiddles;
} butterfly_io;

PH_INLINE cvec get_input(butterfly_io io, int i)
{
    const real *place = i ? io.in + i * io.in_stride : io.first;
    cvec x;
    if (io.kind == PAIRS)
        vload_pairs(place, &x.re, &x.im);
    else
        x = cload(place);
    return io.kind == TWIDDLED_ROWS && i ? cmul(x, csplat(io.twiddles, i - 1)) : x;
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
    joining how = io.kind == ROWS || io.kind == PAIRS ? BY_ALL_UNITS : BY_ADDERS;
    cvec middle[PH_FFT_MAX_RADIX], x[PH_FFT_MAX_FIXED_PRIME];
    PH_UNROLL
    for (int j = 0; j < b; j++) {
        PH_UNROLL
        for (int i = 0; i < a; i++)
            x[i] = get_input(io, unit_a ? (i * b + j * a) % size : i * b + j);
        dft(a, x, how);
        PH_UNROLL
        for (int k = 0; k < a; k++)
            middle[k * b + j] = x[k];
    }
    PH_UNROLL
    for (int k = 0; k < a; k++) {
        if (unit_a)
            dft(b, middle + k * b, BY_ADDERS);
        else
            rotated_dft(b, middle + k * b, size, k);
        PH_UNROLL
        for (int j = 0; j < b; j++) {
            int row = unit_a ? (k * unit_a + j * unit_b) % size : k + j * a;
            cvec y = middle[k * b + j];
            cstore(io.out + row * io.out_stride, io.kind == ROWS_THEN_TWIDDLES && row
                                                     ? cmul(y, csplat(io.twiddles, row - 1))
                                                     : y);
        }
    }
}

#endif
