/* Trigonometric and hyperbolic functions, erf, pow and remainders of vectors, on the same terms as
 * math.h. */
#ifndef PH_SIMD_SPECIAL_H
#define PH_SIMD_SPECIAL_H

#include "base/angles.h"
#include "simd/math.h"

#define LIBM(name) BY_PRECISION(name##f, name)

/* Pi in parts, and how far they reduce an angle accurately. Where vfma rounds twice, the parts are
 * short enough for exact products. */
#if PH_REAL_BITS == 64
#define PI_PARTS 0x1.921fb548p+1, -0x1.de973dc8p-30, -0x1.9d9cceb8p-61, -0x1.1fc8f8cbb5bf7p-92
#define LARGEST_ANGLE 0x1p23
#elif FMA_ROUNDS_ONCE
#define PI_PARTS 0x1.921fb6p+1F, -0x1.777a5cp-24F, -0x1.ee59dap-49F
#define LARGEST_ANGLE 0x1p18F
#else
#define PI_PARTS 0x1.92p+1F, 0x1.fb4p-11F, 0x1.444p-23F, 0x1.68cp-38F, 0x1.1a6264p-53F
#define LARGEST_ANGLE 0x1p13F
#endif

/* sin(x + turn * pi), for x >= 0 and a turn of 0 or 1/2. */
PH_INLINE vec turned_sine(vec x, real turn)
{
    static const real pi_parts[] = {PI_PARTS};
#if PH_REAL_BITS == 32
    static const real terms[] = {-0.16666658F, 0.008333046F, -0.00019808012F, 2.602104e-06F};
#else
    static const real terms[] = {-0.16666666666666666,    0.008333333333333168,
                                 -0.00019841269841199555, 2.755731920945557e-06,
                                 -2.5052106716767336e-08, 1.6058931771433916e-10,
                                 -7.642782920371299e-13,  2.718959631230589e-15};
#endif
    vec shifted = vfma(x, vsplat((real)M_1_PI), vsplat(turn)) + ROUNDER;
    vec multiple = shifted - ROUNDER - turn;
    PH_UNROLL
    for (size_t i = 0; i < PH_COUNT(pi_parts); i++)
        x = vfnma(multiple, vsplat(pi_parts[i]), x);
    vec sine = vfma(VPOLYNOMIAL(x * x, terms) * (x * x), x, x);
    return (vec)((uvec)sine ^ (uvec)shifted << (PH_REAL_BITS - 1));
}

/* libm takes the lanes beyond `largest`. */
PH_INLINE vec redo_large(vec result, vec x, real largest, real (*function)(real))
{
    ivec large = (ivec)(vabs(x) > largest);
    if (__builtin_expect(vany(large), 0))
        for (int i = 0; i < LANES; i++)
            if (large[i])
                result[i] = function(x[i]);
    return result;
}

PH_INLINE vec vsin(vec x)
{
    return redo_large(vflip_sign(turned_sine(vabs(x), 0), x), x, LARGEST_ANGLE, LIBM(ph_sin));
}

PH_INLINE vec vcos(vec x)
{
    return redo_large(turned_sine(vabs(x), (real)0.5), x, LARGEST_ANGLE, LIBM(ph_cos));
}

PH_INLINE vec each_lane(real (*function)(real), vec a)
{
    for (int i = 0; i < LANES; i++)
        a[i] = function(a[i]);
    return a;
}

#if PH_REAL_BITS == 32

PH_INLINE vec vtan(vec x)
{
    static const real pi_parts[] = {PI_PARTS};
    static const real terms[] = {0.33333355F,  0.13332458F,   0.05408361F, 0.021158049F,
                                 0.011161612F, -0.000327875F, 0.004584033F};
    vec r = vabs(x), shifted = vfma(r, vsplat((real)M_2_PI), vsplat(ROUNDER));
    PH_UNROLL
    for (size_t i = 0; i < PH_COUNT(pi_parts); i++)
        r = vfnma(shifted - ROUNDER, vsplat(pi_parts[i] / 2), r);
    vec tangent = vfma(VPOLYNOMIAL(r * r, terms) * (r * r), r, r);
    tangent = vselect((ivec)(((ivec)shifted & 1) != 0), -1 / tangent, tangent);
    return redo_large(vflip_sign(tangent, x), x, LARGEST_ANGLE / 64, ph_tanf);
}

