/* Packs filters into the panels that tiles.h describes. */
#include "providers/cpu/conv/tiles.h"
#include "providers/cpu/gemm/tiles.h"

enum { MAX_PANEL = LANES > TILE_HEIGHT ? LANES : TILE_HEIGHT };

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
    if (ph_has_dense_filters(p) && width == LANES && LANES > 1) {
        PH_VARIANT(ph_gemm_pack)
        (to, width, w + starts[0], (ph_strides){1, p->filters.map_step}, channels * rows * taps,
         height);
        return to + channels * channel_size;
    }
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
    ph_conv_problem p = plan->problem;
    const ph_filters *f = &p.filters;
    if (plan->method == PH_ACROSS_GROUPS) { /* as the filters of one group */
        p.filters.maps = f->groups;
        p.filters.map_step = f->group_step;
        p.filters.groups = 1;
    }
    int64_t filters = ph_filter_count(&p);
    real *to = packed;
    for (int64_t group = 0; group < f->groups; group++) {
        for (int64_t first = 0; first < filters;) {
            int width = plan->method == PH_ALONG_ROWS     ? panel_height(filters - first)
                        : plan->method == PH_DOWN_COLUMNS ? 1
                                                          : LANES;
            int height = (int)ph_min(filters - first, width);
            int64_t starts[MAX_PANEL];
            for (int i = 0; i < width; i++) {
                starts[i] = i < height ? filter_start(f, group, first + i) : 0;
                *to++ = i < height ? bias_of(f, bias, group, first + i) : 0;
            }
            to = pack_panel(&p, w, starts, height, width, to);
            first += width;
        }
    }
}
