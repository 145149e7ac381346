/* Packs filters into the panels that tiles.h describes. */
#include "providers/cpu/conv/points.h"
#include "providers/cpu/conv/tiles.h"

enum { MAX_PANEL = LANES > TILE_HEIGHT ? LANES : TILE_HEIGHT };

static int64_t filter_start(const ph_filters *f, int64_t group, int64_t filter)
{
    return f->offset + group * f->group_step + filter / f->phases * f->map_step +
           filter % f->phases * f->phase_step;
}

static real bias_of(const ph_filters *f, const real *bias, int64_t group, int64_t filter)
{
    return bias ? bias[(group * f->maps + filter / f->phases) * f->bias_step] : 0;
}

/* The weights of a panel of `width`, of which `height` are filters. Returns its end. */
static real *pack_panel(const ph_conv_problem *p, const real *w, const int64_t *starts, int height,
                        int width, real *to)
{
    const ph_conv_axis *a = p->axes;
    int64_t rows = a[0].taps * a[1].taps * a[2].taps, taps = a[3].taps, step = a[3].w_step;
    int64_t channel_size = rows * taps * width, channels = p->filters.channels;
    if (height < width)
        memset(to, 0, (size_t)(channels * channel_size) * sizeof(real));
    for (int64_t row = 0; row < rows; row++) {
        int64_t offset = row / a[2].taps / a[1].taps * a[0].w_step +
                         row / a[2].taps % a[1].taps * a[1].w_step + row % a[2].taps * a[2].w_step;
        for (int64_t c = 0; c < channels; c++, offset += p->filters.channel_step) {
            real *out = to + c * channel_size + row * taps * width;
            for (int64_t tap = 0; tap < taps; tap++, out += width)
                for (int i = 0; i < height; i++)
                    out[i] = w[starts[i] + offset + tap * step];
        }
    }
    return to + channels * channel_size;
}

void PH_VARIANT(ph_pack_direct)(const ph_conv_plan *plan, const void *w, const void *bias,
                                void *packed)
{
    const ph_filters *f = &plan->problem.filters;
    int64_t filters = ph_filter_count(&plan->problem);
    real *to = packed;
    for (int64_t group = 0; group < f->groups; group++) {
        for (int64_t first = 0; first < filters;) {
            int width = plan->method == PH_ACROSS_FILTERS ? LANES : panel_height(filters - first);
            int height = (int)ph_min(filters - first, width);
            int64_t starts[MAX_PANEL];
            for (int i = 0; i < width; i++) {
                starts[i] = i < height ? filter_start(f, group, first + i) : 0;
                *to++ = i < height ? bias_of(f, bias, group, first + i) : 0;
            }
            to = pack_panel(&plan->problem, w, starts, height, width, to);
            first += width;
        }
    }
}

/* ---- Winograd: for each group its biases, then for each point panels whose own biases are 0 ----
 */

typedef struct filter_transform {
    int taps, points;
    double factors[PH_WINOGRAD_MAX_POINTS][PH_WINOGRAD_MAX_TAPS];
} filter_transform;

/* The filter's value at each point, over that of the polynomial that vanishes at the others. */
static filter_transform transform_for(int taps)
{
    if (taps == 1)
        return (filter_transform){1, 1, {{1}}};
    filter_transform t = {.taps = taps, .points = taps + PH_WINOGRAD_TILE - 1};
    int infinity = 2 * pair_count(taps);
    double points[PH_WINOGRAD_MAX_POINTS] = {0};
    for (int i = 0; i < infinity; i++)
        points[i] = i % 2 ? -pair_point(taps, i / 2) : pair_point(taps, i / 2);
    for (int i = 0; i < t.points; i++) {
        double factor = 1;
        for (int j = 0; j < t.points; j++)
            factor /= i == j || i == infinity || j == infinity ? 1 : points[i] - points[j];
        for (int tap = 0; tap < taps; tap++) {
            t.factors[i][tap] = i == infinity ? tap == taps - 1 : factor;
            factor *= points[i];
        }
    }
    return t;
}

/* One weight of each filter of a panel. */
typedef double weight_row __attribute__((vector_size(TILE_HEIGHT * sizeof(double))));
typedef real packed_row __attribute__((vector_size(TILE_HEIGHT * sizeof(real))));

typedef struct winograd_packing {
    const ph_conv_plan *plan;
    filter_transform down, across;
    int64_t point_step;
    const real *filters[TILE_HEIGHT];
    int height;
} winograd_packing;

static void pack_segment(const winograd_packing *k, int64_t channel, int64_t segment, real *to)
{
    const ph_conv_problem *p = &k->plan->problem;
    const ph_conv_axis *across = &p->axes[PH_ROW_AXIS], *down = across - 1;
    int64_t first = segment * k->across.taps, taps = ph_min(across->taps - first, k->across.taps);
    weight_row rows[PH_WINOGRAD_MAX_TAPS][PH_WINOGRAD_MAX_POINTS];
    for (int row = 0; row < k->down.taps; row++) {
        weight_row weights[PH_WINOGRAD_MAX_TAPS];
        for (int64_t tap = 0; tap < taps; tap++) {
            int64_t offset = channel * p->filters.channel_step + row * down->w_step +
                             (first + tap) * across->w_step;
            weight_row gathered = {0};
            PH_UNROLL
            for (int i = 0; i < TILE_HEIGHT; i++)
                gathered[i] = k->filters[i][offset];
            weights[tap] = gathered;
        }
        for (int j = 0; j < k->across.points; j++) {
            weight_row sum = {0};
            for (int64_t tap = 0; tap < taps; tap++)
                sum += k->across.factors[j][tap] * weights[tap];
            rows[row][j] = sum;
        }
    }
    for (int i = 0; i < k->down.points; i++) {
        for (int j = 0; j < k->across.points; j++, to += k->point_step) {
            weight_row sum = {0};
            for (int row = 0; row < k->down.taps; row++)
                sum += k->down.factors[i][row] * rows[row][j];
            packed_row rounded = __builtin_convertvector(sum, packed_row);
            if (k->height == TILE_HEIGHT)
                memcpy(to, &rounded, sizeof rounded);
            else
                memcpy(to, &rounded, (size_t)k->height * sizeof(real));
        }
    }
}

void PH_VARIANT(ph_pack_winograd)(const ph_conv_plan *plan, const void *w, const void *bias,
                                  void *packed)
{
    const ph_filters *f = &plan->problem.filters;
    winograd_packing k = {plan, transform_for(plan->winograd.taps_down),
                          transform_for(plan->winograd.taps_across),
                          .point_step = f->maps * (plan->depth + 1)};
    int64_t points = (int64_t)k.down.points * k.across.points;
    real *to = packed;
    for (int64_t group = 0; group < f->groups; group++, to += (points - 1) * k.point_step) {
        for (int64_t map = 0; map < f->maps; map++)
            *to++ = bias_of(f, bias, group, map);
        for (int64_t first = 0; first < f->maps; first += k.height) {
            k.height = panel_height(f->maps - first);
            for (int i = 0; i < TILE_HEIGHT; i++)
                k.filters[i] = (const real *)w + filter_start(f, group, first + i % k.height);
            for (int64_t point = 0; point < points; point++)
                memset(to + point * k.point_step, 0, (size_t)k.height * sizeof(real));
            to += k.height;
            for (int64_t channel = 0; channel < f->channels; channel++)
                for (int64_t segment = 0; segment < plan->winograd.segments;
                     segment++, to += k.height)
                    pack_segment(&k, channel, segment, to);
        }
    }
}
