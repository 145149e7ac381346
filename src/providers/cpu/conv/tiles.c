#include "providers/cpu/conv/tiles.h"

enum { MAX_WIDTH = PH_TILE_WIDTH(1, TILE_SUMS) };

/* `height` and `width` are constants in these, so that the sums live in registers. */
#define FOR_EACH_SUM(i)                                                                            \
    PH_UNROLL                                                                                      \
    for (int i = 0; (i) < height * width; (i)++) /* NOLINT(bugprone-macro-parentheses) */

/* A run of equal tiles along rows. */
typedef struct tile_run {
    const real *weights, *in;
    real *out;
    int64_t last; /* where a tile's last vector starts: at a row's end, it overlaps its neighbour */
    int64_t count, weights_step, in_step, out_step;
} tile_run;

/* The upper half of the filters start at `upper`, and the others at `lower`. */
PH_INLINE void add_row_step(vec *sums, int height, int width, const real *upper, const real *lower,
                            int64_t filter_step, const real *in, int64_t last)
{
    __asm__("" : "+r"(in)); /* one address for all the loads */
    FOR_EACH_SUM (i) {
        /* The factors that are fewer stay in registers while the others pass through. */
        int r = height < width ? i % height : i / width,
            v = height < width ? i / height : i % width;
        vec inputs = vload(in + (v < width - 1 ? (int64_t)v * LANES : last));
        real weight =
            r < height / 2 ? upper[r * filter_step] : lower[(r - height / 2) * filter_step];
        sums[r * width + v] = vfma(vsplat(weight), inputs, sums[r * width + v]);
    }
}

PH_INLINE int64_t place_of(int sum, int width, int64_t out_step, int64_t last)
{
    return sum / width * out_step +
           (sum % width < width - 1 ? (int64_t)(sum % width) * LANES : last);
}

PH_INLINE void store_row_tile(const vec *sums, int height, int width, real *out, int64_t out_step,
                              int64_t last)
{
    FOR_EACH_SUM (i)
        vstore(out + place_of(i, width, out_step, last), sums[i]);
}

/* A long sum starts afresh after each stretch. Its rounding error then hardly grows with depth. */
PH_INLINE int64_t stretch_end(int64_t first, int64_t depth)
{
    enum { STRETCH = 128 };
    return depth - first <= STRETCH * 3 / 2 ? depth : first + STRETCH;
}

/* Returns `is_last`, and then `sums` are whole. */
PH_INLINE bool end_stretch(vec *sums, vec *totals, int count, bool is_first, bool is_last)
{
    if (!is_first) {
        PH_UNROLL
        for (int i = 0; i < count; i++)
            sums[i] += totals[i]; /* NOLINT(clang-analyzer-core.uninitialized.Assign) */
    }
    if (is_last)
        return true;
    PH_UNROLL
    for (int i = 0; i < count; i++) {
        totals[i] = sums[i];
        sums[i] = vzero();
    }
    __asm__("" : : "r"(totals) : "memory"); /* the totals must not compete for registers */
    return false;
}

PH_INLINE void row_tiles(int height, int width, const row_product *p, const tile_run *run)
{
    const int32_t *offsets = p->offsets;
    int64_t last = run->last;
    for (int64_t tile = 0; tile < run->count; tile++) {
        const real *weights = run->weights + tile * run->weights_step;
        const real *in = run->in + tile * run->in_step;
        const void **wishes = NULL;
        int64_t granted = 0;
        if (height == TILE_HEIGHT && p->wishes) {
            wishes = p->wishes->next;
            granted = ph_min((p->wishes->end - wishes) / 2, p->wishes->pace);
            p->wishes->next += 2 * granted;
        }
        vec sums[TILE_SUMS], totals[TILE_SUMS];
        FOR_EACH_SUM (i)
            sums[i] = vsplat(weights[i / width]);
        for (int64_t k = 0, first = 0, depth = p->depth;; first = k) {
            int64_t end = height < TILE_HEIGHT ? depth : stretch_end(k, depth);
            for (int64_t wished = ph_min(granted, end); k < wished; k++) {
                __builtin_prefetch(wishes[2 * k], 0, 2);
                __builtin_prefetch(wishes[2 * k + 1], 0, 2);
                weights += height;
                add_row_step(sums, height, width, weights, weights + height / 2, 1, in + offsets[k],
                             last);
            }
            for (; k < end; k++) {
                weights += height;
                add_row_step(sums, height, width, weights, weights + height / 2, 1, in + offsets[k],
                             last);
            }
            if (height < TILE_HEIGHT ||
                end_stretch(sums, totals, height * width, first == 0, k == depth))
                break;
        }
        activate_all(sums, height * width, p->activation);
        store_row_tile(sums, height, width, run->out + tile * run->out_step, p->out_step, last);
    }
}

/* Some weights of each of a panel's unpacked filters, and a tile of their outputs. */
typedef struct loose_part {
    int64_t filter, first, end; /* the weights */
    int64_t start, last;        /* as in tile_run */
} loose_part;

