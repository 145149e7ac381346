/* Lines of 4 or 8 rows, which never leave the registers. An inverse transform is a forward one with
 * the real and imaginary parts swapped on both sides. */
#include "fft/lines/across.h"

enum { MOST_ROWS = 8 };

PH_INLINE cvec swapped_if(bool inverse, cvec x)
{
    return inverse ? (cvec){x.im, x.re} : x;
}

PH_INLINE void transform_lanes(const real *line, int count, bool inverse, const cvec *twiddles,
                               cvec *rows)
{
    PH_UNROLL
    for (int k = 0; k < count; k++) {
        vload_pairs(line + k * ROW_REALS, &rows[k].re, &rows[k].im);
        rows[k] = swapped_if(inverse, rows[k]);
    }
    dft(count, rows, BY_ALL_UNITS);
    PH_UNROLL
    for (int k = 0; k < count; k++)
        rows[k] = cmul(rows[k], cheld(cget(twiddles + k)));
}

PH_INLINE void transform_one(const real *in, real *out, int count, bool inverse,
                             const cvec *twiddles, const cvec *turns)
{
    cvec rows[MOST_ROWS];
    transform_lanes(in, count, inverse, twiddles, rows);
    PH_UNROLL
    for (int k = 0; k < count; k += BLOCK_ROWS) {
        cvec block[BLOCK_ROWS];
        PH_UNROLL
        for (int set = 0; set < SETS; set++) {
            cvec x[GROUPS];
            PH_UNROLL
            for (int i = 0; i < GROUPS; i++)
                x[i] = rows[k + i * SETS + set];
            join_groups(x, set, BY_ALL_UNITS, block);
        }
        PH_UNROLL
        for (int slice = 0; slice < SLICES; slice++) {
            const cvec *x = join_in_groups(block, slice, turns);
            PH_UNROLL
            for (int j = 0; j < GROUP_LANES; j++) {
                cvec y = swapped_if(inverse, x[j]);
                vec low, high;
                vzip(y.re, y.im, &low, &high);
                vstore(out + 2 * (k + count * result_of(slice, j, 0)), low);
                vstore(out + 2 * (k + count * result_of(slice, j, 1)) + offset_of(1), high);
            }
        }
    }
}

/* Where 4 rows are only one set, two lines make up a block. */
PH_INLINE void transform_two(const real *const in[2], real *const out[2], bool inverse,
                             const cvec *twiddles, const cvec *turns)
{
#if LANES == 16
#define FIRST(i) ((i) % 2 * LANES + (i) % 8 / 2 * 4 + (i) / 8 * 2)
#define SECOND(i) (FIRST(i) + 1)
    cvec block[BLOCK_ROWS];
    PH_UNROLL
    for (int set = 0; set < SETS; set++) {
        cvec rows[GROUPS];
        transform_lanes(in[set], GROUPS, inverse, twiddles, rows);
        join_groups(rows, set, BY_ALL_UNITS, block);
    }
    PH_UNROLL
    for (int slice = 0; slice < SLICES; slice++) {
        const cvec *x = join_in_groups(block, slice, turns);
        PH_UNROLL
        for (int j = 0; j < GROUP_LANES; j++) {
            cvec y = swapped_if(inverse, x[j]);
            vstore(out[0] + 2 * GROUPS * result_of(slice, j, 0), VSHUFFLE(y.re, y.im, FIRST));
            vstore(out[1] + 2 * GROUPS * result_of(slice, j, 0), VSHUFFLE(y.re, y.im, SECOND));
        }
    }
#undef FIRST
#undef SECOND
#else
    (void)in, (void)out, (void)inverse, (void)twiddles, (void)turns;
#endif
}

PH_INLINE void transform_all(const ph_fft_line_plan *plan, bool inverse, const real *in,
                             int64_t in_step, real *out, int64_t out_step, int64_t count)
{
    const cvec *twiddles = plan->lane_twiddles, *turns = plan->turns;
    if (plan->columns->length == MOST_ROWS) {
        for (int64_t i = 0; i < count; i++)
            transform_one(in + i * in_step, out + i * out_step, MOST_ROWS, inverse, twiddles,
                          turns);
    } else if (BLOCK_ROWS < (int)MOST_ROWS) {
        for (int64_t i = 0; i < count; i++)
            transform_one(in + i * in_step, out + i * out_step, 4, inverse, twiddles, turns);
    } else {
        for (int64_t i = 0; i < count; i += 2) {
            int64_t other = ph_min(i + 1, count - 1);
            transform_two((const real *[]){in + i * in_step, in + other * in_step},
                          (real *[]){out + i * out_step, out + other * out_step}, inverse, twiddles,
                          turns);
        }
    }
}

void transform_short_lines(const ph_fft_line_plan *plan, const real *in, int64_t in_step, real *out,
                           int64_t out_step, int64_t count)
{
    if (LANES == 1)
        return;
    if (plan->inverse)
        transform_all(plan, true, in, in_step, out, out_step, count);
    else
        transform_all(plan, false, in, in_step, out, out_step, count);
}
