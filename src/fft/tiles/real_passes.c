/* The spectrum of a real signal in each lane, with no work on its mirror half.
 *
 * A pass of radix r folds the signal into r / 2 complex columns, each with every r-th bin, and a
 * shorter real signal that has the other bins. Which of bins k and -k a row ends up with, and where
 * it lies, is left to the planner. The inverse takes the same steps backwards. */
#include "fft/butterfly.h"

#if LANES > 1

#if HAS_LARGE_REAL_RADICES
#define REAL_RADICES(X) PH_FFT_REAL_RADICES(X) PH_FFT_LARGE_REAL_RADICES(X)
#else
#define REAL_RADICES PH_FFT_REAL_RADICES
#endif

enum { MOST_PAIRS = PH_FFT_MAX_FIXED_PRIME / 2 };

/* ---- Folds of 4 or an odd prime: x[j] to z[k - 1] = bin k, and to sums in x[0] and x[1] ---- */

PH_INLINE void fold(int size, vec *x, cvec *z)
{
    if (size == 4) {
        join_reals(BY_ADDERS, x[0], x[2], &x[0], &z->re);
        join_reals(BY_ADDERS, x[3], x[1], &x[1], &z->im);
        return;
    }
    vec first = x[0], sums[MOST_PAIRS], differences[MOST_PAIRS];
    PH_UNROLL
    for (int j = 0; j < size / 2; j++) {
        join_reals(BY_ADDERS, x[size - 1 - j], x[j + 1], &sums[j], &differences[j]);
        x[0] += sums[j];
    }
    PH_UNROLL
    for (int k = 1; k <= size / 2; k++) {
        cvec bin = {vfma(sums[0], cosine(size, k), first), differences[0] * sine(size, k)};
        PH_UNROLL
        for (int j = 1; j < size / 2; j++)
            bin = (cvec){vfma(sums[j], cosine(size, (j + 1) * k % size), bin.re),
                         vfma(differences[j], sine(size, (j + 1) * k % size), bin.im)};
        z[k - 1] = bin;
    }
}

PH_INLINE void unfold(int size, vec *x, const cvec *z)
{
    if (size == 4) {
        join_reals(BY_ADDERS, x[0], z->re, &x[0], &x[2]);
        join_reals(BY_ADDERS, x[1], z->im, &x[1], &x[3]);
        return;
    }
    vec first = x[0];
    PH_UNROLL
    for (int j = 1; j <= size / 2; j++) {
        vec even = vfma(z->re, cosine(size, j), first), odd = z->im * sine(size, j);
        PH_UNROLL
        for (int k = 1; k < size / 2; k++) {
            even = vfma(z[k].re, cosine(size, (k + 1) * j % size), even);
            odd = vfma(z[k].im, sine(size, (k + 1) * j % size), odd);
        }
        join_reals(BY_ADDERS, even, odd, &x[j], &x[size - j]);
        x[0] += z[j - 1].re;
    }
}

/* ---- Butterflies: a pass in registers, and then a smaller butterfly for what it leaves ---- */

/* The rows and the twiddles of a step. */
typedef struct cursor {
    cvec *rows;
    const real *twiddles;
} cursor;

PH_INLINE cursor after_step(cursor at, int size, int count)
{
    int columns = (size - 1) / 2;
    int twiddles = ph_fft_fold_has_twiddles(size, count) ? columns * (count - 1) : 0;
    return (cursor){at.rows + columns * count, at.twiddles + 2 * twiddles};
}

/* Which of a step's samples is number j of fold i. */
PH_INLINE int sample_of(int size, int count, int i, int j)
{
    return ((ph_fft_fold_has_twiddles(size, count) ? i : i * size) + j * count) % (size * count);
}

/* Where its sum j goes in the shorter signal. A fold of 4 leaves two sums, and the others one. */
PH_INLINE int sum_of(int size, int count, int i, int j)
{
    return sample_of(size, count, i, j) % (size == 4 ? 2 * count : count);
}

PH_INLINE void fold_all(int size, int count, const real *x, int64_t stride, vec *rest,
                        cvec *columns)
{
    PH_UNROLL
    for (int i = 0; i < count; i++) {
        vec samples[PH_FFT_MAX_FIXED_PRIME];
        cvec z[MOST_PAIRS];
        PH_UNROLL
        for (int j = 0; j < size; j++)
            samples[j] = vload(x + sample_of(size, count, i, j) * stride);
        fold(size, samples, z);
        rest[sum_of(size, count, i, 0)] = samples[0];
        if (size == 4)
            rest[sum_of(size, count, i, 1)] = samples[1];
        PH_UNROLL
        for (int k = 0; k < (size - 1) / 2; k++)
            columns[k * count + i] = z[k];
    }
}

PH_INLINE void unfold_all(int size, int count, real *x, int64_t stride, const vec *rest,
                          const cvec *columns)
{
    PH_UNROLL
    for (int i = 0; i < count; i++) {
        vec samples[PH_FFT_MAX_FIXED_PRIME];
        cvec z[MOST_PAIRS];
        PH_UNROLL
        for (int k = 0; k < (size - 1) / 2; k++)
            z[k] = columns[k * count + i];
        samples[0] = rest[sum_of(size, count, i, 0)];
        if (size == 4)
            samples[1] = rest[sum_of(size, count, i, 1)];
        unfold(size, samples, z);
        PH_UNROLL
        for (int j = 0; j < size; j++)
            vstore(x + sample_of(size, count, i, j) * stride, samples[j]);
    }
}

