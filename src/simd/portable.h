/* Plain forms of the operations in vector.h, for the targets that have nothing better. */
#ifndef PH_SIMD_PORTABLE_H
#define PH_SIMD_PORTABLE_H

PH_INLINE vec portable_fma(vec a, vec b, vec c)
{
    return a * b + c;
}

PH_INLINE vec portable_fms(vec a, vec b, vec c)
{
    return a * b - c;
}

PH_INLINE vec portable_fnma(vec a, vec b, vec c)
{
    return c - a * b;
}

PH_INLINE vec portable_min(vec a, vec b)
{
    return vselect((ivec)(a < b), a, b);
}

PH_INLINE vec portable_max(vec a, vec b)
{
    return vselect((ivec)(a > b), a, b);
}

PH_INLINE vec portable_sqrt(vec v)
{
    for (int i = 0; i < LANES; i++)
        v[i] = BY_PRECISION(__builtin_sqrtf, __builtin_sqrt)(v[i]);
    return v;
}

PH_INLINE vec portable_load_first(const real *p, size_t n)
{
#define IF_BELOW_N(i) ((i) < n ? p[i] : 0)
    return (vec){EACH_LANE(IF_BELOW_N)};
#undef IF_BELOW_N
}

PH_INLINE void portable_store_first(real *p, vec v, size_t n)
{
    PH_UNROLL
    for (size_t i = 0; i < LANES; i++)
        if (i < n)
            p[i] = v[i];
}

/* log2(LANES) perfect shuffles. */
PH_INLINE void portable_transpose(vec rows[LANES])
{
    PH_UNROLL
    for (int round = 0; round < __builtin_ctz(LANES); round++) {
        vec mixed[LANES + 1];
        PH_UNROLL
        for (int i = 0; i < LANES / 2; i++)
            vinterleave(rows[i], rows[i + LANES / 2], &mixed[2 * i], &mixed[2 * i + 1]);
        PH_UNROLL
        for (int i = 0; i < LANES; i++)
            rows[i] = mixed[i];
    }
}

#endif
