#include "ops/nn/resample.h"

#include <math.h>

static double coordinate(const ph_resampling *r, int64_t output)
{
    return ((double)output * r->step + r->start) / r->divisor;
}

/* Far enough outside, every coordinate gives the same result; this keeps indices in range. */
static double bounded_coordinate(const ph_resampling *r, int64_t output)
{
    return fmin(fmax(coordinate(r, output), -0x1p50), 0x1p50);
}

static int64_t tap_count(const ph_resampling *r)
{
    if (r->interpolation == PH_NEAREST)
        return 1;
    return 2 * (int64_t)ceil((r->interpolation == PH_CUBIC ? 2 : 1) * r->stretch);
}

/* The input under an output's first tap. It may lie outside. */
static int64_t first_input(const ph_resampling *r, int64_t output)
{
    double at = bounded_coordinate(r, output);
    if (r->interpolation != PH_NEAREST)
        return (int64_t)floor(at) + 1 - tap_count(r) / 2;
    switch (r->rounding) {
    case PH_HALF_DOWN:
        return (int64_t)ceil(at - 0.5);
    case PH_HALF_UP:
        return (int64_t)floor(at + 0.5);
    case PH_DOWN:
        return (int64_t)floor(at);
    default:
        return (int64_t)ceil(at);
    }
}

double ph_cubic_weight(double d, double a)
{
    if (d <= 1)
        return ((a + 2) * d - (a + 3)) * d * d + 1;
    return d >= 2 ? 0 : a * (((d - 5) * d + 8) * d - 4);
}

/* Before the weights of an output are scaled to add up to 1. */
static double weight(const ph_resampling *r, double at, int64_t input)
{
    if (r->exclude_outside && (input < 0 || input >= r->inputs))
        return 0;
    double d = fabs((double)input - at) / r->stretch;
    if (r->interpolation == PH_LINEAR)
        return d < 1 ? 1 - d : 0;
    return ph_cubic_weight(d, r->cubic_a);
}

/* [taps, outputs]. A tap of no weight reads the nearest input, so that no NaN spreads by it. */
static phasor_status *fill_indices(const ph_host_call *call)
{
    const ph_resampling *r = call->arguments;
    int64_t *indices = call->outputs[0], taps = tap_count(r);
    for (int64_t o = 0; o < r->outputs; o++) {
        PH_TRY(ph_pace(call->stop, o));
        double at = bounded_coordinate(r, o);
        for (int64_t t = 0, first = first_input(r, o); t < taps; t++) {
            int64_t input = taps > 1 && weight(r, at, first + t) == 0 ? llround(at) : first + t;
            indices[t * r->outputs + o] = ph_clamp(input, 0, r->inputs - 1);
        }
    }
    return NULL;
}

/* [taps, outputs] */
static phasor_status *fill_weights(const ph_host_call *call)
{
    const ph_resampling *r = call->arguments;
    int64_t taps = tap_count(r);
    for (int64_t o = 0; o < r->outputs; o++) {
        PH_TRY(ph_pace(call->stop, o));
        double at = bounded_coordinate(r, o), sum = 0;
        int64_t first = first_input(r, o);
        for (int64_t t = 0; t < taps; t++)
            sum += weight(r, at, first + t);
        for (int64_t t = 0; t < taps; t++)
            ph_store_double(call->output_shapes[0].type, call->outputs[0], t * r->outputs + o,
                            sum == 0 ? 0 : weight(r, at, first + t) / sum);
    }
    return NULL;
}

static phasor_status *fill_outside(const ph_host_call *call)
{
    const ph_resampling *r = call->arguments;
    bool *outside = call->outputs[0];
    for (int64_t o = 0; o < r->outputs; o++) {
        PH_TRY(ph_pace(call->stop, o));
        outside[o] = coordinate(r, o) < 0 || coordinate(r, o) > (double)(r->inputs - 1);
    }
    return NULL;
}

static const ph_view *table(ph_lowering *l, phasor_status *(*fill)(const ph_host_call *),
                            const ph_resampling *r, phasor_type type, ph_extents shape)
{
    return ph_host(l, (ph_host_params){.name = "resize-table", .function = fill},
                   &(ph_emission){PH_PARAMS(*r), PH_OUTPUT(type, shape)})[0];
}

static const ph_view *weight_table(ph_lowering *l, const ph_resampling *r, phasor_type type)
{
    return table(l, fill_weights, r, type, PH_EXTENTS(tap_count(r), r->outputs));
}

static const ph_view *append_axes(ph_lowering *l, const ph_view *x, int count)
{
    for (int i = 0; i < count; i++)
        x = ph_insert_axis(l, x, x->shape.rank);
    return x;
}

const ph_view *ph_lies_outside(ph_lowering *l, int axis, int rank, const ph_resampling *r)
{
    return append_axes(l, table(l, fill_outside, r, PHASOR_BOOL, PH_EXTENTS(r->outputs)),
                       rank - 1 - axis);
}

