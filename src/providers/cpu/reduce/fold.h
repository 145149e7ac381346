/* Vector pieces of reductions. `op` is SUM, SUM_SQUARE, PRODUCT, MIN or MAX, and a constant. */
#ifndef PH_PROVIDERS_CPU_REDUCE_FOLD_H
#define PH_PROVIDERS_CPU_REDUCE_FOLD_H

#include "kernel/primitive.h"
#include "simd/math.h"

PH_INLINE vec identity(ph_reduce_op op)
{
    return vsplat(op == PH_REDUCE_MIN   ? (real)INFINITY
                  : op == PH_REDUCE_MAX ? (real)-INFINITY
                                        : (real)(op == PH_REDUCE_PRODUCT));
}

/* An element as a partial result. */
PH_INLINE vec term(ph_reduce_op op, vec x)
{
    return op == PH_REDUCE_SUM_SQUARE ? x * x : x;
}

PH_INLINE vec combine(ph_reduce_op op, vec a, vec b)
{
    return op == PH_REDUCE_MIN       ? vminimum(a, b)
           : op == PH_REDUCE_MAX     ? vmaximum(a, b)
           : op == PH_REDUCE_PRODUCT ? a * b
                                     : a + b;
}

PH_INLINE ivec first_lanes(int64_t count)
{
    return (ivec)(vlane_index() < (lane_int)count);
}

/* One element from each of `count` columns. */
PH_INLINE vec load_across(const char *x, int64_t stride, int64_t count)
{
#define AT(i) *(const real *)(x + (i)*stride)
#define IF_COUNTED(i) ((i) < count ? AT(i) : 0)
#define EVEN(i) (2 * (i) + (2 * (i) >= LANES))
    if (stride == (int64_t)sizeof(real))
        return count == LANES ? vload((const real *)x)
                              : vload_first((const real *)x, (size_t)count);
    if (count < LANES)
        return (vec){EACH_LANE(IF_COUNTED)};
    if (stride == 2 * (int64_t)sizeof(real))
        return VSHUFFLE(vload((const real *)x), vload((const real *)x + LANES - 1), EVEN);
    return (vec){EACH_LANE(AT)};
}

/* The partial results of n adjacent elements, a lane each. */
PH_INLINE vec fold_line(ph_reduce_op op, const real *x, int64_t n)
{
    const int64_t group = 4 * (int64_t)LANES;
    /* One lane takes all of a block's terms, so it starts afresh now and then. */
    const bool restarts = LANES == 1 && op <= PH_REDUCE_SUM_SQUARE;
    vec partial = identity(op), earlier = {0};
    int64_t i = 0;
    for (; i + group <= n; i += group) {
        if (restarts && i % 128 == 0) {
            earlier += partial;
            partial = vzero();
        }
        const unaligned_vec *v = (const unaligned_vec *)(x + i);
        partial = combine(op, partial,
                          combine(op, combine(op, term(op, v[0]), term(op, v[1])),
                                  combine(op, term(op, v[2]), term(op, v[3]))));
    }
    if (restarts)
        partial += earlier;
    for (; i + LANES <= n; i += LANES)
        partial = combine(op, partial, term(op, vload(x + i)));
    if (i == n)
        return partial;
    vec rest = term(op, vload_first(x + i, (size_t)(n - i)));
    return combine(op, partial, vselect(first_lanes(n - i), rest, identity(op)));
}

/* Lane i of the result combines the lanes of partials[i]. They are overwritten. */
PH_INLINE vec fold_lanes(ph_reduce_op op, vec partials[LANES])
{
    PH_UNROLL
    for (int round = 1; round <= __builtin_ctz(LANES); round++) {
        const ptrdiff_t count = LANES >> round;
        PH_UNROLL
        for (ptrdiff_t i = 0; i < count; i++) {
            vec even, odd;
            vdeinterleave(partials[2 * i], partials[2 * i + 1], &even, &odd);
            partials[i] = combine(op, even, odd);
        }
    }
    return partials[0];
}

#endif
