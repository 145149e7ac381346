/* Rounding, exponentials and logarithms of vectors. docs/reference/accuracy.md gives their errors.
 *
 * Special values and denormals come out as libm's do, and no lane depends on another. The
 * polynomials are minimax fits, lowest power first. */
#ifndef PH_SIMD_MATH_H
#define PH_SIMD_MATH_H

#include <math.h>

#include "simd/vector.h"

#if defined(PH_TARGET_AVX2) || defined(PH_TARGET_NEON) || defined(__wasm_relaxed_simd__) ||        \
    (defined(PH_TARGET_AVX512) && !defined(PH_EMULATED_AVX512))
#define FMA_ROUNDS_ONCE 1
#else
#define FMA_ROUNDS_ONCE 0
#endif

#define FRACTION_BITS BY_PRECISION(23, 52)
#define EXPONENT_BIAS BY_PRECISION(127, 1023)
#define SMALLEST_NORMAL BY_PRECISION(0x1p-126F, 0x1p-1022)
/* A sum with this is rounded to an integer, which then stands in its lowest bits. */
#define ROUNDER BY_PRECISION(0x1.8p23F, 0x1.8p52)
/* The first part is short enough for its product with any exponent to be exact. */
#define LN2_HIGH BY_PRECISION(0x1.62e4p-1F, 0x1.62e42fefa4p-1)
#define LN2_LOW BY_PRECISION(0x1.7f7d1cp-20F, -0x1.8432a1b0e2634p-43)
/* Below this, exp rounds to zero. */
#define EXP_UNDERFLOW BY_PRECISION(-104.0F, -746.0)

#if defined(PH_TARGET_AVX512) && !defined(PH_EMULATED_AVX512)
#define ROUND_AS(x, mode)                                                                          \
    INTRINSIC(maskz_roundscale)((1U << LANES) - 1, x, (mode) | _MM_FROUND_NO_EXC)
#define EXP_BY_TABLE (PH_REAL_BITS == 32)
#elif defined(PH_TARGET_AVX2)
#define ROUND_AS(x, mode) INTRINSIC(round)(x, (mode) | _MM_FROUND_NO_EXC)
#endif

#define VPOLYNOMIAL(x, coefficients) vpolynomial(x, coefficients, (int)PH_COUNT(coefficients))

PH_INLINE vec vpolynomial(vec x, const real *coefficients, int count)
{
    vec sum = vsplat(coefficients[count - 1]);
    PH_UNROLL
    for (int i = count - 2; i >= 0; i--)
        sum = vfma(sum, x, vsplat(coefficients[i]));
    return sum;
}

/* `v`, negated where `sign` has its sign bit set. */
PH_INLINE vec vflip_sign(vec v, vec sign)
{
    return (vec)((ivec)v ^ ((ivec)sign & (ivec)vsplat((real)-0.0)));
}

PH_INLINE ivec vis_nan(vec v)
{
    const vec same = v;
    return (ivec)(v != same);
}

PH_INLINE vec vkeep(ivec mask, vec v)
{
    return (vec)(mask & (ivec)v);
}

/* Unlike vmin and vmax, these give NaN if either operand is. */
PH_INLINE vec vminimum(vec a, vec b)
{
    return (vec)((ivec)vmin(b, a) | vis_nan(b));
}

PH_INLINE vec vmaximum(vec a, vec b)
{
    return (vec)((ivec)vmax(b, a) | vis_nan(b));
}

/* To nearest even. */
PH_INLINE vec vround(vec x)
{
#ifdef ROUND_AS
    return ROUND_AS(x, _MM_FROUND_TO_NEAREST_INT);
#elif defined(PH_TARGET_SIMD128)
    return (vec)wasm_f32x4_nearest((v128_t)x);
#else
    const real whole = BY_PRECISION(0x1p23F, 0x1p52); /* no fractions from here on */
    vec size = vabs(x), shift = vkeep((ivec)(size < whole), vsplat(whole));
    return vflip_sign(size + shift - shift, x);
#endif
}

PH_INLINE vec vfloor(vec x)
{
#ifdef ROUND_AS
    return ROUND_AS(x, _MM_FROUND_TO_NEG_INF);
#elif defined(PH_TARGET_SIMD128)
    return (vec)wasm_f32x4_floor((v128_t)x);
#else
    vec nearest = vround(x);
    return nearest - vkeep((ivec)(nearest > x), vsplat(1));
#endif
}