PH_INLINE void transform_columns(int size, int a, int b, butterfly_kind if_twiddled, const cvec *in,
                                 cvec *out, const real *twiddles)
{
    int count = a * b;
    PH_UNROLL
    for (int k = 0; k < (size - 1) / 2; k++) {
        const real *rows = (const real *)(in + k * count);
        butterfly(a, b,
                  (butterfly_io){ph_fft_fold_has_twiddles(size, count) ? if_twiddled : ROWS, rows,
                                 rows, ROW_REALS, (real *)(out + k * count), ROW_REALS,
                                 twiddles + 2 * k * (count - 1)});
    }
}

/* One or two sums are all that a butterfly leaves. */
#define DEFINE_END(size)                                                                           \
    PH_INLINE void forward_##size(const real *x, int64_t stride, vec *sums, int64_t gap,           \
                                  cursor at)                                                       \
    {                                                                                              \
        (void)at;                                                                                  \
        sums[0] = vload(x);                                                                        \
        sums[((size)-1) * gap] = vload(x + ((size)-1) * stride);                                   \
    }                                                                                              \
    PH_INLINE void inverse_##size(real *x, int64_t stride, const vec *sums, int64_t gap,           \
                                  cursor at)                                                       \
    {                                                                                              \
        (void)at;                                                                                  \
        vstore(x, sums[0]);                                                                        \
        vstore(x + ((size)-1) * stride, sums[((size)-1) * gap]);                                   \
    }
DEFINE_END(1)
DEFINE_END(2)

#define DEFINE_BUTTERFLIES(radix, size, a, b, left)                                                \
    BUTTERFLY void forward_##radix(const real *x, int64_t stride, vec *sums, int64_t gap,          \
                                   cursor at)                                                      \
    {                                                                                              \
        vec rest[left];                                                                            \
        cvec columns[(radix) / 2];                                                                 \
        fold_all(size, (a) * (b), x, stride, rest, columns);                                       \
        transform_columns(size, a, b, TWIDDLED_ROWS, columns, at.rows, at.twiddles);               \
        forward_##left((const real *)rest, LANES, sums, gap, after_step(at, size, (a) * (b)));     \
    }                                                                                              \
    BUTTERFLY void inverse_##radix(real *x, int64_t stride, const vec *sums, int64_t gap,          \
                                   cursor at)                                                      \
    {                                                                                              \
        vec rest[left];                                                                            \
        cvec columns[(radix) / 2];                                                                 \
        transform_columns(size, a, b, ROWS_THEN_TWIDDLES, at.rows, columns, at.twiddles);          \
        inverse_##left((real *)rest, LANES, sums, gap, after_step(at, size, (a) * (b)));           \
        unfold_all(size, (a) * (b), x, stride, rest, columns);                                     \
    }
REAL_RADICES(DEFINE_BUTTERFLIES)

/* ---- Passes ---- */

PH_INLINE vec *sums_of(const ph_fft_real_pass *pass, cvec *tile)
{
    return (vec *)(tile + pass->sums_row);
}

#define DEFINE_PASS(direction, radix, signal_type)                                                 \
    static void direction##_pass_##radix(const ph_fft_real_pass *pass, signal_type x, cvec *tile)  \
    {                                                                                              \
        vec *sums = sums_of(pass, tile);                                                           \
        for (int64_t i = 0, count = pass->count; i < count; i++)                                   \
            direction##_##radix(x + i * LANES, opaque(count * LANES), sums + i, count,             \
                                (cursor){tile + pass->row_of[i], pass->twiddles});                 \
    }
#define DEFINE_PASSES(radix, ...)                                                                  \
    DEFINE_PASS(forward, radix, const real *)                                                      \
    DEFINE_PASS(inverse, radix, real *)
REAL_RADICES(DEFINE_PASSES)

static const struct {
    void (*forward)(const ph_fft_real_pass *pass, const real *x, cvec *tile);
    void (*inverse)(const ph_fft_real_pass *pass, real *x, cvec *tile);
} passes[] = {
#define PASSES_OF(radix, ...) {forward_pass_##radix, inverse_pass_##radix},
    REAL_RADICES(PASSES_OF)};

void run_real_passes(const ph_fft_real_plan *plan, const real *signal, cvec *tile)
{
    for (const ph_fft_real_pass *pass = plan->passes; pass <= plan->last; pass++) {
        passes[pass->kind].forward(pass, signal, tile);
        for (int i = 0; i < pass->stage_count; i++)
            run_later_stage(pass->stages + i, tile + pass->row_of[0], tile + pass->sums_row);
        signal = (const real *)sums_of(pass, tile);
    }
    const vec *sums = (const vec *)signal;
    vec even = sums[0], odd = plan->length % 2 ? vzero() : sums[1];
    cset(tile, (cvec){even + odd, vzero()});
    cset(tile + 1, (cvec){even - odd, vzero()});
}

void run_inverse_real_passes(const ph_fft_real_plan *plan, cvec *tile, real *signal)
{
    vec first = tile[0].re, middle = plan->length % 2 ? vzero() : tile[1].re;
    cset(tile + plan->last->sums_row, (cvec){first + middle, first - middle});
    for (const ph_fft_real_pass *pass = plan->last + 1; pass-- > plan->passes;) {
        for (int i = pass->stage_count; i-- > 0;)
            run_stage_backwards(pass->stages + i, tile + pass->row_of[0], tile + pass->sums_row);
        passes[pass->kind].inverse(
            pass, pass > plan->passes ? (real *)sums_of(pass - 1, tile) : signal, tile);
    }
}

#endif
