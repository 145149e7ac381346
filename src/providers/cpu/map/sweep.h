/* The frame of a vector loop: an expression of a, b, c and d becomes a ph_tile_fn. */
#ifndef PH_PROVIDERS_CPU_MAP_SWEEP_H
#define PH_PROVIDERS_CPU_MAP_SWEEP_H

#include "base/half.h"
#include "providers/cpu/map/loop.h"
#include "simd/convert.h"

/* How elements lie in memory. In a vector, bytes and narrow integers are integers, and halves and
 * floats are reals. */
typedef enum storage { ABSENT, WHOLE, BYTES, HALVES, NARROW, FLOATS } storage;

typedef struct stream {
    storage kind;
    bool scalar;
    char *row;
    int64_t stride;
    vec held; /* a scalar's value in this row */
} stream;

PH_INLINE stream open_stream(const ph_loop *loop, void *const *at, int index, storage kind,
                             unsigned scalars)
{
    if (kind == ABSENT)
        return (stream){ABSENT, true, NULL, 0, vzero()};
    return (stream){kind, scalars >> index & 1, at[loop->operands[index]],
                    loop->operand_rows[index], vzero()};
}

PH_INLINE stream at_row(stream s, int64_t row)
{
    if (s.kind == ABSENT)
        return s;
    s.row += row * s.stride;
    if (!s.scalar)
        return s;
    lane_uint bits = *(const uint8_t *)s.row;
    if (s.kind == WHOLE)
        memcpy(&bits, s.row, sizeof bits);
    if (s.kind == NARROW)
        bits = (lane_uint)(lane_int) * (const narrow_int *)s.row;
    s.held = s.kind == HALVES   ? vsplat(ph_float16_to_float(*(const uint16_t *)s.row))
             : s.kind == FLOATS ? vsplat(*(const float *)s.row)
                                : (vec)((uvec){0} + bits);
    return s;
}

PH_INLINE vec fetch(stream s, int64_t i)
{
    if (__builtin_expect(s.scalar, 0))
        return s.held;
#ifdef CONVERTS_FLOAT16
    if (s.kind == HALVES)
        return vload_float16(s.row + 2 * i);
#endif
    if (s.kind == NARROW)
        return (vec)vload_narrow_ints((const narrow_int *)s.row + i);
    if (s.kind == FLOATS)
        return vload_floats((const float *)s.row + i);
    return s.kind == BYTES ? (vec)vload_uint8(s.row + i) : vload((const real *)s.row + i);
}

PH_INLINE void put(storage kind, char *row, int64_t i, vec v)
{
#ifdef CONVERTS_FLOAT16
    if (kind == HALVES)
        vstore_float16(row + 2 * i, v);
#endif
    if (kind == BYTES)
        vstore_uint8(row + i, (ivec)v);
    if (kind == NARROW)
        vstore_narrow_ints((narrow_int *)row + i, (ivec)v);
    if (kind == FLOATS)
        vstore_floats((float *)row + i, v);
    if (kind == WHOLE)
        vstore((real *)row + i, v);
}

/* Storage of the result, then of a, b, c and d. */
#define UNARY WHOLE, WHOLE, ABSENT, ABSENT, ABSENT
#define BINARY WHOLE, WHOLE, WHOLE, ABSENT, ABSENT
#define TERNARY WHOLE, WHOLE, WHOLE, WHOLE, ABSENT
#define QUATERNARY WHOLE, WHOLE, WHOLE, WHOLE, WHOLE
#define COMPARISON BYTES, WHOLE, WHOLE, ABSENT, ABSENT
#define LOGIC BYTES, BYTES, BYTES, ABSENT, ABSENT
#define FROM_BYTES WHOLE, BYTES, WHOLE, WHOLE, ABSENT
#define TO_BYTES BYTES, WHOLE, WHOLE, WHOLE, ABSENT
#define CONVERSION(to, from) to, from, ABSENT, ABSENT, ABSENT

/* A row's last vector overlaps the one before. It is computed first, as the result may replace an
 * operand. */
#define DEFINE_SWEEP(name, expression, result_kind, a_kind, b_kind, c_kind, d_kind)                \
    PH_INLINE vec name##_of(vec a, vec b, vec c, vec d)                                            \
    {                                                                                              \
        (void)b, (void)c, (void)d;                                                                 \
        return (vec)(expression);                                                                  \
    }                                                                                              \
    PH_INLINE phasor_status *name##_sweep(const ph_loop *loop, void *const *at,                    \
                                          const int64_t *extents, unsigned scalars)                \
    {                                                                                              \
        const stream all_a = open_stream(loop, at, 0, a_kind, scalars),                            \
                     all_b = open_stream(loop, at, 1, b_kind, scalars),                            \
                     all_c = open_stream(loop, at, 2, c_kind, scalars),                            \
                     all_d = open_stream(loop, at, 3, d_kind, scalars);                            \
        char *result = at[loop->result];                                                           \
        int64_t end = ph_loop_length(loop, extents) - LANES, stride = loop->result_row;            \
        for (int64_t row = 0, rows = ph_loop_rows(loop, extents); row < rows; row++) {             \
            const stream a = at_row(all_a, row), b = at_row(all_b, row), c = at_row(all_c, row),   \
                         d = at_row(all_d, row);                                                   \
            char *out = result + row * stride;                                                     \
            vec last = vzero();                                                                    \
            if (LANES > 1)                                                                         \
                last = name##_of(fetch(a, end), fetch(b, end), fetch(c, end), fetch(d, end));      \
            for (int64_t i = 0; i < end + (LANES == 1); i += LANES)                                \
                put(result_kind, out, i,                                                           \
                    name##_of(fetch(a, i), fetch(b, i), fetch(c, i), fetch(d, i)));                \
            if (LANES > 1)                                                                         \
                put(result_kind, out, end, last);                                                  \
        }                                                                                          \
        return NULL;                                                                               \
    }

/* `common` has a bit for each value of ph_loop.scalars that gets a loop of its own. The loop for
 * all others asks at every vector which operands are scalars. */
#define DEFINE_COMMON_LOOP(name, common, expression, ...)                                          \
    DEFINE_SWEEP(name, expression, __VA_ARGS__)                                                    \
    static phasor_status *name(const void *state, void *const *at, const int64_t *extents,         \
                               const ph_run *run)                                                  \
    {                                                                                              \
        const ph_loop *loop = state;                                                               \
        (void)run;                                                                                 \
        SWEEP_IF_COMMON(name, common, 0)                                                           \
        SWEEP_IF_COMMON(name, common, 2)                                                           \
        SWEEP_IF_COMMON(name, common, 4)                                                           \
        SWEEP_IF_COMMON(name, common, 6)                                                           \
        return name##_sweep(loop, at, extents, loop->scalars);                                     \
    }                                                                                              \
    struct ph_expects_a_semicolon

#define SWEEP_IF_COMMON(name, common, pattern)                                                     \
    if (LANES > 1 && (common) >> (pattern)&1 && loop->scalars == (pattern))                        \
        return name##_sweep(loop, at, extents, pattern);

enum { NO_SCALAR = 1 << 0, SCALAR_B = 1 << 2, SCALAR_C = 1 << 4, SCALAR_BC = 1 << 6 };

#define DEFINE_LOOP(name, expression, ...) DEFINE_COMMON_LOOP(name, 0, expression, __VA_ARGS__)

#endif