/* The next panel's weights. They may lie behind the last. */
PH_INLINE void fetch_panel(const real *weights, int64_t step, int64_t first, int64_t end)
{
    for (int64_t k = first; k < end; k += PH_ALIGNMENT / sizeof(real)) {
        PH_UNROLL
        for (int r = TILE_HEIGHT; r < 2 * TILE_HEIGHT; r++) {
            const uintptr_t place = (uintptr_t)weights + (uintptr_t)(r * step + k) * sizeof(real);
            __builtin_prefetch((const void *)place); /* NOLINT(performance-no-int-to-ptr) */
        }
    }
}

/* Any part but a filter's first adds to what is in `out`. */
PH_INLINE void loose_tile(int width, const row_product *p, loose_part part)
{
    const int height = TILE_HEIGHT;
    const int64_t step = p->filter_step, last = part.last;
    const real *weights = p->weights + part.filter * step, *in = p->in + part.start;
    real *out = p->out + part.filter * p->out_step + part.start;
    const int32_t *offsets = p->offsets;
    vec sums[TILE_SUMS], totals[TILE_SUMS];
    FOR_EACH_SUM (i)
        sums[i] =
            vsplat(p->bias && !part.first ? p->bias[(part.filter + i / width) * p->bias_step] : 0);
    for (int64_t k = part.first, first = k;; first = k) {
        const int64_t end = stretch_end(k, part.end);
        fetch_panel(weights, step, k, end);
        for (; k < end; k++) {
            /* Hidden from the compiler, which would else spend a register on each filter. */
            const real *upper = weights + k, *lower = upper + height / 2 * step;
            __asm__("" : "+r"(upper), "+r"(lower));
            add_row_step(sums, height, width, upper, lower, step, in + offsets[k], last);
        }
        if (end_stretch(sums, totals, height * width, first == part.first, k == part.end))
            break;
    }
    if (part.first) {
        FOR_EACH_SUM (i)
            sums[i] += vload(out + place_of(i, width, p->out_step, last));
    }
    if (part.end == p->depth)
        activate_all(sums, height * width, p->activation);
    store_row_tile(sums, height, width, out, p->out_step, last);
}

/* Positions from `first` up to `end`, of the panels from `panel` on. */
PH_INLINE void spot_tiles(int height, int width, const spot_product *p, int64_t panel,
                          int64_t first, int64_t end)
{
    int64_t panel_step = (p->depth + 1) * LANES, out_step = p->panels * LANES;
    for (; first < end; first += height) {
        const real *weights = p->weights + panel * panel_step, *in[TILE_HEIGHT];
        vec sums[TILE_SUMS];
        FOR_EACH_SUM (i) {
            in[i / width] = p->in + p->spots[first + i / width];
            sums[i] = vload(weights + i % width * panel_step);
        }
        for (const int32_t *offset = p->offsets; offset < p->offsets + p->depth; offset++) {
            weights += LANES;
            FOR_EACH_SUM (i) {
                int r = height < width ? i % height : i / width;
                int v = height < width ? i / height : i % width;
                sums[r * width + v] = vfma(vsplat(in[r][*offset]), vload(weights + v * panel_step),
                                           sums[r * width + v]);
            }
        }
        activate_all(sums, height * width, p->activation);
        real *out = p->out + first * out_step + panel * LANES;
        FOR_EACH_SUM (i)
            vstore(out + i / width * out_step + (int64_t)(i % width) * LANES, sums[i]);
    }
}

#define UP_TO_3(f, height) f(height, 1) f(height, 2) f(height, 3)
#define UP_TO_6(f, height) UP_TO_3(f, height) f(height, 4) f(height, 5) f(height, 6)
#if TILE_SUMS == 8
#define EACH_TILE(f) UP_TO_6(f, 1) f(1, 7) f(1, 8) UP_TO_3(f, 2) f(2, 4) f(4, 1) f(4, 2)
#elif TILE_HEIGHT == 4
#define EACH_TILE(f) UP_TO_6(f, 1) f(1, 7) f(1, 8) UP_TO_6(f, 2) UP_TO_3(f, 4)
#else
#define EACH_TILE(f) UP_TO_6(f, 1) f(1, 7) f(1, 8) UP_TO_6(f, 2) UP_TO_6(f, 4) UP_TO_3(f, 8)
#endif

#define DEFINE_TILE(height, width)                                                                 \
    static void row_tiles_##height##x##width(const row_product *p, const tile_run *run)            \
    {                                                                                              \
        row_tiles(height, width, p, run);                                                          \
    }                                                                                              \
    static void spot_tiles_##height##x##width(const spot_product *p, int64_t panel, int64_t first, \
                                              int64_t end)                                         \
    {                                                                                              \
        spot_tiles(height, width, p, panel, first, end);                                           \
    }
EACH_TILE(DEFINE_TILE)

typedef struct tile_kernels {
    void (*rows)(const row_product *p, const tile_run *run);
    void (*spots)(const spot_product *p, int64_t panel, int64_t first, int64_t end);
} tile_kernels;

