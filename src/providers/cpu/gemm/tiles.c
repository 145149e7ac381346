#include "providers/cpu/gemm/tiles.h"

enum { MAX_SUMS = PH_TILE_ROWS * PANEL_VECTORS };

/* In all of these, `rows` and `vectors` are constants, so that `sums` lives in registers. */
#define FOR_EACH_SUM(i)                                                                            \
    PH_UNROLL                                                                                      \
    for (int i = 0; (i) < rows * vectors; (i)++) /* NOLINT(bugprone-macro-parentheses) */

#define MAY_BE_PARTIAL(i) (MASKS_ARE_FREE && (i) % vectors == vectors - 1)

PH_INLINE void add_step(vec *sums, int rows, int vectors, const real *a, int64_t a_row,
                        const real *b, int64_t b_panel)
{
    FOR_EACH_SUM (i) {
        /* The factors that are fewer stay in registers while the others pass through. */
        int row = rows < vectors ? i % rows : i / vectors;
        int v = rows < vectors ? i / rows : i % vectors;
        vec weights = vload(b + v / PANEL_VECTORS * b_panel + (int64_t)(v % PANEL_VECTORS) * LANES);
        sums[row * vectors + v] = vfma(vsplat(a[row * a_row]), weights, sums[row * vectors + v]);
    }
}

PH_INLINE void multiply(vec *sums, int rows, int vectors, const strip *s, const real *a)
{
    const real *b = s->b;
    int64_t a_row = s->a_strides.row, a_step = s->a_strides.column, left = s->depth;
    int64_t b_step = s->b_step, b_panel = s->b_panel;
    FOR_EACH_SUM (i)
        sums[i] = vzero();
    if (rows == 1 && s->picks) {
        for (const uint16_t *k = s->picks; left > 0; left--, k++)
            add_step(sums, rows, vectors, a + *k, a_row, b + *k * b_step, b_panel);
        return;
    }
    /* Few sums would wait on their own latency, so alternate steps go to a second set. */
    if (rows * vectors <= 4) {
        vec others[4] = {0};
        for (; left >= 2; left -= 2, a += 2 * a_step, b += 2 * b_step) {
            add_step(sums, rows, vectors, a, a_row, b, b_panel);
            add_step(others, rows, vectors, a + a_step, a_row, b + b_step, b_panel);
        }
        FOR_EACH_SUM (i)
            sums[i] += others[i];
    }
    for (; left > 0; left--, a += a_step, b += b_step)
        add_step(sums, rows, vectors, a, a_row, b, b_panel);
}

PH_INLINE void activate(vec *sums, int rows, int vectors, const ph_activation *activation)
{
    if (activation->kind == PH_ACTIVATION_CLAMP) {
        vec low = vsplat((real)activation->low), high = vsplat((real)activation->high);
        FOR_EACH_SUM (i)
            sums[i] = vmin(high, vmax(low, sums[i]));
    } else {
        vec slope = vsplat((real)activation->slope);
        FOR_EACH_SUM (i)
            sums[i] = vselect((ivec)(sums[i] < 0), sums[i] * slope, sums[i]);
    }
}

PH_INLINE void finish(vec *sums, int rows, int vectors, const strip *s, int64_t row, int64_t column,
                      size_t last_lanes)
{
    if (s->addend) {
        int64_t pitch = s->addend_strides.row;
        const real *addend = s->addend + row * pitch;
        if (s->addend_strides.column) {
            FOR_EACH_SUM (i) {
                const real *from = addend + i / vectors * pitch + column + i % vectors * LANES;
                sums[i] += MAY_BE_PARTIAL(i) ? vload_first(from, last_lanes) : vload(from);
            }
        } else {
            FOR_EACH_SUM (i)
                sums[i] += vsplat(addend[i / vectors * pitch]);
        }
    }
    if (s->activation)
        activate(sums, rows, vectors, s->activation);
    int64_t pitch = s->y_row;
    real *y = s->y + row * pitch + column;
    FOR_EACH_SUM (i) {
        if (MAY_BE_PARTIAL(i))
            vstore_first(y + i / vectors * pitch + i % vectors * LANES, sums[i], last_lanes);
        else
            vstore(y + i / vectors * pitch + i % vectors * LANES, sums[i]);
    }
}

