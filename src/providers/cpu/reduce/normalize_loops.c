/* Lines are normalised a vector's worth at a time, so that their statistics share a vector: either
 * that many rows, each read along its length, or as many columns side by side. */
#include "providers/cpu/reduce/fold.h"
#include "providers/cpu/reduce/normalize.h"

/* Vectors between two roundings into a compensated total. */
enum { BLOCK = 64 };

typedef struct line {
    real *at[PH_NORM_OPERANDS];
    int64_t steps[PH_NORM_OPERANDS]; /* from vector to vector */
    bool scale_varies, bias_varies;  /* from lane to lane */
    int64_t whole, rest;             /* full vectors, and the lanes of one more */
    int64_t width;                   /* the lanes of a "full" vector */
} line;

/* A pass over a line, given two numbers about it. */
typedef enum pass {
    PEAK,         /* finds the greatest */
    TOTAL,        /* sums x */
    SQUARES,      /* sums (x - shift)^2 */
    EXPONENTIALS, /* sums exp(x - shift) */
    EXPONENTIATE, /* the same, leaving the terms in y */
    RESCALE,      /* y *= factor */
    SUBTRACT,     /* y = x - shift - factor */
    AFFINE        /* y = (x - shift) * factor * scale + bias */
} pass;

PH_INLINE vec get(const line *l, int operand, int64_t i, int64_t lanes)
{
    const real *p = l->at[operand] + i * l->steps[operand];
    if ((operand == PH_NORM_SCALE && !l->scale_varies) ||
        (operand == PH_NORM_BIAS && !l->bias_varies))
        return vsplat(*p);
    return lanes == LANES ? vload(p) : vload_first(p, (size_t)lanes);
}

PH_INLINE vec visit(pass p, const line *l, int64_t i, int64_t lanes, vec shift, vec factor)
{
    vec v = get(l, p == RESCALE ? PH_NORM_Y : PH_NORM_X, i, lanes);
    if (p != PEAK && p != TOTAL && p != RESCALE)
        v -= shift;
    if (p == SQUARES)
        v *= v;
    if (p == EXPONENTIALS || p == EXPONENTIATE)
        v = vexp_nonpositive(v);
    if (p == RESCALE || p == AFFINE)
        v *= factor;
    if (p == SUBTRACT)
        v -= factor;
    if (p == AFFINE)
        v = vfma(v, get(l, PH_NORM_SCALE, i, lanes), get(l, PH_NORM_BIAS, i, lanes));
    real *y = l->at[PH_NORM_Y] + i * l->steps[PH_NORM_Y];
    if (p >= EXPONENTIATE && lanes == LANES)
        vstore(y, v);
    else if (p >= EXPONENTIATE)
        vstore_first(y, v, (size_t)lanes);
    return v;
}

/* A NaN need not become the peak, since it reaches the sum of exponentials anyway. */
PH_INLINE vec gather_up(pass p, vec a, vec b)
{
    return p == PEAK ? (vec)vmax(b, a) : a + b;
}

PH_INLINE vec sweep(pass p, const line *l, vec shift, vec factor)
{
    const vec none = identity(p == PEAK ? PH_REDUCE_MAX : PH_REDUCE_SUM);
    vec total = none, lost = vzero();
    if (l->rest)
        total = vselect(first_lanes(l->rest), visit(p, l, l->whole, l->rest, shift, factor), none);
    for (int64_t i = 0; i < l->whole;) {
        vec block = none;
        for (int64_t end = ph_min(i + BLOCK, l->whole); i < end; i++)
            block = gather_up(p, block, visit(p, l, i, l->width, shift, factor));
        if (p == PEAK || p > EXPONENTIATE || l->whole <= BLOCK) {
            total = gather_up(p, total, block);
            continue;
        }
        vec addend = block + lost, sum = total + addend;
        lost = vkeep((ivec)(vabs(sum) < (real)INFINITY), addend - (sum - total));
        total = sum;
    }
    return total;
}

typedef struct group {
    line first;
    int64_t rows; /* 0 for columns */
    const ph_norm *norm;
} group;

