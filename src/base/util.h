/* Compiler attributes and small arithmetic. */
#ifndef PH_BASE_UTIL_H
#define PH_BASE_UTIL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__MINGW32__) && !defined(__clang__)
#define PH_PRINTF(format_index, first) __attribute__((format(gnu_printf, format_index, first)))
#else
#define PH_PRINTF(format_index, first) __attribute__((format(printf, format_index, first)))
#endif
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

/* As stpcpy, which Windows lacks. */
static inline char *ph_append_text(char *end, const char *text)
{
    const size_t length = strlen(text);
    return (char *)memcpy(end, text, length + 1) + length;
}

/* A size is a uint64_t until it has been allocated, so that it cannot wrap on a 32-bit machine. */
static inline uint64_t ph_align(uint64_t bytes)
{
    return (bytes + PH_ALIGNMENT - 1) & ~(uint64_t)(PH_ALIGNMENT - 1);
}

/* UINT64_MAX on overflow, which every allocator here refuses. */
static inline uint64_t ph_size_mul(uint64_t a, uint64_t b)
{
    uint64_t product;
    return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

static inline uint64_t ph_size_add(uint64_t a, uint64_t b)
{
    uint64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

static inline size_t ph_saturated_size(uint64_t size)
{
    return size == (size_t)size ? (size_t)size : SIZE_MAX;
}

#endif
