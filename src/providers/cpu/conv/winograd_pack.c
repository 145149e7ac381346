/* Transforms filters for Winograd's method, one in each lane. Large ones come through here on every
 * run. */
#include "providers/cpu/conv/points.h"
#include "providers/cpu/conv/tiles.h"
#include "providers/cpu/gemm/tiles.h"

enum {
    MAX_TAPS = PH_WINOGRAD_MAX_TAPS,
    MAX_POINTS = PH_WINOGRAD_MAX_POINTS,
    PIECE = LANES < TILE_HEIGHT ? LANES : TILE_HEIGHT, /* the lanes that share a whole panel */
    TURNED = 256 /* weights of each filter that are transposed at once */
};

/* Where each lane's filter goes: its weight 0 at point 0, and the step to the next. */
typedef struct destination {
    real *first[LANES];
    int steps[LANES];
    int lanes;
} destination;

/* The same in brief, where the lanes fill whole panels. */
typedef struct target {
    real *first;
    int64_t panel_step, point_step;
    const destination *scattered; /* if they do not */
} target;

static target find_target(destination *d, const ph_conv_plan *plan, int64_t first, int64_t filters,
                          real *to)
{
    d->lanes = (int)ph_min(filters - first, LANES);
    int64_t panel = first / TILE_HEIGHT * TILE_HEIGHT, size = plan->depth + 1;
    for (int lane = 0; lane < d->lanes; lane++) {
        while (first + lane >= panel + panel_height(filters - panel))
            panel += panel_height(filters - panel);
        d->steps[lane] = panel_height(filters - panel);
        d->first[lane] = to + panel * size + d->steps[lane] + (first + lane - panel);
    }
    bool fills_panels = first + LANES <= filters / TILE_HEIGHT * TILE_HEIGHT;
    return (target){d->first[0], TILE_HEIGHT * size, point_step_of(plan, filters),
                    fills_panels ? NULL : d};
}

static PH_NOINLINE void put_by_lanes(const destination *d, int64_t at, int64_t k, vec weights)
{
    for (int lane = 0; lane < d->lanes; lane++)
        d->first[lane][at + k * d->steps[lane]] = weights[lane];
}

/* Weight k at a point; the bias is weight -1. */
PH_INLINE void put(target to, int64_t point, int64_t k, vec weights)
{
    if (to.scattered) {
        put_by_lanes(to.scattered, point * to.point_step, k, weights);
        return;
    }
    typedef real piece __attribute__((vector_size(PIECE * sizeof(real)), aligned(sizeof(real))));
    union {
        vec whole;
        piece pieces[LANES / PIECE];
    } split = {weights};
    PH_UNROLL
    for (int64_t i = 0; i < LANES / PIECE; i++)
        *(piece *)(to.first + i * to.panel_step + point * to.point_step + k * TILE_HEIGHT) =
            split.pieces[i];
}

/* `count` taps along a row, which make the weights from k on at the points from `point` on. */
PH_INLINE void transform_row(int points, target to, const vec *row, int64_t count, int64_t point,
                             int64_t k)
{
    int taps = points - PH_WINOGRAD_TILE + 1;
    for (int64_t first = 0; first < count; first += taps, k++) {
        vec segment[MAX_TAPS], values[MAX_POINTS];
        PH_UNROLL
        for (int t = 0; t < taps; t++)
            segment[t] = first + t < count ? row[first + t] : vzero();
        transform_filter(points, taps, segment, segment[taps - 1], values);
        PH_UNROLL
        for (int j = 0; j < points; j++)
            put(to, point + j, k, values[j]);
    }
}

/* Rows of `count` taps to as many rows as there are points. */
PH_INLINE void transform_down(int points, int taps, const vec *rows, int64_t count, vec *to)
{
    for (int64_t i = 0; i < count; i++) {
        vec column[MAX_TAPS], values[MAX_POINTS];
        PH_UNROLL
        for (int t = 0; t < MAX_TAPS; t++)
            column[t] = t < taps ? rows[t * count + i] : vzero();
        transform_filter(points, MAX_TAPS, column, rows[(taps - 1) * count + i], values);
        PH_UNROLL
        for (int j = 0; j < points; j++)
            to[j * count + i] = values[j];
    }
}