/* Lane i of `shift`, `factor` and the result belongs to line i. */
PH_INLINE vec sweep_group(pass p, bool by_rows, const group *g, vec shift, vec factor)
{
    if (!by_rows)
        return sweep(p, &g->first, shift, factor);
    vec partials[LANES];
    real shifts[LANES], factors[LANES];
    vstore(shifts, shift);
    vstore(factors, factor);
    for (int64_t row = 0; row < g->rows; row++) {
        line l = g->first;
        PH_UNROLL
        for (int i = 0; i < PH_NORM_OPERANDS; i++)
            l.at[i] += row * g->norm->strides[i][1];
        partials[row] = sweep(p, &l, vsplat(shifts[row]), vsplat(factors[row]));
    }
    if (p > EXPONENTIATE)
        return vzero();
    for (int64_t row = g->rows; row < LANES; row++)
        partials[row] = vsplat(1);
    return fold_lanes(p == PEAK ? PH_REDUCE_MAX : PH_REDUCE_SUM, partials);
}

PH_INLINE void normalize_group(bool by_rows, const group *g, real n)
{
    ph_normalize_op op = g->norm->op;
    if (op == PH_SOFTMAX || op == PH_LOG_SOFTMAX) {
        vec peak = sweep_group(PEAK, by_rows, g, vzero(), vzero());
        if (op == PH_SOFTMAX)
            sweep_group(RESCALE, by_rows, g, peak,
                        1 / sweep_group(EXPONENTIATE, by_rows, g, peak, peak));
        else
            sweep_group(SUBTRACT, by_rows, g, peak,
                        vlog(sweep_group(EXPONENTIALS, by_rows, g, peak, peak)));
        return;
    }
    vec mean =
        op == PH_STANDARDIZE ? sweep_group(TOTAL, by_rows, g, vzero(), vzero()) / n : vzero();
    vec variance = sweep_group(SQUARES, by_rows, g, mean, mean) / n;
    sweep_group(AFFINE, by_rows, g, mean, 1 / vsqrt(variance + (real)g->norm->epsilon));
}

PH_INLINE void normalize_tile(bool by_rows, const ph_norm *norm, void *const *at,
                              const int64_t *extents)
{
    real defaults[PH_NORM_OPERANDS] = {[PH_NORM_SCALE] = 1, [PH_NORM_BIAS] = 0};
    int64_t n = extents[0];
    for (int64_t plane = 0; plane < extents[2]; plane++)
        for (int64_t first = 0; first < extents[1]; first += LANES) {
            int64_t lines = ph_min(LANES, extents[1] - first);
            group g = {{.scale_varies = norm->strides[PH_NORM_SCALE][!by_rows] != 0,
                        .bias_varies = norm->strides[PH_NORM_BIAS][!by_rows] != 0,
                        .whole = by_rows ? n / LANES : n,
                        .rest = by_rows ? n % LANES : 0,
                        .width = by_rows ? LANES : lines},
                       by_rows ? lines : 0,
                       norm};
            PH_UNROLL
            for (int i = 0; i < PH_NORM_OPERANDS; i++) {
                const int64_t *strides = norm->strides[i];
                real *base = norm->places[i] < 0 ? &defaults[i] : at[norm->places[i]];
                bool adjacent = by_rows && (i == PH_NORM_X || i == PH_NORM_Y);
                g.first.at[i] = base + plane * strides[2] + first * strides[1];
                g.first.steps[i] = adjacent ? LANES : strides[0] * (by_rows ? LANES : 1);
            }
            normalize_group(by_rows, &g, (real)n);
        }
}

static phasor_status *normalize_rows(const void *state, void *const *at, const int64_t *extents,
                                     void *scratch)
{
    (void)scratch;
    normalize_tile(true, state, at, extents);
    return NULL;
}

static phasor_status *normalize_columns(const void *state, void *const *at, const int64_t *extents,
                                        void *scratch)
{
    (void)scratch;
    normalize_tile(false, state, at, extents);
    return NULL;
}

const ph_norm_loops PH_VARIANT(ph_vector_norms) = {normalize_rows, normalize_columns};
