/* The vector loops of PH_MAP: on reals, on integers of their width, and on bytes. */
#include "providers/cpu/map/sweep.h"
#include "simd/special.h"

#define REAL_TYPE BY_PRECISION(PHASOR_FLOAT32, PHASOR_FLOAT64)
#define INTEGER_TYPE BY_PRECISION(PHASOR_INT32, PHASOR_INT64)
#define NARROW_TYPE BY_PRECISION(PHASOR_INT16, PHASOR_INT32)
/* AVX2 has no instruction between int64 and double. */
#define CONVERTS_LANES (PH_REAL_BITS == 32 || VECTOR_BITS != 256)

PH_INLINE vec signum(vec a)
{
    return vselect((ivec)(vabs(a) > 0), vflip_sign(vsplat(1), a), vabs(a));
}

PH_INLINE vec vtrunc(vec a)
{
    return vflip_sign(vfloor(vabs(a)), a);
}

/* A sum with ROUNDER converts small integers, both ways. */
PH_INLINE bool are_small(ivec a)
{
    const uvec bound = (uvec){0} + ((lane_uint)1 << (FRACTION_BITS - 1));
    return !vany((ivec)(((uvec)a + bound) >> FRACTION_BITS != 0));
}

PH_INLINE ivec small_integer(vec a)
{
    return (ivec)((uvec)(a + ROUNDER) - (uvec)vsplat(ROUNDER));
}

PH_INLINE vec small_real(ivec a)
{
    return (vec)((uvec)a + (uvec)vsplat(ROUNDER)) - ROUNDER;
}

static PH_NOINLINE ivec truncate_each(vec a)
{
    ivec result = {0};
    for (int i = 0; i < LANES; i++)
        result[i] = (lane_int)ph_saturate_int(a[i]);
    return result;
}

/* As ph_store_double: saturated to 64 bits, then wrapped. */
PH_INLINE ivec truncated(vec a)
{
    if (__builtin_expect(!vany(~(ivec)(vabs(a) < (real)0x1p31)), 1))
        return CONVERTS_LANES ? __builtin_convertvector(a, ivec) : small_integer(vtrunc(a));
    return truncate_each(a);
}

PH_INLINE ivec sign_extended(vec byte)
{
    return ((ivec)byte ^ 0x80) - 0x80;
}

PH_INLINE vec as_real(ivec a)
{
    return !CONVERTS_LANES && are_small(a) ? small_real(a) : __builtin_convertvector(a, vec);
}

static PH_NOINLINE ivec divide_each(ivec a, ivec b)
{
    for (int i = 0; i < LANES; i++) /* -1 would trap on the least integer */
        a[i] = b[i] == -1 ? (lane_int)(0 - (lane_uint)a[i]) : a[i] / b[i];
    return a;
}

/* The rounded quotient of small integers never reaches the next whole number. */
PH_INLINE ivec quotient(ivec a, ivec b)
{
    return are_small(a) && are_small(b) ? small_integer(vtrunc(small_real(a) / small_real(b)))
                                        : divide_each(a, b);
}

enum { PAIR = NO_SCALAR | SCALAR_B, TRIPLE = PAIR | SCALAR_C | SCALAR_BC };

DEFINE_LOOP(negate, -a, UNARY);
DEFINE_LOOP(magnitude, vabs(a), UNARY);
DEFINE_LOOP(sign, signum(a), UNARY);
DEFINE_LOOP(round_down, vfloor(a), UNARY);
DEFINE_LOOP(round_up, vceil(a), UNARY);
DEFINE_LOOP(round_to_even, vround(a), UNARY);
DEFINE_LOOP(root, vsqrt(a), UNARY);
DEFINE_LOOP(map_exp, vexp(a), UNARY);
DEFINE_LOOP(map_expm1, vexpm1(a), UNARY);
DEFINE_LOOP(map_log, vlog(a), UNARY);
DEFINE_LOOP(map_log1p, vlog1p(a), UNARY);
DEFINE_LOOP(map_sin, vsin(a), UNARY);
DEFINE_LOOP(map_cos, vcos(a), UNARY);
DEFINE_LOOP(map_atan, vatan(a), UNARY);
DEFINE_LOOP(map_tanh, vtanh(a), UNARY);
DEFINE_LOOP(map_erf, verf(a), UNARY);
DEFINE_LOOP(sigmoid, vsigmoid(a), UNARY);
DEFINE_LOOP(softplus, vsoftplus(a), UNARY);
DEFINE_LOOP(map_tan, vtan(a), UNARY);
DEFINE_LOOP(map_asin, vasin(a), UNARY);
DEFINE_LOOP(map_acos, vacos(a), UNARY);
DEFINE_LOOP(map_sinh, vsinh(a), UNARY);
DEFINE_LOOP(map_cosh, vcosh(a), UNARY);
DEFINE_LOOP(map_asinh, vasinh(a), UNARY);
DEFINE_LOOP(map_acosh, vacosh(a), UNARY);
DEFINE_LOOP(map_atanh, vatanh(a), UNARY);

