/* Lines are normalised in groups, so that their statistics share vectors: a vector's worth of rows,
 * each read along its length, or some vectors of columns side by side. */
#include "providers/cpu/reduce/fold.h"
#include "providers/cpu/reduce/normalize.h"
#include "providers/cpu/stop.h"

/* Vectors between two roundings into a compensated total, and between two questions whether to
 * stop. */
enum { BLOCK = 64, STOP_PERIOD = 64 * BLOCK };
/* Columns are read a few rows at a time across this many vectors, to keep to long runs of memory.
 */
enum { GROUP_VECTORS = 16, GROUP_ROWS = 8 };

typedef struct line {
    real *at[PH_NORM_OPERANDS];
    int64_t steps[PH_NORM_OPERANDS]; /* from vector to vector */
    bool scale_varies, bias_varies;  /* from lane to lane */
    int64_t whole, rest;             /* full vectors, and the lanes of one more */
    int64_t width;                   /* the lanes of a "full" vector */
    const ph_stop *stop;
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

PH_INLINE vec nothing_yet(pass p)
{
    return identity(p == PEAK ? PH_REDUCE_MAX : PH_REDUCE_SUM);
}

/* Adds the vectors from `first` up to `end`. */
PH_INLINE vec sweep_block(pass p, const line *l, vec total, int64_t first, int64_t end, vec shift,
                          vec factor)
{
    int64_t i = first;
    for (; p <= SQUARES && end - i >= 2; i += 2)
        total = gather_up(p, total,
                          gather_up(p, visit(p, l, i, l->width, shift, factor),
                                    visit(p, l, i + 1, l->width, shift, factor)));
    for (; i < end; i++)
        total = gather_up(p, total, visit(p, l, i, l->width, shift, factor));
    return total;
}

PH_INLINE bool gives_up(const line *l, int64_t i)
{
    return i % STOP_PERIOD == 0 && l->whole > STOP_PERIOD && ph_gives_up(l->stop);
}

PH_INLINE void add_block(pass p, const line *l, vec block, vec *total, vec *lost)
{
    if (p == PEAK || p > EXPONENTIATE || l->whole <= BLOCK) {
        *total = gather_up(p, *total, block);
        return;
    }
    vec addend = block + *lost, sum = *total + addend;
    *lost = vkeep((ivec)(vabs(sum) < (real)INFINITY), addend - (sum - *total));
    *total = sum;
}

PH_INLINE vec sweep_row(pass p, bool is_short, const line *l, vec shift, vec factor)
{
    vec total = nothing_yet(p), lost = vzero();
    if (l->rest)
        total = vselect(first_lanes(l->rest), visit(p, l, l->whole, l->rest, shift, factor), total);
    if (is_short)
        return sweep_block(p, l, total, 0, l->whole, shift, factor);
    for (int64_t i = 0; i < l->whole && !gives_up(l, i); i += BLOCK)
        add_block(p, l,
                  sweep_block(p, l, nothing_yet(p), i, ph_min(i + BLOCK, l->whole), shift, factor),
                  &total, &lost);
    return total;
}

/* Rows of no more than a block have loops of their own, with little to do between two rows. */
typedef enum layout { COLUMNS, ROWS, SHORT_ROWS } layout;

/* Lane i of a statistic belongs to line i. */
typedef struct group {
    line first;
    int64_t lines;
    const ph_norm *norm;
    vec *shifts, *factors, *results;
} group;

PH_INLINE void sweep_columns(pass p, const group *g)
{
    const int64_t vectors = ph_ceil_div(g->lines, LANES), n = g->first.whole;
    vec blocks[GROUP_VECTORS], lost[GROUP_VECTORS];
    for (int64_t v = 0; v < vectors; v++) {
        blocks[v] = g->results[v] = nothing_yet(p);
        lost[v] = vzero();
    }
    for (int64_t i = 0; i < n && !gives_up(&g->first, i); i += GROUP_ROWS) {
        const int64_t end = ph_min(i + GROUP_ROWS, n);
        for (int64_t v = 0; v < vectors; v++) {
            line l = g->first;
            l.at[PH_NORM_X] += v * LANES;
            l.at[PH_NORM_Y] += v * LANES;
            l.at[PH_NORM_SCALE] += v * LANES * l.scale_varies;
            l.at[PH_NORM_BIAS] += v * LANES * l.bias_varies;
            l.width = ph_min(g->lines - v * LANES, LANES);
            blocks[v] = sweep_block(p, &l, blocks[v], i, end, g->shifts[v], g->factors[v]);
        }
        for (int64_t v = 0; p <= EXPONENTIATE && (end % BLOCK == 0 || end == n) && v < vectors;
             v++) {
            add_block(p, &g->first, blocks[v], &g->results[v], &lost[v]);
            blocks[v] = nothing_yet(p);
        }
    }
}

PH_INLINE void sweep_group(pass p, layout lines, const group *g)
{
    if (lines == COLUMNS) {
        sweep_columns(p, g);
        return;
    }
    vec partials[LANES];
    const real *shifts = (const real *)g->shifts, *factors = (const real *)g->factors;
    int64_t pitches[PH_NORM_OPERANDS];
    PH_UNROLL
    for (int i = 0; i < PH_NORM_OPERANDS; i++)
        pitches[i] = g->norm->strides[i][1];
    for (int64_t row = 0; row < g->lines; row++) {
        line l = g->first;
        PH_UNROLL
        for (int i = 0; i < PH_NORM_OPERANDS; i++)
            l.at[i] += row * pitches[i];
        partials[row] =
            sweep_row(p, lines == SHORT_ROWS, &l, vsplat(shifts[row]), vsplat(factors[row]));
    }
    if (p > EXPONENTIATE)
        return;
    for (int64_t row = g->lines; row < LANES; row++)
        partials[row] = vsplat(1);
    *g->results = fold_lanes(p == PEAK ? PH_REDUCE_MAX : PH_REDUCE_SUM, partials);
}

#define SET_EACH(statistic, value)                                                                 \
    for (int64_t v = 0; v < vectors; v++)                                                          \
    g->statistic[v] = (value)

PH_INLINE void normalize_group(layout lines, const group *g, real n)
{
    const ph_normalize_op op = g->norm->op;
    const int64_t vectors = lines == COLUMNS ? ph_ceil_div(g->lines, LANES) : 1;
    SET_EACH(shifts, g->factors[v] = vzero());
    if (op == PH_SOFTMAX || op == PH_LOG_SOFTMAX) {
        sweep_group(PEAK, lines, g);
        SET_EACH(shifts, g->results[v]);
    } else if (op == PH_STANDARDIZE) {
        sweep_group(TOTAL, lines, g);
        SET_EACH(shifts, g->results[v] / n);
    }
    if (op == PH_SOFTMAX) {
        sweep_group(EXPONENTIATE, lines, g);
        SET_EACH(factors, 1 / g->results[v]);
        sweep_group(RESCALE, lines, g);
    } else if (op == PH_LOG_SOFTMAX) {
        sweep_group(EXPONENTIALS, lines, g);
        SET_EACH(factors, vlog(g->results[v]));
        sweep_group(SUBTRACT, lines, g);
    } else {
        sweep_group(SQUARES, lines, g);
        SET_EACH(factors, 1 / vsqrt(g->results[v] / n + (real)g->norm->epsilon));
        sweep_group(AFFINE, lines, g);
    }
}

PH_INLINE phasor_status *normalize_tile(layout kind, const ph_norm *norm, void *const *at,
                                        const int64_t *extents, const ph_run *run)
{
    const bool by_rows = kind != COLUMNS;
    real defaults[PH_NORM_OPERANDS] = {[PH_NORM_SCALE] = 1, [PH_NORM_BIAS] = 0};
    const int64_t n = extents[0], most = by_rows ? LANES : GROUP_VECTORS * LANES;
    vec shifts[GROUP_VECTORS], factors[GROUP_VECTORS], results[GROUP_VECTORS];
    for (int64_t plane = 0; plane < extents[2]; plane++)
        for (int64_t first = 0; first < extents[1]; first += most) {
            group g = {{.scale_varies = norm->strides[PH_NORM_SCALE][!by_rows] != 0,
                        .bias_varies = norm->strides[PH_NORM_BIAS][!by_rows] != 0,
                        .whole = by_rows ? n / LANES : n,
                        .rest = by_rows ? n % LANES : 0,
                        .width = LANES,
                        .stop = run->stop},
                       ph_min(most, extents[1] - first),
                       norm,
                       shifts,
                       factors,
                       results};
            PH_UNROLL
            for (int i = 0; i < PH_NORM_OPERANDS; i++) {
                const int64_t *strides = norm->strides[i];
                real *base = norm->places[i] < 0 ? &defaults[i] : at[norm->places[i]];
                bool adjacent = by_rows && (i == PH_NORM_X || i == PH_NORM_Y);
                g.first.at[i] = base + plane * strides[2] + first * strides[1];
                g.first.steps[i] = adjacent ? LANES : strides[0] * (by_rows ? LANES : 1);
            }
            normalize_group(kind, &g, (real)n);
        }
    return n > STOP_PERIOD ? ph_check_stop(run->stop) : NULL;
}

static PH_NOINLINE phasor_status *normalize_long_rows(const void *state, void *const *at,
                                                      const int64_t *extents, const ph_run *run)
{
    return normalize_tile(ROWS, state, at, extents, run);
}

static phasor_status *normalize_rows(const void *state, void *const *at, const int64_t *extents,
                                     const ph_run *run)
{
    if (LANES == 1 || extents[0] > (int64_t)BLOCK * LANES)
        return normalize_long_rows(state, at, extents, run);
    return normalize_tile(SHORT_ROWS, state, at, extents, run);
}

static PH_NOINLINE phasor_status *normalize_columns(const void *state, void *const *at,
                                                    const int64_t *extents, const ph_run *run)
{
    return normalize_tile(COLUMNS, state, at, extents, run);
}

/* Turns rows into columns on the stack, and back. */
static phasor_status *normalize_tiny_rows(const void *state, void *const *at,
                                          const int64_t *extents, const ph_run *run)
{
    enum { WIDTH = 64 };
    _Alignas(vec) real columns[PH_TINY_ROW][WIDTH];
    const ph_norm *given = state;
    ph_norm turned = *given;
    void *places[PH_NORM_OPERANDS];
    for (int i = 0; i < PH_NORM_OPERANDS; i++) {
        turned.places[i] = (int8_t)(given->places[i] < 0 ? -1 : i);
        places[i] = given->places[i] < 0 ? NULL : at[given->places[i]];
        if (i == PH_NORM_X || i == PH_NORM_Y) {
            turned.strides[i][0] = WIDTH, turned.strides[i][1] = 1;
            places[i] = columns;
        }
    }
    const int64_t x_row = given->strides[PH_NORM_X][1], y_row = given->strides[PH_NORM_Y][1];
    for (int64_t first = 0, n = extents[0]; first < extents[1]; first += WIDTH) {
        const real *x = (const real *)at[given->places[PH_NORM_X]] + first * x_row;
        real *y = (real *)at[given->places[PH_NORM_Y]] + first * y_row;
        int64_t rows = ph_min(extents[1] - first, WIDTH);
        for (int64_t k = 0; k < n; k++)
            for (int64_t row = 0; row < rows; row++)
                columns[k][row] = x[row * x_row + k];
        PH_TRY(normalize_columns(&turned, places, (const int64_t[]){n, rows, 1}, run));
        for (int64_t k = 0; k < n; k++)
            for (int64_t row = 0; row < rows; row++)
                y[row * y_row + k] = columns[k][row];
    }
    return NULL;
}

const ph_norm_loops PH_VARIANT(ph_vector_norms) = {normalize_rows, normalize_columns,
                                                   normalize_tiny_rows};