static const tile_kernels *tile_of(int height, int64_t width)
{
#define LIST_TILE(height, width)                                                                   \
    [(height) / 2 - (height) / 8][(width)-1] = {row_tiles_##height##x##width,                      \
                                                spot_tiles_##height##x##width},
    static const tile_kernels tiles[4][MAX_WIDTH] = {EACH_TILE(LIST_TILE)};
    return &tiles[__builtin_ctz((unsigned)height)][width - 1];
}

static int64_t widest(int height)
{
    static const int widths[] = {PH_TILE_WIDTH(1, TILE_SUMS), PH_TILE_WIDTH(2, TILE_SUMS),
                                 PH_TILE_WIDTH(4, TILE_SUMS), PH_TILE_WIDTH(8, TILE_SUMS)};
    return widths[__builtin_ctz((unsigned)height)];
}

/* The last two tiles share what is left, since a narrow one waits on its own latency. */
static int64_t next_width(int64_t vectors, int64_t most)
{
    return vectors <= most ? vectors : vectors < 2 * most ? (vectors + 1) / 2 : most;
}

/* Takes `run`, whose tiles lie one below the other, along the row from `start` on. */
static void sweep_columns(const row_product *p, int height, tile_run *run, int64_t start)
{
    const real *in = run->in;
    real *out = run->out;
    while (start < p->width) {
        int64_t width = next_width((p->width - start + LANES - 1) / LANES, widest(height));
        run->in = in + start;
        run->out = out + start;
        run->last = ph_min(width * LANES, p->width - start) - LANES;
        tile_of(height, width)->rows(p, run);
        start += width * LANES;
    }
}

/* `panels` are one below the other. */
static void sweep(const row_product *p, int height, tile_run *panels)
{
    int64_t span = widest(height) * LANES;
    if (!p->keeps_filters || p->width < 2 * span) {
        sweep_columns(p, height, panels, 0);
        return;
    }
    int64_t whole = p->width / span - (p->width % span != 0);
    for (int64_t i = 0; i < panels->count; i++) {
        tile_run run = {panels->weights + i * panels->weights_step,
                        panels->in + i * panels->in_step,
                        panels->out + i * panels->out_step,
                        .last = span - LANES,
                        .count = whole,
                        .in_step = span,
                        .out_step = span};
        tile_of(height, widest(height))->rows(p, &run);
        run.count = 1;
        sweep_columns(p, height, &run, whole * span);
    }
}

/* Every panel meets a tile of the inputs, to a depth that stays in the first cache. */
static PH_NOINLINE void sweep_loose(const row_product *p)
{
    enum { WIDEST = PH_TILE_WIDTH(TILE_HEIGHT, TILE_SUMS) };
    _Static_assert(WIDEST <= 3, "each width has a case below");
    for (loose_part part = {0}; part.first < p->depth; part.first = part.end) {
        part.end = ph_min(part.first + p->near_depth, p->depth);
        for (int64_t width = part.start = 0; part.start < p->width; part.start += width * LANES) {
            width = next_width((p->width - part.start + LANES - 1) / LANES, WIDEST);
            part.last = ph_min(width * LANES, p->width - part.start) - LANES;
            for (part.filter = 0; part.filter < p->filters; part.filter += TILE_HEIGHT) {
                if (width == WIDEST)
                    loose_tile(WIDEST, p, part);
                else if (width == 2)
                    loose_tile(2, p, part);
                else
                    loose_tile(1, p, part);
            }
        }
    }
}

void PH_VARIANT(ph_conv_along_rows)(const row_product *p)
{
    if (p->filter_step) {
        sweep_loose(p);
        return;
    }
    int64_t size = p->depth + 1;
    for (int64_t first = 0; first < p->filters;) {
        int height = panel_height(p->filters - first);
        int64_t panels = (p->filters - first) >> __builtin_ctz((unsigned)height);
        /* A run goes through the panels of a group or, if there is just one, through the groups. */
        for (int64_t group = 0; group < (panels > 1 ? p->groups : 1); group++) {
            int64_t filter = group * p->filters + first, step = panels > 1 ? height : p->filters;
            sweep(p, height,
                  &(tile_run){p->weights + filter * size, p->in + group * p->group_in_step,
                              p->out + filter * p->out_step,
                              .count = panels > 1 ? panels : p->groups, .weights_step = step * size,
                              .in_step = panels > 1 ? 0 : p->group_in_step,
                              .out_step = step * p->out_step});
        }
        first += panels * height;
    }
}

void PH_VARIANT(ph_conv_across_filters)(const spot_product *p)
{
    /* A few positions too many cost less than reading the weights again. */
    int64_t rest = p->count % TILE_HEIGHT;
    int low = rest ? panel_height(2 * rest - 1) : TILE_HEIGHT;
    int64_t split = low == TILE_HEIGHT ? p->count : p->count - rest;
    for (int64_t panel = 0, width; panel < p->panels; panel += width) {
        width = next_width(p->panels - panel, widest(split ? TILE_HEIGHT : low));
        if (split > 0)
            tile_of(TILE_HEIGHT, width)->spots(p, panel, 0, split);
        if (split < p->count)
            tile_of(low, width)->spots(p, panel, split, p->count);
    }
}