DEFINE_COMMON_LOOP(add, PAIR, a + b, BINARY);
DEFINE_COMMON_LOOP(subtract, PAIR, a - b, BINARY);
DEFINE_COMMON_LOOP(multiply, PAIR, (a * b), BINARY);
DEFINE_COMMON_LOOP(minimum, SCALAR_B, vminimum(a, b), BINARY);
DEFINE_COMMON_LOOP(maximum, SCALAR_B, vmaximum(a, b), BINARY);
DEFINE_COMMON_LOOP(leaky, PAIR, vselect((ivec)(a < 0), (a * b), a), BINARY);
DEFINE_COMMON_LOOP(divide, SCALAR_B, a / b, BINARY);
DEFINE_LOOP(map_mod, vmod(a, b), BINARY);
DEFINE_LOOP(map_fmod, vfmod(a, b), BINARY);
DEFINE_LOOP(map_pow, vpow(a, b), BINARY);
DEFINE_LOOP(equal, (ivec)(a == b) & 1, COMPARISON);
DEFINE_LOOP(less, (ivec)(a < b) & 1, COMPARISON);
DEFINE_LOOP(less_equal, (ivec)(a <= b) & 1, COMPARISON);
DEFINE_LOOP(choose, vselect((ivec)((ivec)a == 0), c, b), FROM_BYTES);

DEFINE_COMMON_LOOP(mul_add, TRIPLE, (a * b) + c, TERNARY);
DEFINE_COMMON_LOOP(add_mul, NO_SCALAR | SCALAR_BC, (a + b) * c, TERNARY);
DEFINE_COMMON_LOOP(sub_mul, NO_SCALAR | SCALAR_BC, (a - b) * c, TERNARY);
DEFINE_COMMON_LOOP(max_min, SCALAR_BC, vminimum(vmaximum(a, b), c), TERNARY);
DEFINE_LOOP(mul_sub, (a * b) - c, TERNARY);
DEFINE_LOOP(mul_sub_from, c - (a * b), TERNARY);
DEFINE_COMMON_LOOP(product_sum, NO_SCALAR, (a * b) + (c * d), QUATERNARY);
DEFINE_COMMON_LOOP(product_difference, NO_SCALAR, (a * b) - (c * d), QUATERNARY);

#if PH_REAL_BITS == 32
#include "simd/quantize.h"

PH_INLINE ivec level(vec x, vec scale, vec zero, bool is_signed)
{
    const quantizer q = quantizer_of(scale, zero, is_signed);
    return vquantize(&q, x);
}

PH_INLINE vec nearest_level(vec x, vec scale, vec zero, bool is_signed)
{
    const quantizer q = quantizer_of(scale, zero, is_signed);
    return vround_to_level(&q, x);
}

