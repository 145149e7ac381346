/* Register tiles: the inner loops of every convolution method.
 *
 * Packed weights are panels of filters. A panel holds a row of biases, then a row for each weight
 * of a filter. For vectors along rows, panels are TILE_HEIGHT filters wide, and those that remain
 * go into panels of half that, a quarter, and so on. For vectors across filters or groups, each is
 * LANES wide, and for columns each is one filter. */
#ifndef PH_PROVIDERS_CPU_CONV_TILES_H
#define PH_PROVIDERS_CPU_CONV_TILES_H

#include "providers/cpu/conv/plan.h"
#include "simd/vector.h"

#define TILE_HEIGHT (VECTOR_REGISTERS / 4)
#ifdef PH_TARGET_SIMD128
#define TILE_SUMS 8 /* an engine keeps a register for itself, and would spill three of twelve */
#else
#define TILE_SUMS (VECTOR_REGISTERS * 3 / 4)
#endif

/* The width of the panel that starts when this many filters remain. */
static inline int panel_height(int64_t filters)
{
    int height = TILE_HEIGHT;
    while (height > filters)
        height /= 2;
    return height;
}

/* Cache lines for a product to fetch, two with each weight, while memory would else stand idle. */
typedef struct wish_list {
    const void **next, **end;
    int64_t pace; /* the most pairs that one tile takes */
} wish_list;

/* out[filter][i] = activation(bias + sum(weight[k] * in[offsets[k] + i])) */
typedef struct row_product {
    const real *weights, *in;
    real *out;
    const int32_t *offsets;
    int64_t depth, filters, out_step;
    int64_t width; /* at least LANES */
    /* It is repeated for each group, whose outputs and weights follow those of the last. */
    int64_t groups, group_in_step;
    const ph_activation *activation;
    bool keeps_filters;
    wish_list *wishes; /* may be NULL */
    /* If this is set, weights are not packed: whole panels of dense filters lie this far apart. */
    int64_t filter_step;
    const real *bias; /* of those; may be NULL */
    int64_t bias_step, near_depth;
} row_product;

void PH_VARIANT(ph_conv_along_rows)(const row_product *product);

/* out[i][filter] = activation(bias + sum(weight[k] * in[offsets[k] + spots[i]])) */
typedef struct spot_product {
    const real *weights, *in;
    real *out;
    const int32_t *offsets;
    const int64_t *spots; /* these and `out` are padded to a multiple of TILE_HEIGHT */
    int64_t depth, count, panels;
    const ph_activation *activation;
} spot_product;

void PH_VARIANT(ph_conv_across_filters)(const spot_product *product);

/* `count` is a constant, so that the vectors stay in registers. */
PH_INLINE void activate_all(vec *v, int count, const ph_activation *activation)
{
    if (activation->kind == PH_ACTIVATION_CLAMP) {
        PH_UNROLL
        for (int i = 0; i < count; i++)
            v[i] = vmin(vsplat((real)activation->high), vmax(vsplat((real)activation->low), v[i]));
    } else if (activation->kind == PH_ACTIVATION_LEAKY) {
        PH_UNROLL
        for (int i = 0; i < count; i++)
            v[i] = vselect((ivec)(v[i] < 0), v[i] * (real)activation->slope, v[i]);
    }
}

/* A vector, or only `count` elements if those are fewer. */
PH_INLINE vec load_some(const real *p, int64_t count)
{
    return count < LANES ? vload_first(p, (size_t)count) : vload(p);
}

PH_INLINE void store_some(real *p, vec v, int64_t count)
{
    if (count < LANES)
        vstore_first(p, v, (size_t)count);
    else
        vstore(p, v);
}

/* What is added to this element of y, or NULL. */
PH_INLINE const real *addend_at(const ph_conv_call *call, const real *y)
{
    return call->addend ? (const real *)call->addend + (y - (const real *)call->y) : NULL;
}

PH_INLINE int64_t filter_start(const ph_filters *f, int64_t group, int64_t filter)
{
    return f->offset + group * f->group_step + filter / f->phases * f->map_step +
           filter % f->phases * f->phase_step;
}

/* The methods' routines. */
void PH_VARIANT(ph_pack_direct)(const ph_conv_plan *plan, const void *w, const void *bias,
                                void *packed);
void PH_VARIANT(ph_pack_winograd)(const ph_conv_plan *plan, const void *w, const void *bias,
                                  void *packed);
ph_task_fn PH_VARIANT(ph_depthwise_task), PH_VARIANT(ph_winograd_task);

/* What a Winograd task has made. */
typedef struct ph_winograd_share {
    const ph_conv_call *call;
    const real *x; /* of the group, as is y */
    real *y;
    int64_t group, first_map, end_map;
    const ph_line_piece *pieces, *pieces_end;
    /* For each row of the lines, the sum of |x| over the channels. A spare row follows. */
    real *levels;
    real *room; /* for a filter's weights */
} ph_winograd_share;

void PH_VARIANT(ph_winograd_refine)(const ph_winograd_share *share);

/* For each point in turn, panels of these filters, with biases of 0. */
void PH_VARIANT(ph_transform_filters)(const ph_conv_plan *plan, const real *w, int64_t filters,
                                      real *to);

/* From one point's panels to the next's, such that they spread over the cache's sets. */
static inline int64_t point_step_of(const ph_conv_plan *plan, int64_t filters)
{
    return ph_spread(filters * (plan->depth + 1), sizeof(real));
}

#endif