static const ph_view *resample_by_tables(ph_lowering *l, const ph_view *x, int axis,
                                         const ph_resampling *r)
{
    int64_t taps = tap_count(r);
    const ph_view *indices = table(l, fill_indices, r, PHASOR_INT64, PH_EXTENTS(taps, r->outputs));
    if (r->interpolation == PH_NEAREST)
        return ph_take(l, x, ph_pick(l, indices, 0, 0), axis);
    const ph_view *weights = append_axes(l, weight_table(l, r, x->type), x->shape.rank - 1 - axis);
    if (taps > 4) {
        const ph_view *terms = ph_binary(l, PH_MAP_MUL, ph_take(l, x, indices, axis), weights);
        return ph_pick(l, ph_reduce(l, PH_REDUCE_SUM, terms, 1U << axis), axis, 0);
    }
    const ph_view *sum = NULL;
    for (int64_t t = 0; t < taps; t++) {
        const ph_view *term =
            ph_binary(l, PH_MAP_MUL, ph_take(l, x, ph_pick(l, indices, 0, t), axis),
                      ph_pick(l, weights, 0, t));
        sum = sum ? ph_binary(l, PH_MAP_ADD, sum, term) : term;
    }
    return sum;
}

/* ---- Upsampling by a whole factor repeats one pattern, and needs no table for each length ---- */

static int64_t whole_factor(const ph_resampling *r)
{
    int64_t factor = r->outputs / r->inputs;
    bool periodic = r->outputs % r->inputs == 0 && r->step * (double)factor == r->divisor &&
                    fabs(r->start) <= r->divisor && !r->exclude_outside;
    return periodic ? factor : 0;
}

/* Along the last axis, as a transposed convolution of the input with its edges repeated. */
static const ph_view *interpolate(ph_lowering *l, const ph_view *x, const ph_resampling *r,
                                  int64_t factor)
{
    /* One period: the outputs from `lead` on, which lie between inputs 0 and 1. */
    int64_t taps = tap_count(r), lead = (int64_t)ceil(-r->start / r->step);
    ph_resampling period = *r;
    period.start += (double)lead * r->step;
    period.outputs = factor;
    period.inputs = 1;
    const ph_view *filter = ph_reshape(l, ph_reverse(l, weight_table(l, &period, x->type), 0),
                                       PH_EXTENTS(1, 1, taps * factor));

    const ph_extent lines = ph_extents_product(&x->shape, 0, x->shape.rank - 1);
    const ph_extent inputs = ph_length(x, -1), outputs = ph_mul(inputs, factor);
    const int64_t margin = taps / 2;
    const ph_view *padded = ph_pad_axis(l, ph_reshape(l, x, PH_EXTENTS(lines, 1, inputs)), 2,
                                        margin + 1, margin + 1, PH_PAD_EDGE);
    ph_conv_params params = {{{factor}, {1}, {(taps + 1) * factor - lead}}, .groups = 1};
    const ph_view *y =
        ph_emit(l, &(ph_emission){PH_CONV_TRANSPOSE, PH_PARAMS(params), PH_INPUTS(padded, filter),
                                  PH_OUTPUT(x->type, PH_EXTENTS(lines, 1, outputs))})[0];
    ph_extents result = x->shape;
    result.dims[result.rank - 1] = outputs;
    return ph_reshape(l, y, result);
}

const ph_view *ph_upsample(ph_lowering *l, const ph_view *x, int axis, const ph_resampling *r)
{
    int64_t factor = whole_factor(r);
    if (factor && r->interpolation == PH_NEAREST && x->shape.rank < PH_MAX_RANK &&
        first_input(r, 0) == 0 && first_input(r, factor - 1) == 0)
        return ph_repeat(l, x, axis, factor);
    if (factor && r->interpolation != PH_NEAREST && axis == x->shape.rank - 1)
        return interpolate(l, x, r, factor);
    return NULL;
}

const ph_view *ph_resample_in_blocks(ph_lowering *l, const ph_view *x, int axis,
                                     const ph_resampling *block, ph_extent outputs)
{
    const int64_t before = ph_max(-first_input(block, 0), 0);
    ph_resampling r = *block;
    r.start += (double)before * r.divisor;
    r.inputs = first_input(&r, r.outputs - 1) + tap_count(&r);
    const ph_extent blocks = ph_div_up(outputs, r.outputs);
    x = ph_pad_axis(l, x, axis, before, r.inputs + block->inputs, PH_PAD_EDGE);
    const ph_view *y = resample_by_tables(
        l, ph_frames(l, x, axis, blocks, block->inputs, r.inputs, 1), axis + 1, &r);
    ph_extents joined = x->shape;
    joined.dims[axis] = ph_mul(blocks, r.outputs);
    return ph_slice(l, ph_reshape(l, y, joined), axis, 0, outputs, 1);
}

const ph_view *ph_resample(ph_lowering *l, const ph_view *x, int axis, const ph_resampling *r)
{
    const ph_view *y = ph_upsample(l, x, axis, r);
    return y ? y : resample_by_tables(l, x, axis, r);
}