DEFINE_COMMON_LOOP(int32_mul, SCALAR_B, as_real((ivec)a) * b, BINARY);
DEFINE_COMMON_LOOP(int32_mul_add, SCALAR_B, as_real((ivec)a) * b + c, TERNARY);
DEFINE_COMMON_LOOP(uint8_sub_mul, SCALAR_BC, (as_real((ivec)a) - b) * c, FROM_BYTES);
DEFINE_COMMON_LOOP(int8_sub_mul, SCALAR_BC, (as_real(sign_extended(a)) - b) * c, FROM_BYTES);
DEFINE_COMMON_LOOP(quantize_to_uint8, SCALAR_BC, level(a, b, c, false), TO_BYTES);
DEFINE_COMMON_LOOP(quantize_to_int8, SCALAR_BC, level(a, b, c, true), TO_BYTES);
DEFINE_COMMON_LOOP(through_uint8, SCALAR_BC, nearest_level(a, b, c, false), TERNARY);
DEFINE_COMMON_LOOP(through_int8, SCALAR_BC, nearest_level(a, b, c, true), TERNARY);
#endif

#define TRIGONOMETRY(loop) PH_IF(PH_HAS_TRIGONOMETRY, loop)
#define QUANTISED(loop) PH_IF(PH_HAS_QUANTISATION, loop)

static ph_tile_fn *const on_reals[PH_LOOP_OP_COUNT] = {
    [PH_MAP_NEG] = negate,
    [PH_MAP_ABS] = magnitude,
    [PH_MAP_SIGN] = sign,
    [PH_MAP_FLOOR] = round_down,
    [PH_MAP_CEIL] = round_up,
    [PH_MAP_ROUND] = round_to_even,
    [PH_MAP_SQRT] = root,
    [PH_MAP_EXP] = map_exp,
    [PH_MAP_EXPM1] = map_expm1,
    [PH_MAP_LOG] = map_log,
    [PH_MAP_LOG1P] = map_log1p,
    [PH_MAP_SIN] = TRIGONOMETRY(map_sin),
    [PH_MAP_COS] = TRIGONOMETRY(map_cos),
    [PH_MAP_TAN] = TRIGONOMETRY(map_tan),
    [PH_MAP_ASIN] = TRIGONOMETRY(map_asin),
    [PH_MAP_ACOS] = TRIGONOMETRY(map_acos),
    [PH_MAP_ATAN] = TRIGONOMETRY(map_atan),
    [PH_MAP_SINH] = TRIGONOMETRY(map_sinh),
    [PH_MAP_COSH] = TRIGONOMETRY(map_cosh),
    [PH_MAP_TANH] = map_tanh,
    [PH_MAP_ASINH] = TRIGONOMETRY(map_asinh),
    [PH_MAP_ACOSH] = TRIGONOMETRY(map_acosh),
    [PH_MAP_ATANH] = TRIGONOMETRY(map_atanh),
    [PH_MAP_ERF] = TRIGONOMETRY(map_erf),
    [PH_MAP_SIGMOID] = sigmoid,
    [PH_MAP_SOFTPLUS] = softplus,
    [PH_MAP_ADD] = add,
    [PH_MAP_SUB] = subtract,
    [PH_MAP_MUL] = multiply,
    [PH_MAP_DIV] = divide,
    [PH_MAP_MOD] = map_mod,
    [PH_MAP_FMOD] = map_fmod,
    [PH_MAP_POW] = map_pow,
    [PH_MAP_MIN] = minimum,
    [PH_MAP_MAX] = maximum,
    [PH_MAP_LEAKY] = leaky,
    [PH_MAP_EQUAL] = equal,
    [PH_MAP_LESS] = less,
    [PH_MAP_LESS_EQUAL] = less_equal,
    [PH_MUL_ADD] = mul_add,
    [PH_MUL_SUB] = mul_sub,
    [PH_MUL_SUB_FROM] = mul_sub_from,
    [PH_ADD_MUL] = add_mul,
    [PH_SUB_MUL] = sub_mul,
    [PH_MAX_MIN] = max_min,
    [PH_PRODUCT_SUM] = product_sum,
    [PH_PRODUCT_DIFFERENCE] = product_difference,
#if PH_REAL_BITS == 32
    [PH_INT32_MUL] = int32_mul,
    [PH_INT32_MUL_ADD] = int32_mul_add,
    [PH_UINT8_SUB_MUL] = uint8_sub_mul,
    [PH_INT8_SUB_MUL] = int8_sub_mul,
    [PH_MAP_QUANTIZE] = QUANTISED(quantize_to_uint8),
    [PH_QUANTIZE_TO_INT8] = QUANTISED(quantize_to_int8),
    [PH_THROUGH_UINT8] = QUANTISED(through_uint8),
    [PH_THROUGH_INT8] = QUANTISED(through_int8),
#endif
};