PH_INLINE vec vceil(vec x)
{
    return -vfloor(-x);
}

/* exp(r) - 1, for |r| <= ln(2) / 2. */
PH_INLINE vec expm1_near_zero(vec r)
{
#if PH_REAL_BITS == 32
    /* In two halves side by side, since recurrent cells wait for the result. */
    static const real low[] = {0.5F, 0.16666545F}, high[] = {0.041666288F, 0.008366366F};
    vec square = r * r, upper = vfma(vsplat(0.0013946104F), square, VPOLYNOMIAL(r, high));
    return vfma(vfma(upper, square, VPOLYNOMIAL(r, low)), square, r);
#else
    static const real terms[] = {0.5,
                                 0.16666666666666677,
                                 0.0416666666666667,
                                 0.008333333333322162,
                                 0.0013888888888867557,
                                 0.0001984126988492124,
                                 2.4801587359564305e-05,
                                 2.755724531890595e-06,
                                 2.755724335881659e-07,
                                 2.510867885962797e-08,
                                 2.0924314588474445e-09};
    return vfma(VPOLYNOMIAL(r, terms), r * r, r);
#endif
}

/* Splits x into n ln(2) + r and returns r. The lowest bits of `exponent` are n + bias. */
PH_INLINE vec split_by_ln2(vec x, int bias, uvec *exponent)
{
    vec rounder = vsplat(ROUNDER + (real)bias);
    vec shifted = vfma(x, vsplat((real)M_LOG2E), rounder), n = shifted - rounder;
    *exponent = (uvec)shifted;
    return vfnma(n, vsplat(LN2_LOW), vfnma(n, vsplat(LN2_HIGH), x));
}

PH_INLINE vec power_of_two(uvec biased_exponent)
{
    return (vec)(biased_exponent << FRACTION_BITS);
}

#if EXP_BY_TABLE

/* For a finite x. A register holds the sixteenths of an octave, which leaves a short polynomial. */
PH_INLINE vec bounded_exp(vec x)
{
    const vec roots = {0x1p+0F,        0x1.0b5586p+0F, 0x1.172b84p+0F, 0x1.2387a6p+0F,
                       0x1.306fep+0F,  0x1.3dea64p+0F, 0x1.4bfdaep+0F, 0x1.5ab07ep+0F,
                       0x1.6a09e6p+0F, 0x1.7a1148p+0F, 0x1.8ace54p+0F, 0x1.9c4918p+0F,
                       0x1.ae89fap+0F, 0x1.c199bep+0F, 0x1.d5818ep+0F, 0x1.ea4afap+0F};
    static const real terms[] = {1, 0.50001623F, 0.16667029F};
    vec shifted = vfma(x, vsplat((real)M_LOG2E), vsplat(ROUNDER / 16));
    vec octaves = shifted - ROUNDER / 16, root = _mm512_permutexvar_ps((__m512i)shifted, roots);
    vec r = vfnma(octaves, vsplat(LN2_LOW), vfnma(octaves, vsplat(LN2_HIGH), x));
    return _mm512_scalef_ps(vfma(VPOLYNOMIAL(r, terms), root * r, root), octaves);
}

/* Cheaper than vexp, for x <= 0. */
PH_INLINE vec vexp_nonpositive(vec x)
{
    return bounded_exp(vmax(vsplat(EXP_UNDERFLOW), x));
}

#else

PH_INLINE vec bounded_exp(vec x)
{
    uvec exponent;
    vec r = split_by_ln2(x, 2 * EXPONENT_BIAS, &exponent);
    /* In two factors, since 2^n itself may be out of range. */
    vec half = power_of_two(exponent >> 1), rest = power_of_two(exponent - (exponent >> 1));
    return vfma(expm1_near_zero(r), half, half) * rest;
}

PH_INLINE vec vexp_nonpositive(vec x)
{
    uvec exponent;
    vec r = split_by_ln2(vmax(vsplat(EXP_UNDERFLOW), x), EXPONENT_BIAS + 64, &exponent);
    vec scale = power_of_two(exponent);
    return vfma(expm1_near_zero(r), scale, scale) * (real)0x1p-64;
}

#endif

PH_INLINE vec vexp(vec x)
{
    return bounded_exp(vmin(vsplat(BY_PRECISION(89, 710)), vmax(vsplat(EXP_UNDERFLOW), x)));
}

