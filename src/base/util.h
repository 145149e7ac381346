/* Compiler attributes and small arithmetic. */
#ifndef PH_BASE_UTIL_H
#define PH_BASE_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PH_PRINTF(format_index, first) __attribute__((format(printf, format_index, first)))
#define PH_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#if defined(__SANITIZE_ADDRESS__)
#define PH_ADDRESS_SANITIZER
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define PH_ADDRESS_SANITIZER
#endif
#endif

/* Kernels force inlining and unrolling, because the user's CFLAGS decide the -O level. But not in
 * variants that are seldom run, nor where Clang would take minutes to instrument every copy. */
#define PH_NOINLINE __attribute__((noinline))
#if defined(PH_COMPACT) || (defined(__clang__) && defined(PH_ADDRESS_SANITIZER))
#define PH_INLINE static inline
#define PH_UNROLL
#else
#define PH_INLINE static inline __attribute__((always_inline))
#if defined(__clang__)
/* Plain "unroll" happens too late to keep a kernel's arrays in registers. */
#define PH_UNROLL _Pragma("clang loop unroll(full)")
#else
#define PH_UNROLL _Pragma("GCC unroll 64")
#endif
#endif

#define PH_PI 3.14159265358979323846

/* A cache line, and the widest vector. */
enum { PH_ALIGNMENT = 64 };

static inline int64_t ph_min(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t ph_max(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t ph_clamp(int64_t value, int64_t low, int64_t high)
{
    return ph_min(ph_max(value, low), high);
}

/* For a >= 0 and b > 0. */
static inline int64_t ph_ceil_div(int64_t a, int64_t b)
{
    return a / b + (a % b != 0);
}

static inline int64_t ph_round_up(int64_t value, int64_t multiple)
{
    return ph_ceil_div(value, multiple) * multiple;
}

static inline int64_t ph_gcd(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static inline size_t ph_align(size_t bytes)
{
    return (bytes + PH_ALIGNMENT - 1) & ~(size_t)(PH_ALIGNMENT - 1);
}

/* SIZE_MAX on overflow, which every allocator here refuses. */
static inline size_t ph_size_mul(size_t a, size_t b)
{
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

static inline size_t ph_size_add(size_t a, size_t b)
{
    size_t sum;
    return __builtin_add_overflow(a, b, &sum) ? SIZE_MAX : sum;
}

#endif