DEFINE_LOOP(add_integers, (uvec)a + (uvec)b, BINARY);
DEFINE_LOOP(subtract_integers, (uvec)a - (uvec)b, BINARY);
DEFINE_LOOP(multiply_integers, ((uvec)a) * (uvec)b, BINARY);
DEFINE_LOOP(minimum_integer, vselect((ivec)((ivec)a < (ivec)b), a, b), BINARY);
DEFINE_LOOP(maximum_integer, vselect((ivec)((ivec)a > (ivec)b), a, b), BINARY);
DEFINE_LOOP(equal_integers, (ivec)((ivec)a == (ivec)b) & 1, COMPARISON);
DEFINE_LOOP(less_integer, (ivec)((ivec)a < (ivec)b) & 1, COMPARISON);
DEFINE_LOOP(quotients, quotient((ivec)a, (ivec)b), BINARY);

/* The general loop reports a divisor of zero. */
static phasor_status *divide_integers(const void *state, void *const *at, const int64_t *extents,
                                      const ph_run *run)
{
    const ph_loop *loop = state;
    const int64_t length = loop->scalars & 2 ? 1 : ph_loop_length(loop, extents);
    bool has_zero = false;
    for (int64_t row = 0; row < ph_loop_rows(loop, extents); row++) {
        const char *divisors = (const char *)at[loop->operands[1]] + row * loop->operand_rows[1];
        for (int64_t i = 0; i < length; i++)
            has_zero |= ((const lane_int *)divisors)[i] == 0;
    }
    return (has_zero ? ph_widened_loop : quotients)(state, at, extents, run);
}

static ph_tile_fn *const on_integers[PH_MAP_OP_COUNT] = {
    [PH_MAP_ADD] = add_integers,      [PH_MAP_SUB] = subtract_integers,
    [PH_MAP_MUL] = multiply_integers, [PH_MAP_MIN] = minimum_integer,
    [PH_MAP_MAX] = maximum_integer,   [PH_MAP_EQUAL] = equal_integers,
    [PH_MAP_LESS] = less_integer,     [PH_MAP_DIV] = divide_integers,
};

DEFINE_LOOP(logical_not, (ivec)((ivec)a == 0) & 1, CONVERSION(BYTES, BYTES));
DEFINE_LOOP(logical_and, ((ivec)a) & (ivec)b, LOGIC);
DEFINE_LOOP(logical_or, (ivec)a | (ivec)b, LOGIC);
DEFINE_LOOP(logical_xor, (ivec)a ^ (ivec)b, LOGIC);

static ph_tile_fn *const on_bools[PH_MAP_OP_COUNT] = {
    [PH_MAP_NOT] = logical_not,
    [PH_MAP_AND] = logical_and,
    [PH_MAP_OR] = logical_or,
    [PH_MAP_XOR] = logical_xor,
};