PH_INLINE vec vexpm1(vec x)
{
    uvec exponent;
    vec bounded = vmin(vsplat(BY_PRECISION(89, 710)), vmax(vsplat(-40), x));
    vec r = split_by_ln2(bounded, EXPONENT_BIAS - 1, &exponent), half = power_of_two(exponent);
    vec result = vfma(expm1_near_zero(r), half, half - (real)0.5) * 2;
    return vselect((ivec)(vabs(x) < (real)0x1p-60), x, result);
}

PH_INLINE vec vtanh(vec x)
{
    uvec exponent;
    vec r = split_by_ln2(vmin(vsplat(40), vabs(x + x)), EXPONENT_BIAS, &exponent);
    vec scale = power_of_two(exponent), grown = vfma(expm1_near_zero(r), scale, scale - 1);
    return vflip_sign(grown, x) / (grown + 2);
}

PH_INLINE vec vsigmoid(vec x)
{
    vec small = vexp_nonpositive(-vabs(x));
    return vselect((ivec)(x >= 0), vsplat(1), small) / (small + 1);
}

/* (2 atanh(s) - 2 s) / s, for |s| <= 3 - sqrt(8). */
PH_INLINE vec atanh_excess(vec s)
{
#if PH_REAL_BITS == 32
    static const real terms[] = {0.6666666F, 0.40000334F, 0.2853728F, 0.23582758F};
#else
    static const real terms[] = {0.6666666666666666,  0.40000000000006264, 0.2857142856908125,
                                 0.22222222647498924, 0.18181775609034098, 0.15387093238980448,
                                 0.13250061913933295, 0.13251842726429383};
#endif
    return VPOLYNOMIAL(s * s, terms) * (s * s);
}

/* exponent ln(2) + log(1 + f), for 1 + f between sqrt(1/2) and sqrt(2). */
PH_INLINE vec log_of_parts(vec exponent, vec f)
{
    vec s = f / (f + 2), near_one = vfnma(s, f - atanh_excess(s), f);
    return vfma(exponent, vsplat(LN2_HIGH), vfma(exponent, vsplat(LN2_LOW), near_one));
}

/* Splits a positive normal x into 2^exponent (1 + f) and returns f. */
PH_INLINE vec split_exponent(vec x, vec *exponent)
{
    const uvec lowest = (uvec)vsplat((real)M_SQRT1_2);
    uvec bits = (uvec)x + ((uvec)vsplat(1) - lowest);
    *exponent = (vec)(bits >> FRACTION_BITS | (uvec)vsplat(ROUNDER)) - (ROUNDER + EXPONENT_BIAS);
    return (vec)((bits & (((lane_uint)1 << FRACTION_BITS) - 1)) + lowest) - 1;
}

PH_INLINE ivec vis_positive_normal(vec x)
{
    return (ivec)(x >= SMALLEST_NORMAL) & (ivec)(x < (real)INFINITY);
}

PH_INLINE vec vlog(vec x)
{
    vec exponent;
    ivec unusual = ~vis_positive_normal(x);
    if (__builtin_expect(!vany(unusual), 1)) {
        vec f = split_exponent(x, &exponent);
        return log_of_parts(exponent, f);
    }
    vec f = split_exponent(vselect(unusual, x * (real)0x1p64, x), &exponent);
    vec result = log_of_parts(exponent - vkeep(unusual, vsplat(64)), f);
    result = vselect((ivec)(x < (real)INFINITY), result, x);
    result = vselect((ivec)(x == 0), vsplat((real)-INFINITY), result);
    return vselect((ivec)(x < 0), vsplat((real)NAN), result);
}

/* The logarithm of the rounded sum, and to first order what the rounding lost. */
PH_INLINE vec vlog1p(vec x)
{
    vec sum = x + 1, lost = vkeep(vis_positive_normal(sum), (x - (sum - 1)) / sum);
    return vselect((ivec)(sum == 1), x, vlog(sum) + lost);
}

/* log(1 + exp(x)) */
PH_INLINE vec vsoftplus(vec x)
{
    vec small = vexp_nonpositive(-vabs(x));
    ivec halved = (ivec)(small > (real)(M_SQRT2 - 1));
    vec f = vselect(halved, vfms(small, vsplat((real)0.5), vsplat((real)0.5)), small);
    return vmax(vzero(), x) + log_of_parts(vkeep(halved, vsplat(1)), f);
}

#endif
