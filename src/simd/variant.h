/* Finding a table of kernels among its compiled variants.
 *
 * A file in $(simd_sources) defines `const T PH_VARIANT(name)`. Its header says
 * PH_DECLARE_VARIANTS(T, name), which also defines name(isa, is_double) to pick one. For a file in
 * $(simd_float_sources), PH_DECLARE_FLOAT_VARIANTS(T, name) defines name(isa).
 *
 * The linker leaves out a variant that no table here refers to. */
#ifndef PH_SIMD_VARIANT_H
#define PH_SIMD_VARIANT_H

#include "config.h"

#include "base/cpu.h"
#include "base/subset.h"

#define PH_FLOAT_VARIANT(name, isa, suffix) [isa] = {&name##_##suffix##_f32},
#define PH_BOTH_VARIANTS(name, isa, suffix)                                                        \
    [isa] = {&name##_##suffix##_f32, &name##_##suffix##_f64},

#ifdef HAVE_SSE2
#define PH_VARIANT_SSE2(name) PH_FLOAT_VARIANT(name, PH_ISA_SSE2, sse2)
#else
#define PH_VARIANT_SSE2(name)
#endif
#ifdef HAVE_AVX2
#define PH_VARIANT_AVX2(row, name) row(name, PH_ISA_AVX2, avx2)
#else
#define PH_VARIANT_AVX2(row, name)
#endif
#ifdef HAVE_AVX512
#define PH_VARIANT_AVX512(row, name) row(name, PH_ISA_AVX512, avx512)
#else
#define PH_VARIANT_AVX512(row, name)
#endif
#ifdef HAVE_NEON
#define PH_VARIANT_NEON(row, name) row(name, PH_ISA_NEON, neon)
#else
#define PH_VARIANT_NEON(row, name)
#endif
#ifdef HAVE_NEON32
#define PH_VARIANT_NEON32(name) PH_FLOAT_VARIANT(name, PH_ISA_NEON32, neon32)
#else
#define PH_VARIANT_NEON32(name)
#endif
#ifdef HAVE_SIMD128
#define PH_VARIANT_SIMD128(name) PH_FLOAT_VARIANT(name, PH_ISA_SIMD128, simd128)
#else
#define PH_VARIANT_SIMD128(name)
#endif

/* Every WebAssembly engine that loads the module has vectors. There, scalar floats serve only the
 * loops that ph_isa_fitting gives rows shorter than a vector. */
#ifdef HAVE_SIMD128
#define PH_SCALAR_FLOAT(name, isa, suffix)
#define PH_SCALAR_BOTH(name, isa, suffix) [isa] = {NULL, &name##_scalar_f64},
#else
#define PH_SCALAR_FLOAT PH_FLOAT_VARIANT
#define PH_SCALAR_BOTH PH_BOTH_VARIANTS
#endif

#define PH_VARIANT_TABLE(type, name, scalar_row, row)                                              \
    extern const type name##_scalar_f32, name##_scalar_f64, name##_sse2_f32, name##_avx2_f32,      \
        name##_avx2_f64, name##_avx512_f32, name##_avx512_f64, name##_neon_f32, name##_neon_f64,   \
        name##_neon32_f32, name##_simd128_f32;                                                     \
    static inline const type *name##_at(ph_isa isa, bool is_double)                                \
    {                                                                                              \
        static const type *const variants[PH_ISA_COUNT][2] = {                                     \
            scalar_row(name, PH_ISA_SCALAR, scalar) PH_VARIANT_SSE2(name)                          \
                PH_VARIANT_AVX2(row, name) PH_VARIANT_AVX512(row, name) PH_VARIANT_NEON(row, name) \
                    PH_VARIANT_NEON32(name) PH_VARIANT_SIMD128(name)};                             \
        return variants[ph_isa_serving(isa, is_double)][is_double];                                \
    }

#define PH_DECLARE_WITH(type, name, scalar_row, row)                                               \
    PH_VARIANT_TABLE(type, name, scalar_row, row)                                                  \
    static inline const type *name(ph_isa isa, bool is_double)                                     \
    {                                                                                              \
        return name##_at(isa, is_double);                                                          \
    }                                                                                              \
    struct ph_expects_a_semicolon

#define PH_DECLARE_VARIANTS(type, name)                                                            \
    PH_DECLARE_WITH(type, name, PH_SCALAR_BOTH, PH_BOTH_VARIANTS)
/* The same for loops whose set comes from ph_isa_fitting. */
#define PH_DECLARE_FITTED_VARIANTS(type, name)                                                     \
    PH_DECLARE_WITH(type, name, PH_BOTH_VARIANTS, PH_BOTH_VARIANTS)
/* The same for kernels that get doubles only from a model that has some. */
#if PH_HAS_DOUBLES
#define PH_DECLARE_LAYER_VARIANTS PH_DECLARE_VARIANTS
#else
#define PH_DECLARE_LAYER_VARIANTS(type, name)                                                      \
    PH_DECLARE_WITH(type, name, PH_SCALAR_FLOAT, PH_FLOAT_VARIANT)
#endif

#define PH_DECLARE_FLOAT_VARIANTS(type, name)                                                      \
    PH_VARIANT_TABLE(type, name, PH_SCALAR_FLOAT, PH_FLOAT_VARIANT)                                \
    static inline const type *name(ph_isa isa)                                                     \
    {                                                                                              \
        return name##_at(isa, false);                                                              \
    }                                                                                              \
    struct ph_expects_a_semicolon

#endif
