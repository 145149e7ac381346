#include "base/half.h"

#include <string.h>

#include "base/util.h"

static float float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

float ph_float16_to_float(uint16_t bits)
{
    uint32_t sign = (uint32_t)(bits & 0x8000) << 16, magnitude = bits & 0x7fffU;
    if (magnitude < 0x400)
        return (float)magnitude * (sign ? -0x1p-24F : 0x1p-24F);
    uint32_t rebias = magnitude >= 0x7c00 ? 255 - 31 : 127 - 15;
    return float_from_bits(sign | ((magnitude << 13) + (rebias << 23)));
}

float ph_bfloat16_to_float(uint16_t bits)
{
    return float_from_bits((uint32_t)bits << 16);
}

/* In integers, so that flushing denormals cannot change the result. */
PH_INLINE uint16_t narrow(double value, int fraction_bits)
{
    const uint64_t hidden_bit = (uint64_t)1 << 52;
    const int top_exponent = (1 << (15 - fraction_bits)) - 1;
    const uint64_t infinity = (uint64_t)top_exponent << fraction_bits;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint64_t sign = bits >> 48 & 0x8000, fraction = bits & (hidden_bit - 1);
    int exponent = (int)(bits >> 52 & 0x7ff);
    if (exponent == 0x7ff && fraction)
        return (uint16_t)(sign | infinity | 1U << (fraction_bits - 1));

    exponent += top_exponent / 2 - 1023;
    int dropped = 52 - fraction_bits + (exponent < 1 ? 1 - exponent : 0);
    if (dropped > 53)
        return (uint16_t)sign;
    uint64_t significand = hidden_bit | fraction;
    uint64_t below_half = ((uint64_t)1 << (dropped - 1)) - 1;
    uint64_t rounded = (significand + below_half + (significand >> dropped & 1)) >> dropped;
    /* The hidden bit, and a carry out of the fraction, each add one to the exponent. */
    uint64_t magnitude = ((uint64_t)(exponent < 1 ? 0 : exponent - 1) << fraction_bits) + rounded;
    return (uint16_t)(sign | (magnitude < infinity ? magnitude : infinity));
}

uint16_t ph_float16_from_double(double value)
{
    return narrow(value, 10);
}

uint16_t ph_bfloat16_from_double(double value)
{
    return narrow(value, 7);
}
