/* Transforms across the lanes of a block of rows, all in registers.
 *
 * A transform of LANES points is one across the groups and one inside them, each next to its own
 * half of the transpose. That takes only LANES / 2 rows at a time, whose results make whole vectors
 * of pairs. A block's vectors go by (slice, j, half): see result_of() and offset_of(). */
#ifndef PH_FFT_ACROSS_H
#define PH_FFT_ACROSS_H

#include "fft/butterfly.h"

enum {
    BLOCK_ROWS = GROUPS > 1 ? LANES / 2 : LANES,
    SETS = BLOCK_ROWS / GROUPS,       /* row r is in set r % SETS */
    SLICES = BLOCK_ROWS / GROUP_LANES /* of GROUP_LANES rows each, after the first step */
};

/* Which of the LANES results a vector of pairs holds, for LANES / 2 neighbouring rows. */
PH_INLINE int result_of(int slice, int j, int half)
{
    return GROUPS > 1 ? 2 * slice + half + GROUPS * j : j;
}

/* Twice the first of those rows. */
PH_INLINE int offset_of(int half)
{
    return GROUPS > 1 ? 0 : half * LANES;
}

PH_INLINE void transpose_rows(cvec *x, bool of_groups)
{
    int count = of_groups ? GROUPS : GROUP_LANES;
    vec re[4], im[4];
    PH_UNROLL
    for (int i = 0; i < count; i++) {
        re[i] = x[i].re;
        im[i] = x[i].im;
    }
    if (of_groups) {
        vtranspose_groups(re);
        vtranspose_groups(im);
    } else {
        vtranspose_in_groups(re);
        vtranspose_in_groups(im);
    }
    PH_UNROLL
    for (int i = 0; i < count; i++)
        x[i] = (cvec){re[i], im[i]};
}

PH_INLINE void turn_slice(cvec *x, int slice, const cvec *turns)
{
    PH_UNROLL
    for (int j = 1; GROUPS > 1 && j < GROUP_LANES; j++)
        x[j] = cmul(x[j], cheld(cget(turns + slice * (GROUP_LANES - 1) + j - 1)));
}

/* Takes the GROUPS rows of a set into the block. */
PH_INLINE void join_groups(cvec *rows, int set, joining how, cvec *block)
{
    transpose_rows(rows, true);
    dft(GROUPS, rows, how);
    PH_UNROLL
    for (int i = 0; i < GROUPS; i++)
        block[i * SETS + set] = rows[i];
}

/* Returns the slice's results, zipped. */
PH_INLINE const cvec *join_in_groups(cvec *block, int slice, const cvec *turns)
{
    cvec *x = block + slice * GROUP_LANES;
    transpose_rows(x, false);
    turn_slice(x, slice, turns);
    dft(GROUP_LANES, x, BY_ADDERS);
    return x;
}

/* The same two steps in the other order, from zipped pairs to rows. */
PH_INLINE void split_in_groups(cvec *block, int slice, const cvec *turns)
{
    cvec *x = block + slice * GROUP_LANES;
    dft(GROUP_LANES, x, BY_ADDERS);
    turn_slice(x, slice, turns);
    transpose_rows(x, false);
}

PH_INLINE void split_groups(const cvec *block, int set, cvec *rows)
{
    PH_UNROLL
    for (int i = 0; i < GROUPS; i++)
        rows[i] = block[i * SETS + set];
    dft(GROUPS, rows, BY_ADDERS);
    transpose_rows(rows, true);
}

/* Fetches as much of another line as `count` rows from `row` on hold. */
PH_INLINE void fetch_line(const void *line, int64_t row, int count)
{
    if (!line)
        return;
    const char *start = (const char *)line + opaque(row * (int64_t)sizeof(cvec));
    PH_UNROLL
    for (size_t at = 0; at < count * sizeof(cvec); at += PH_ALIGNMENT)
        __builtin_prefetch(start + at, 0, 2);
}

#endif