DEFINE_LOOP(same_bits, a, UNARY);
DEFINE_LOOP(real_to_integer, truncated(a), UNARY);
DEFINE_LOOP(real_to_byte, truncated(a), CONVERSION(BYTES, WHOLE));
DEFINE_LOOP(real_to_bool, (ivec)(a != 0) & 1, CONVERSION(BYTES, WHOLE));
DEFINE_LOOP(integer_to_real, as_real((ivec)a), UNARY);
DEFINE_LOOP(uint8_to_real, as_real((ivec)a), CONVERSION(WHOLE, BYTES));
DEFINE_LOOP(int8_to_real, as_real(sign_extended(a)), CONVERSION(WHOLE, BYTES));
DEFINE_LOOP(uint8_to_integer, a, CONVERSION(WHOLE, BYTES));
DEFINE_LOOP(int8_to_integer, sign_extended(a), CONVERSION(WHOLE, BYTES));
DEFINE_LOOP(narrow_to_real, as_real((ivec)a), CONVERSION(WHOLE, NARROW));
DEFINE_LOOP(real_to_narrow, truncated(a), CONVERSION(NARROW, WHOLE));
DEFINE_LOOP(narrow_to_integer, a, CONVERSION(WHOLE, NARROW));
DEFINE_LOOP(integer_to_narrow, a, CONVERSION(NARROW, WHOLE));
#if PH_REAL_BITS == 64
DEFINE_LOOP(float_to_real, a, CONVERSION(WHOLE, FLOATS));
DEFINE_LOOP(real_to_float, a, CONVERSION(FLOATS, WHOLE));
DEFINE_LOOP(float_to_integer, truncated(a), CONVERSION(WHOLE, FLOATS));
/* Large ones go straight to float, so that they round once. */
DEFINE_LOOP(integer_to_float,
            are_small((ivec)a)
                ? small_real((ivec)a)
                : __builtin_convertvector(__builtin_convertvector((ivec)a, float_vec), vec),
            CONVERSION(FLOATS, WHOLE));
#endif
#ifdef CONVERTS_FLOAT16
DEFINE_LOOP(real_to_float16, a, CONVERSION(HALVES, WHOLE));
DEFINE_LOOP(float16_to_real, a, CONVERSION(WHOLE, HALVES));
#endif

enum { TYPE_COUNT = PHASOR_BFLOAT16 + 1 };

static ph_tile_fn *const from_real[TYPE_COUNT] = {
    [REAL_TYPE] = same_bits,          [INTEGER_TYPE] = real_to_integer,
    [PHASOR_BOOL] = real_to_bool,     [PHASOR_UINT8] = real_to_byte,
    [PHASOR_INT8] = real_to_byte,     [NARROW_TYPE] = real_to_narrow,
#if PH_REAL_BITS == 64
    [PHASOR_FLOAT32] = real_to_float,
#elif defined(CONVERTS_FLOAT16)
    [PHASOR_FLOAT16] = real_to_float16,
#endif
};

static ph_tile_fn *const to_real[TYPE_COUNT] = {
    [INTEGER_TYPE] = integer_to_real, [NARROW_TYPE] = narrow_to_real, [PHASOR_BOOL] = uint8_to_real,
    [PHASOR_UINT8] = uint8_to_real,   [PHASOR_INT8] = int8_to_real,
#if PH_REAL_BITS == 64
    [PHASOR_FLOAT32] = float_to_real,
#elif defined(CONVERTS_FLOAT16)
    [PHASOR_FLOAT16] = float16_to_real,
#endif
};

static ph_tile_fn *const to_integer[TYPE_COUNT] = {
    [INTEGER_TYPE] = same_bits,          [NARROW_TYPE] = narrow_to_integer,
    [PHASOR_BOOL] = uint8_to_integer,    [PHASOR_UINT8] = uint8_to_integer,
    [PHASOR_INT8] = int8_to_integer,
#if PH_REAL_BITS == 64
    [PHASOR_FLOAT32] = float_to_integer,
#endif
};

static ph_tile_fn *const from_integer[TYPE_COUNT] = {
    [NARROW_TYPE] = integer_to_narrow,
#if PH_REAL_BITS == 64
    [PHASOR_FLOAT32] = integer_to_float,
#endif
};

static ph_tile_fn *find(const ph_loop *loop)
{
    phasor_type from = loop->operand_type, to = loop->result_type;
    if (loop->op == PH_MAP_SELECT)
        return phasor_type_size(to) == sizeof(real) ? choose : NULL;
    if (loop->op == PH_MAP_CAST)
        return from == REAL_TYPE      ? from_real[to]
               : to == REAL_TYPE      ? to_real[from]
               : to == INTEGER_TYPE   ? to_integer[from]
               : from == INTEGER_TYPE ? from_integer[to]
                                      : NULL;
    return from == REAL_TYPE      ? on_reals[loop->op]
           : from == INTEGER_TYPE ? on_integers[loop->op]
           : from == PHASOR_BOOL  ? on_bools[loop->op]
                                  : NULL;
}

const ph_map_loops PH_VARIANT(ph_vector_maps) = {find};
