/* What the generated maps call on. Each operation rounds by itself, as on the CPU. */
#pragma OPENCL FP_CONTRACT OFF

INLINE float from_float16(ushort bits)
{
    return vload_half(0, (const __private half *)&bits);
}

INLINE ushort to_float16(float value)
{
    ushort bits;
    vstore_half_rte(value, 0, (__private half *)&bits);
    return bits;
}

INLINE float from_bfloat16(ushort bits)
{
    return as_float((uint)bits << 16);
}

INLINE ushort to_bfloat16(float value)
{
    uint bits = as_uint(value);
    return value != value ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

/* A wide number as a float whose last bit tells if more was cut off. It then rounds to a half as
 * the number itself would. */
#define STICKY(type, x)                                                                            \
    as_float(as_uint(convert_float_rtz(x)) | ((type)convert_float_rtz(x) != (x)))

#define TO_LONG(x)                                                                                 \
    ((x) != (x) ? 0 : (x) >= 0x1p63f ? LONG_MAX : (x) <= -0x1p63f ? LONG_MIN : (long)(x))
#define TO_ULONG(x) ((x) >= 0x1p64f ? ULONG_MAX : (x) >= 0x1p63f ? (ulong)(x) : (ulong)TO_LONG(x))

/* The remainder `left` of a division by b, given b's sign. */
#define LIKE_DIVISOR(left, b) ((left) != 0 && ((left) < 0) != ((b) < 0) ? (left) + (b) : (left))

static ulong power(ulong base, ulong exponent)
{
    ulong result = 1;
    for (; exponent; exponent >>= 1, base *= base)
        result *= exponent & 1 ? base : 1;
    return result;
}