/* asin(|x|) up to 1/2, and beyond that half of acos(|x|). */
PH_INLINE vec small_arc(vec x, ivec is_far)
{
    static const real terms[] = {0.16666754F, 0.074952416F, 0.0454771F, 0.024147589F, 0.04221859F};
    vec square = vselect(is_far, (1 - vabs(x)) * 0.5F, x * x);
    vec sine = vselect(is_far, vsqrt(square), vabs(x));
    return vfma(VPOLYNOMIAL(square, terms) * square, sine, sine);
}

PH_INLINE vec vasin(vec x)
{
    ivec is_far = (ivec)(vabs(x) > 0.5F);
    vec arc = small_arc(x, is_far);
    return vflip_sign(vselect(is_far, (real)M_PI_2 - (arc + arc), arc), x);
}

PH_INLINE vec vacos(vec x)
{
    ivec is_far = (ivec)(vabs(x) > 0.5F);
    vec arc = vflip_sign(small_arc(x, is_far), x);
    vec far = arc + arc + vkeep((ivec)(x < 0), vsplat((real)M_PI));
    return vselect(is_far, vabs(far), (real)M_PI_2 - arc);
}

#else
#define vtan(x) each_lane(ph_tan, x)
#define vasin(x) each_lane(asin, x)
#define vacos(x) each_lane(acos, x)
#endif

PH_INLINE vec vsinh(vec x)
{
    vec grown = vexpm1(vabs(x)), half = vflip_sign(vsplat((real)0.5), x);
    return redo_large((grown + grown / (grown + 1)) * half, x, 80, LIBM(sinh));
}

PH_INLINE vec vcosh(vec x)
{
    vec grown = vexp(vabs(x));
    return redo_large(grown * (real)0.5 + (real)0.5 / grown, x, 80, LIBM(cosh));
}

PH_INLINE vec vasinh(vec x)
{
    vec sum = vabs(x) + x * x / (1 + vsqrt(vfma(x, x, vsplat(1))));
    return redo_large(vflip_sign(vlog1p(sum), x), x, (real)0x1p60, LIBM(asinh));
}

PH_INLINE vec vacosh(vec x)
{
    vec above = x - 1, sum = above + vsqrt(vfma(above, above, above + above));
    vec result = vselect((ivec)(x < 1), vsplat((real)NAN), vlog1p(sum));
    return redo_large(result, x, (real)0x1p60, LIBM(acosh));
}

PH_INLINE vec vatanh(vec x)
{
    vec size = vabs(x), twice = size + size;
    vec result = vlog1p(twice + twice * size / (1 - size)) * (real)0.5;
    return redo_large(vflip_sign(result, x), x, 1, LIBM(atanh));
}

PH_INLINE vec vatan(vec x)
{
#if PH_REAL_BITS == 32
    static const real terms[] = {-0.33333153F, 0.19993773F,  -0.1421106F,   0.1066602F,
                                 -0.07552245F, 0.043212194F, -0.016368119F, 0.002920737F};
#else
    static const real terms[] = {
        -0.3333333333333307,     0.1999999999995149,     -0.14285714282576634,
        0.11111111007066628,     -0.0909090700363478,    0.0769227984603982,
        -0.06666404107158211,    0.05880528080442388,    -0.05253519621770437,
        0.04722325501149407,     -0.04219186760797167,   0.036642055311700075,
        -0.029904066740742613,   0.021985086537170552,   -0.013900760691214518,
        0.007196633192974801,    -0.0028849798444828094, 0.0008313417767861197,
        -0.00015216484163140591, 1.3225443093737407e-05};
#endif
    vec size = vabs(x), t = vmin(1 / size, size);
    vec angle = vfma(VPOLYNOMIAL(t * t, terms) * (t * t), t, t);
    return vflip_sign(vselect((ivec)(size > 1), (real)M_PI_2 - angle, angle), x);
}

#if PH_REAL_BITS == 32

/* As -expm1(log(erfc(x))), which one polynomial serves from 0 until erf rounds to 1. */
PH_INLINE vec verf(vec x)
{
    static const real terms[] = {-0.12837917F,   -0.6366194F,     -0.10277783F,
                                 0.01915307F,    0.00016038779F,  -0.0016670198F,
                                 0.00063283293F, -0.00011764023F, 9.256154e-06F};
    uvec exponent;
    vec size = vmin(vsplat(4), vabs(x));
    vec r = split_by_ln2(vfms(VPOLYNOMIAL(size, terms), size, size), EXPONENT_BIAS, &exponent);
    vec scale = power_of_two(exponent);
    return vflip_sign(vfnma(expm1_near_zero(r), scale, 1 - scale), x);
}

#else

