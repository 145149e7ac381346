/* Loads and stores of a vector's worth of narrower elements. */
#ifndef PH_SIMD_CONVERT_H
#define PH_SIMD_CONVERT_H

#include "simd/vector.h"

/* Signed integers half as wide as the lanes. */
typedef BY_PRECISION(int16_t, int32_t) narrow_int;
typedef narrow_int narrow_ivec __attribute__((vector_size(LANES * sizeof(narrow_int)),
                                              aligned(sizeof(narrow_int)), may_alias));
typedef float float_vec
    __attribute__((vector_size(LANES * sizeof(float)), aligned(sizeof(float)), may_alias));

PH_INLINE ivec vload_narrow_ints(const void *p)
{
    return __builtin_convertvector(*(const narrow_ivec *)p, ivec);
}

/* The lower half of each lane. */
PH_INLINE void vstore_narrow_ints(void *p, ivec v)
{
    *(narrow_ivec *)p = __builtin_convertvector(v, narrow_ivec);
}

/* Compilers make one instruction of this, and several of __builtin_convertvector. */
PH_INLINE vec vload_floats(const float *p)
{
#define WIDENED(i) p[i]
    return (vec){EACH_LANE(WIDENED)};
#undef WIDENED
}

PH_INLINE void vstore_floats(float *p, vec v)
{
    *(float_vec *)p = __builtin_convertvector(v, float_vec);
}

#if PH_REAL_BITS == 32 && defined(PH_TARGET_AVX512) && !defined(PH_EMULATED_AVX512)
#define CONVERTS_FLOAT16

PH_INLINE ivec vload_uint8(const void *p)
{
    return (ivec)_mm512_cvtepu8_epi32(_mm_loadu_si128(p));
}

/* The lowest byte of each lane. */
PH_INLINE void vstore_uint8(void *p, ivec v)
{
    _mm_storeu_si128(p, _mm512_cvtepi32_epi8((__m512i)v));
}

PH_INLINE vec vload_float16(const void *p)
{
    return _mm512_cvtph_ps(_mm256_loadu_si256(p));
}

PH_INLINE void vstore_float16(void *p, vec v)
{
    _mm256_storeu_si256(p, _mm512_maskz_cvtps_ph(0xffff, v, _MM_FROUND_TO_NEAREST_INT));
}

#elif PH_REAL_BITS == 32 && defined(PH_TARGET_AVX2)
#define CONVERTS_FLOAT16

PH_INLINE ivec vload_uint8(const void *p)
{
    return (ivec)_mm256_cvtepu8_epi32(_mm_loadu_si64(p));
}

PH_INLINE void vstore_uint8(void *p, ivec v)
{
    __m256i bytes = _mm256_shuffle_epi8((__m256i)v, _mm256_set1_epi32(0x0c080400));
    _mm_storeu_si64(
        p, _mm_unpacklo_epi32(_mm256_castsi256_si128(bytes), _mm256_extracti128_si256(bytes, 1)));
}

PH_INLINE vec vload_float16(const void *p)
{
    return _mm256_cvtph_ps(_mm_loadu_si128(p));
}

PH_INLINE void vstore_float16(void *p, vec v)
{
    _mm_storeu_si128(p, _mm256_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT));
}

#elif defined(PH_TARGET_AVX2)

PH_INLINE ivec vload_uint8(const void *p)
{
    int32_t bytes;
    memcpy(&bytes, p, sizeof bytes);
    return (ivec)_mm256_cvtepu8_epi64(_mm_cvtsi32_si128(bytes));
}

PH_INLINE void vstore_uint8(void *p, ivec v)
{
    __m256i pairs = _mm256_shuffle_epi8((__m256i)v, _mm256_set1_epi16(0x0800));
    int32_t bytes = _mm_cvtsi128_si32(
        _mm_unpacklo_epi16(_mm256_castsi256_si128(pairs), _mm256_extracti128_si256(pairs, 1)));
    memcpy(p, &bytes, sizeof bytes);
}

#else

typedef uint8_t byte_vec __attribute__((vector_size(LANES)));

PH_INLINE ivec vload_uint8(const void *p)
{
    byte_vec bytes;
    memcpy(&bytes, p, sizeof bytes);
    return __builtin_convertvector(bytes, ivec);
}

PH_INLINE void vstore_uint8(void *p, ivec v)
{
    byte_vec bytes = __builtin_convertvector(v, byte_vec);
    memcpy(p, &bytes, sizeof bytes);
}

#if PH_REAL_BITS == 32 && defined(PH_TARGET_NEON)
#define CONVERTS_FLOAT16

PH_INLINE vec vload_float16(const void *p)
{
    return vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(p)));
}

PH_INLINE void vstore_float16(void *p, vec v)
{
    vst1_u16(p, vreinterpret_u16_f16(vcvt_f16_f32(v)));
}
#endif

#endif

#endif