/* `channels` follow each other in `turned`, each as rows of `count` taps. */
PH_INLINE void transform_channels(int points, const ph_winograd_plan *g, target to,
                                  const vec *turned, int64_t channels, int64_t count, int64_t k)
{
    if (g->points_down == 1 && !to.scattered) { /* the common case, with nothing in its way */
        int64_t segments = g->segments;
        for (; channels > 0; channels--, turned += count, k += segments)
            transform_row(points, to, turned, count, 0, k);
        return;
    }
    vec rows[TURNED];
    for (; channels > 0; channels--, turned += g->taps_down * count, k += g->segments) {
        if (g->points_down == 5)
            transform_down(5, g->taps_down, turned, count, rows);
        else if (g->points_down == 6)
            transform_down(6, g->taps_down, turned, count, rows);
        for (int64_t i = 0; i < g->points_down; i++)
            transform_row(points, to, g->points_down > 1 ? rows + i * count : turned, count,
                          i * points, k);
    }
}

static void transform_lanes(const ph_conv_plan *plan, const real *w, int lanes, target to)
{
    const ph_winograd_plan *g = &plan->winograd;
    const ph_filters *f = &plan->problem.filters;
    const ph_conv_axis *across = &plan->problem.axes[PH_ROW_AXIS], *down = across - 1;
    int64_t size = down->taps * across->taps;
    int64_t span = (int64_t)TURNED / g->points_down / g->taps_across * g->taps_across;
    bool is_dense = across->taps <= span && ph_has_dense_filters(&plan->problem);
    int64_t together = !is_dense               ? 1
                       : TURNED / size < LANES ? TURNED / size
                                               : TURNED / size & -LANES;
    vec turned[TURNED];
    for (int64_t channel = 0; channel < f->channels; channel += together) {
        int64_t channels = ph_min(f->channels - channel, together);
        for (int64_t tap = 0; tap < across->taps; tap += span) {
            const real *from = w + channel * f->channel_step + tap * across->w_step;
            int64_t count = ph_min(across->taps - tap, span);
            for (int64_t row = 0; row < (is_dense ? 1 : down->taps); row++)
                PH_VARIANT(ph_gemm_pack)
            (turned + row * count, LANES, from + row * down->w_step,
             (ph_strides){across->w_step, f->map_step}, is_dense ? channels * size : count, lanes);
            WITH_POINTS(g->points_across, transform_channels, g, to, turned, channels, count,
                        channel * g->segments + tap / g->taps_across);
        }
    }
}

void PH_VARIANT(ph_transform_filters)(const ph_conv_plan *plan, const real *w, int64_t filters,
                                      real *to)
{
    const ph_winograd_plan *g = &plan->winograd;
    destination d = {0};
    for (int64_t first = 0; first < filters; first += LANES) {
        target where = find_target(&d, plan, first, filters, to);
        for (int point = 0; point < g->points_down * g->points_across; point++)
            put(where, point, -1, vzero());
        transform_lanes(plan, w + first * plan->problem.filters.map_step, d.lanes, where);
    }
}

/* Each pass of each group in turn. */
void PH_VARIANT(ph_pack_winograd)(const ph_conv_plan *plan, const void *w, const void *bias,
                                  void *packed)
{
    (void)bias;
    const ph_filters *f = &plan->problem.filters;
    const ph_winograd_plan *g = &plan->winograd;
    real *to = packed;
    for (int64_t group = 0; group < f->groups; group++)
        for (int64_t first = 0; first < f->maps; first += g->pass_maps, to += g->pass_size)
            PH_VARIANT(ph_transform_filters)
    (plan, (const real *)w + filter_start(f, group, first), ph_min(f->maps - first, g->pass_maps),
     to);
}