/* For |x| <= 1. */
PH_INLINE vec erf_near_zero(vec x)
{
    static const real terms[] = {
        0.12837916709551256,    -0.3761263890318355,     0.11283791670945251,
        -0.026866170643276,     0.005223977607422121,    -0.0008548325989646998,
        0.00012055295319351913, -1.4924744646838985e-05, 1.6447517530877445e-06,
        -1.620917515547855e-07, 1.3722974371390673e-08,  -7.801187568010668e-10};
    return vfma(VPOLYNOMIAL(x * x, terms), x, x);
}

/* log(erfc(1 + t)), as accurately as erf needs it, until erf rounds to 1. */
PH_INLINE vec log_erfc_past_one(vec t)
{
    static const real terms[] = {
        -1.8496055099332482,     -2.638967514234786,     -0.8431072563588119,
        -0.04156109803868671,    0.01003382533733885,    -0.0019779023068004055,
        0.0002373212934380888,   2.628156357496237e-05,  -2.716721915114428e-05,
        9.621828411796843e-06,   -2.074965348429497e-06, 1.561413265303634e-07,
        8.893236094357468e-08,   -4.790419188286278e-08, 1.3469689156743211e-08,
        -2.5095530662698196e-09, 3.1013929275250787e-10, -2.3127094399588043e-11,
        7.879943418345398e-13};
    return VPOLYNOMIAL(vmin(vsplat(5), t), terms);
}

PH_INLINE vec verf(vec x)
{
    vec size = vabs(x), far = 1 - vexp_nonpositive(log_erfc_past_one(size - 1));
    return vflip_sign(vselect((ivec)(size < 1), erf_near_zero(size), far), x);
}

#endif

/* log(x) for a positive normal x, as the sum of the result and `low`. Needs FMA_ROUNDS_ONCE. */
PH_INLINE vec extended_log(vec x, vec *low)
{
    vec exponent, f = split_exponent(x, &exponent);
    vec reciprocal = 1 / (f + 2), s = f * reciprocal;
    vec s_error = vfnma(s, f, vfnma(s, vsplat(2), f)) * reciprocal;
    vec whole = exponent * LN2_HIGH, high = whole + (s + s);
    vec rest = vfma(exponent, vsplat(LN2_LOW),
                    vfma(s_error, vfma(s + s, s, vsplat(2)), (whole - high) + (s + s)));
    rest = vfma(s, atanh_excess(s), rest);
    vec sum = high + rest;
    *low = (high - sum) + rest;
    return sum;
}

/* libm takes the lanes with a special base or an extreme result, and all where FMA is lacking. */
PH_INLINE vec vpow(vec x, vec y)
{
    vec result = {0};
    ivec done = {0};
    if (FMA_ROUNDS_ONCE) {
        uvec exponent;
        vec low, high = extended_log(vabs(x), &low), product = high * y;
        vec r =
            split_by_ln2(product, EXPONENT_BIAS, &exponent) + vfma(low, y, vfms(high, y, product));
        vec scale = power_of_two(exponent), shifted = y + ROUNDER;
        uvec negative = (uvec)x & (uvec)shifted << (PH_REAL_BITS - 1);
        result = (vec)((uvec)vfma(expm1_near_zero(r), scale, scale) | negative);
        ivec small_integer = (ivec)(shifted - ROUNDER == y) & (ivec)(vabs(y) < 1024);
        done = vis_positive_normal(vabs(x)) & ((ivec)(x > 0) | small_integer) &
               (ivec)(vabs(product) < 64);
    }
    if (vany(~done))
        for (int i = 0; i < LANES; i++)
            if (!done[i])
                result[i] = LIBM(pow)(x[i], y[i]);
    return result;
}

/* Exact, as C's fmod is. A quotient that is rounded up leaves a negative rest. */
PH_INLINE vec vfmod(vec x, vec y)
{
    vec size = vabs(y), quotient = vfloor(vabs(x) / size), rest = vfnma(quotient, size, vabs(x));
    vec result = vflip_sign(rest + vkeep((ivec)(rest < 0), size), x);
    ivec done = (ivec)(quotient < ROUNDER / 2) & vis_positive_normal(size * (real)0x1p-60);
    if (!FMA_ROUNDS_ONCE || vany(~done))
        for (int i = 0; i < LANES; i++)
            if (!FMA_ROUNDS_ONCE || !done[i])
                result[i] = LIBM(fmod)(x[i], y[i]);
    return result;
}

/* With the divisor's sign. */
PH_INLINE vec vmod(vec x, vec y)
{
    vec rest = vfmod(x, y), turned = vselect((ivec)(rest < 0) ^ (ivec)(y < 0), rest + y, rest);
    return vselect((ivec)(rest == 0), vflip_sign(vzero(), y), turned);
}

#endif