PH_INLINE void fetch_ahead(const strip *s, int64_t row)
{
    enum { LINE = PH_ALIGNMENT / sizeof(real), SECOND_CACHE = 2 };
    int64_t first = row / PH_TILE_ROWS * s->ahead_rows;
    for (int64_t k = first, end = ph_min(first + s->ahead_rows, s->depth); k < end; k++) {
        PH_UNROLL
        for (int i = PANEL_WIDTH - 1; i >= 0; i -= LINE)
            __builtin_prefetch(s->ahead + k * s->ahead_step + i, 0, SECOND_CACHE);
    }
    for (int64_t r = row; r < row + PH_TILE_ROWS; r++) {
        PH_UNROLL
        for (int i = PANEL_WIDTH - 1; i >= 0; i -= LINE)
            __builtin_prefetch(s->y + r * s->y_row + i);
    }
}

PH_INLINE void run_tiles(int rows, int vectors, const strip *s, int64_t row, int64_t end)
{
    do {
        vec sums[MAX_SUMS];
        if (rows == PH_TILE_ROWS && vectors == PANEL_VECTORS && s->ahead)
            fetch_ahead(s, row);
        multiply(sums, rows, vectors, s, s->a + row * s->a_strides.row);
        finish(sums, rows, vectors, s, row, 0, s->last_lanes);
        row += rows;
    } while (rows == PH_TILE_ROWS && row < end);
}

#define EACH_HEIGHT(f, vectors)                                                                    \
    f(1, vectors) f(2, vectors) f(3, vectors) f(4, vectors) f(5, vectors) f(6, vectors)
#if VECTOR_REGISTERS == 32
#define EACH_TILE(f) EACH_HEIGHT(f, 1) EACH_HEIGHT(f, 2) EACH_HEIGHT(f, 3) EACH_HEIGHT(f, 4) f(1, 8)
#else
#define EACH_TILE(f) EACH_HEIGHT(f, 1) EACH_HEIGHT(f, 2) f(1, 4) f(2, 4) f(3, 4) f(1, 8)
#endif

#define DEFINE_TILE(rows, vectors)                                                                 \
    static void tile_##rows##x##vectors(const strip *s, int64_t row, int64_t end)                  \
    {                                                                                              \
        run_tiles(rows, vectors, s, row, end);                                                     \
    }
EACH_TILE(DEFINE_TILE)

#define LIST_TILE(rows, vectors) [(rows)-1][(vectors)-1] = tile_##rows##x##vectors,
tile_fn *const PH_VARIANT(ph_gemm_tiles)[PH_TILE_ROWS][MAX_TILE_VECTORS] = {EACH_TILE(LIST_TILE)};

/* ---- Dot products ---- */

/* Lane i is the dot product of `a` with the column at b + i * pitch. */
PH_INLINE vec dot_columns(const real *a, const real *b, int64_t pitch, int64_t depth)
{
    vec sums[LANES] = {0};
    int64_t k = 0;
    for (; k + LANES <= depth; k += LANES) {
        PH_UNROLL
        for (int i = 0; i < LANES; i++)
            sums[i] = vfma(vload(a + k), vload(b + i * pitch + k), sums[i]);
    }
    if (k < depth) {
        size_t left = (size_t)(depth - k);
        PH_UNROLL
        for (int i = 0; i < LANES; i++)
            sums[i] = vfma(vload_first(a + k, left), vload_first(b + i * pitch + k, left), sums[i]);
    }
    vtranspose(sums);
    PH_UNROLL
    for (int i = LANES - 1; i > 0; i--)
        sums[(i - 1) / 2] += sums[i];
    return sums[0];
}

static real dot(const real *a, const real *b, int64_t depth)
{
    vec even = vzero(), odd = vzero();
    int64_t k = 0;
    for (; depth - k >= (int64_t)2 * LANES; k += (int64_t)2 * LANES) {
        even = vfma(vload(a + k), vload(b + k), even);
        odd = vfma(vload(a + k + LANES), vload(b + k + LANES), odd);
    }
    for (; k < depth; k += LANES) {
        size_t left = (size_t)ph_min(depth - k, LANES);
        even = vfma(vload_first(a + k, left), vload_first(b + k, left), even);
    }
    return vsum(even + odd);
}

void PH_VARIANT(ph_gemm_dots)(const strip *s, int64_t rows, int64_t columns)
{
    for (int64_t column = 0; column < columns; column += LANES) {
        const real *b = s->b + column * s->b_step;
        for (int64_t row = 0; row < rows; row++) {
            const real *a = s->a + row * s->a_strides.row;
            vec sums = vzero();
            if (columns - column >= LANES)
                sums = dot_columns(a, b, s->b_step, s->depth);
            else
                for (lane_int i = 0; i < columns - column; i++)
                    sums = vselect((ivec)(vlane_index() == i),
                                   vsplat(dot(a, b + i * s->b_step, s->depth)), sums);
            finish(&sums, 1, 1, s, row, column, columns - column > LANES ? LANES : s->last_lanes);
        }
    }
}
