/* GridSample: the grid becomes tables of taps, and the result a weighted sum of gathers. */
#include <math.h>

#include "ops/nn/resample.h"

enum { MOST_AXES = 4 };
enum { ZEROS, BORDER, REFLECTION };

typedef struct sampled_axis {
    int64_t extent, interpolation, padding, aligns_corners;
} sampled_axis;

static int tap_count(int64_t interpolation)
{
    return interpolation == PH_NEAREST ? 1 : interpolation == PH_LINEAR ? 2 : 4;
}

/* The input under a tap; `extent` stands for a zero. */
static int64_t tap_input(const sampled_axis *a, double at)
{
    double last = (double)a->extent - 1, margin = a->aligns_corners ? 0 : 0.5;
    double span = last + 2 * margin;
    if (a->padding == BORDER || (a->padding == REFLECTION && span == 0))
        at = fmin(fmax(at, 0), last);
    else if (a->padding == REFLECTION && (at < 0 || at > last))
        at = span - fabs(fmod(fabs(at + margin), 2 * span) - span) - margin;
    return at >= 0 && at <= last ? (int64_t)at : a->extent;
}

/* positions [...] -> inputs [taps, ...], weights [taps, ...] */
static phasor_status *fill_taps(const ph_host_call *call)
{
    const sampled_axis *a = call->arguments;
    const ph_tensor *positions = &call->inputs[0];
    const int64_t count = ph_shape_count(&positions->shape);
    const int taps = tap_count(a->interpolation), before = (taps - 1) / 2;
    int64_t *inputs = call->outputs[0];
    for (int64_t i = 0; i < count; i++) {
        PH_TRY(ph_pace(call->stop, i));
        double at = ph_load_double(positions->type, positions->data, i);
        if (fabs(at) > 0x1p50) /* far enough outside, and its taps can still be told apart */
            at = copysign(0x1p50, at);
        if (taps == 1)
            at = nearbyint(at);
        for (int t = 0; t < taps; t++) {
            double tap = floor(at) + (t - before), distance = fabs(tap - at);
            inputs[t * count + i] = tap_input(a, tap);
            ph_store_double(call->output_shapes[1].type, call->outputs[1], t * count + i,
                            taps == 4 ? ph_cubic_weight(distance, -0.75) : 1 - distance);
        }
    }
    return NULL;
}

/* From -1 and 1 to elements. In the grid's own precision, which is what decides a tie. */
static const ph_view *positions_of(ph_lowering *l, const sampled_axis *a, const ph_view *grid)
{
    const ph_view *at = ph_with_scalar(l, PH_MAP_MUL, ph_with_scalar(l, PH_MAP_ADD, grid, 1),
                                       (double)(a->extent - a->aligns_corners) / 2);
    return a->aligns_corners ? at : ph_with_scalar(l, PH_MAP_SUB, at, 0.5);
}

typedef struct sampling {
    int rank, taps;
    ph_extents shape;                       /* [N, C, points] */
    const ph_view *const *axes[MOST_AXES];  /* inputs and weights, as [taps, N, 1, points] */
    const ph_view *operands[1 + MOST_AXES]; /* of the gather for one choice of taps */
} sampling;

/* Over the taps of `axis` and those after it. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MOST_AXES */
static const ph_view *interpolate(ph_lowering *l, sampling *s, int axis)
{
    if (axis == s->rank)
        return ph_emit(l, &(ph_emission){PH_GATHER, .inputs = s->operands, .input_count = 1 + axis,
                                         PH_OUTPUT(s->operands[0]->type, s->shape)})[0];
    const ph_view *sum = NULL;
    for (int t = 0; t < s->taps; t++) {
        s->operands[1 + axis] = ph_broadcast(l, ph_pick(l, s->axes[axis][0], 0, t), s->shape);
        const ph_view *term = interpolate(l, s, axis + 1);
        if (s->taps > 1)
            term = ph_binary(l, PH_MAP_MUL, term, ph_pick(l, s->axes[axis][1], 0, t));
        sum = sum ? ph_binary(l, PH_MAP_ADD, sum, term) : term;
    }
    return sum;
}

static ph_interpolation interpolation_of(ph_lowering *l)
{
    static const ph_interpolation kinds[] = {PH_LINEAR, PH_NEAREST, PH_CUBIC, PH_LINEAR, PH_CUBIC};
    return kinds[ph_attr_choice(l, "mode",
                                PH_CHOICES("linear", "nearest", "cubic", "bilinear", "bicubic"))];
}

/* With a zero at the end of each spatial axis, as PH_GATHER takes it: [axes..., N, C, 1]. */
static const ph_view *as_table(ph_lowering *l, const ph_view *x)
{
    ph_extent before[PH_MAX_RANK] = {0}, after[PH_MAX_RANK] = {0};
    for (int axis = 2; axis < x->shape.rank; axis++)
        after[axis] = ph_number(1);
    x = ph_pad(l, x, before, after, PH_PAD_CONSTANT, NULL);
    return ph_insert_axis(l, ph_move_axis(l, ph_move_axis(l, x, 0, -1), 0, -1), -1);
}

static void lower_grid_sample(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0), *grid = ph_widen(l, ph_input_of(l, 1, PH_FLOATS));
    sampled_axis a = {
        .interpolation = interpolation_of(l),
        .padding = ph_attr_choice(l, "padding_mode", PH_CHOICES("zeros", "border", "reflection")),
        .aligns_corners = ph_attr_int(l, "align_corners", 0)};
    sampling s = {.rank = x->shape.rank - 2, .taps = tap_count(a.interpolation)};
    PH_REQUIRE(l,
               s.rank >= 1 && grid->shape.rank == x->shape.rank &&
                   ph_dim(grid, 0) == ph_dim(x, 0) && ph_dim(grid, -1) == s.rank,
               "the input %s and the grid %s must be [N, C, r axes...] and [N, r axes..., r]",
               PH_SHAPE_OF(x), PH_SHAPE_OF(grid));
    if (s.rank > MOST_AXES)
        ph_refuse(l, "the input %s has more than %d spatial axes", PH_SHAPE_OF(x), MOST_AXES);
    const ph_extent batch = ph_length(x, 0),
                    points = ph_extents_product(&grid->shape, 1, 1 + s.rank);
    s.shape = PH_EXTENTS(batch, ph_length(x, 1), points);

    const ph_view *values = x;
    if (s.taps > 1)
        values = ph_type_in(x->type, PH_FLOATS) ? ph_widen(l, x) : ph_cast(l, x, PHASOR_FLOAT64);
    s.operands[0] = as_table(l, values);
    const ph_extents table = PH_EXTENTS(s.taps, batch, 1, points);
    const ph_result tables[] = {{PHASOR_INT64, table}, {values->type, table}};
    ph_extents result = x->shape;
    for (int axis = 0; axis < s.rank; axis++) {
        a.extent = ph_dim(x, 2 + axis);
        result.dims[2 + axis] = ph_length(grid, 1 + axis);
        /* The grid lists the last axis first. */
        const ph_view *positions = positions_of(l, &a, ph_pick(l, grid, -1, s.rank - 1 - axis));
        s.axes[axis] = ph_host(l, (ph_host_params){"grid-taps", .function = fill_taps},
                               &(ph_emission){PH_PARAMS(a), PH_INPUTS(positions), .outputs = tables,
                                              .output_count = PH_COUNT(tables)});
    }
    ph_output_as(l, 0, ph_reshape(l, interpolate(l, &s, 0), result), ph_input_type(l, 0));
}

const ph_operator ph_grid_sample_operators[] = {
    {"GridSample", 16, 2, 2, 1, PH_ANY_TYPE, .lower = lower_grid_sample},
    {0},
};
