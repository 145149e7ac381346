/* Resize and Upsample: from their inputs and attributes to a resampling of each axis. */
#include <math.h>

#include "ops/nn/resample.h"
#include "ops/ops.h"
#include "ops/tensor/operands.h"

typedef enum transformation {
    HALF_PIXEL,
    HALF_PIXEL_SYMMETRIC,
    PYTORCH_HALF_PIXEL,
    TF_HALF_PIXEL,
    ALIGN_CORNERS,
    ASYMMETRIC,
    CROP
} transformation;

enum { RESIZE, UPSAMPLE };

typedef struct fraction {
    double over, under;
} fraction;

typedef struct resized_axis {
    int axis;
    ph_extent inputs, outputs;
    fraction scale;
    double from, to; /* the region of interest */
} resized_axis;

typedef struct resizing {
    int count;
    resized_axis axes[PH_MAX_RANK];
} resizing;

static bool is_legacy(ph_lowering *l)
{
    return ph_variant(l) == UPSAMPLE || ph_opset_of(l) < 11;
}

static transformation transformation_of(ph_lowering *l)
{
    if (is_legacy(l))
        return ASYMMETRIC;
    return (transformation)ph_attr_choice(
        l, "coordinate_transformation_mode",
        PH_CHOICES("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
                   "tf_half_pixel_for_nn", "align_corners", "asymmetric", "tf_crop_and_resize"));
}

static resizing read_axes(ph_lowering *l, const ph_view *x)
{
    ph_ints given = ph_attr_ints(l, "axes");
    resizing r = {0};
    uint32_t seen = 0;
    for (int64_t i = 0; i < (given.count ? given.count : x->shape.rank); i++) {
        int axis = ph_axis(l, given.count ? given.values[i] : i, x->shape.rank);
        PH_REQUIRE(l, !(seen >> axis & 1), "axes names axis %d twice", axis);
        seen |= 1U << axis;
        r.axes[r.count++] = (resized_axis){.axis = axis, .inputs = ph_length(x, axis), .to = 1};
    }
    return r;
}

/* A float cannot hold 1/3 or 0.7, and its error would move lengths and ties by a whole element. */
static fraction intended_scale(double scale)
{
    for (int under = 1; under <= 1024; under++) {
        double over = rint(scale * under);
        if ((float)(over / under) == (float)scale)
            return (fraction){over, under};
    }
    return (fraction){scale, 1};
}

/* 0 unless the scale is a modest whole number. */
static int64_t whole_factor(const resized_axis *a)
{
    return a->scale.under == 1 && a->scale.over <= 1 << 12 && a->scale.over == rint(a->scale.over)
               ? (int64_t)a->scale.over
               : 0;
}

/* Whether it is time in a stream, and its scale is a modest fraction. */
static bool repeats_in_time(ph_lowering *l, const resized_axis *a)
{
    return ph_is_streamed(l) && ph_follows_length(a->inputs) && a->scale.over <= 1 << 12 &&
           a->scale.over == rint(a->scale.over);
}

/* Rounded down, after `extra` is added. */
static ph_extent scaled_length(ph_lowering *l, const resized_axis *a, double extra)
{
    if (whole_factor(a))
        return ph_mul(a->inputs, whole_factor(a));
    if (repeats_in_time(l, a) && extra == 0)
        return ph_div(ph_mul(a->inputs, (int64_t)a->scale.over), (int64_t)a->scale.under);
    const double length = (double)ph_pin(a->inputs) * a->scale.over / a->scale.under + extra;
    PH_REQUIRE(l, length <= (double)PH_MAX_ELEMENTS, "axis %d would get %g elements", a->axis,
               length);
    return ph_number((int64_t)length);
}

static void apply_scales(ph_lowering *l, resizing *r, ph_doubles scales)
{
    PH_REQUIRE(l, scales.count == r->count, "scales has %" PRId64 " values, but there are %d axes",
               scales.count, r->count);
    for (int i = 0; i < r->count; i++) {
        resized_axis *a = &r->axes[i];
        double scale = scales.values[i];
        PH_REQUIRE(l, scale > 0 && scale <= (double)PH_MAX_ELEMENTS,
                   "the scale of axis %d is %g, but must be above 0 and at most 2^48", a->axis,
                   scale);
        PH_REQUIRE(l, ph_variant(l) == RESIZE || scale >= 1,
                   "the scale of axis %d is %g, but must be at least 1", a->axis, scale);
        a->scale = intended_scale(scale);
        a->outputs = scaled_length(l, a, 0);
    }
}

static fraction scale_between(ph_extent inputs, ph_extent outputs)
{
    if (ph_equal(inputs, 0))
        return (fraction){1, 1};
    if (ph_splits_evenly(outputs, inputs))
        return (fraction){(double)ph_pin(ph_div(outputs, inputs)), 1};
    return (fraction){(double)ph_pin(outputs), (double)ph_pin(inputs)};
}

static void apply_sizes(ph_lowering *l, resizing *r, ph_extent_list sizes)
{
    enum { STRETCH, NOT_LARGER, NOT_SMALLER };
    int policy = ph_attr_choice(l, "keep_aspect_ratio_policy",
                                PH_CHOICES("stretch", "not_larger", "not_smaller"));
    PH_REQUIRE(l, sizes.count == r->count, "sizes is %s, but there are %d axes",
               ph_extent_list_text(sizes).text, r->count);
    fraction common = {1, 1};
    for (int i = 0; i < r->count; i++) {
        resized_axis *a = &r->axes[i];
        a->outputs = sizes.values[i];
        PH_REQUIRE(l, !ph_less(a->outputs, 0) && (ph_less(0, a->inputs) || ph_equal(a->outputs, 0)),
                   "axis %d cannot be resized from %" PRId64 " to %" PRId64, a->axis,
                   a->inputs.example, a->outputs.example);
        a->scale = scale_between(a->inputs, a->outputs);
        bool smaller = a->scale.over * common.under < common.over * a->scale.under;
        if (i == 0 || smaller == (policy == NOT_LARGER))
            common = a->scale;
    }
    for (int i = 0; i < r->count && policy != STRETCH; i++) {
        resized_axis *a = &r->axes[i];
        a->scale = common;
        a->outputs = scaled_length(l, a, 0.5);
    }
}

static void apply_region(ph_lowering *l, resizing *r, ph_doubles region)
{
    PH_REQUIRE(l, region.count == 2 * (int64_t)r->count,
               "roi has %" PRId64 " values, but needs a start and an end for each of %d axes",
               region.count, r->count);
    for (int i = 0; i < r->count; i++) {
        resized_axis *a = &r->axes[i];
        a->from = region.values[i];
        a->to = region.values[r->count + i];
        PH_REQUIRE(l, isfinite(a->from) && isfinite(a->to), "the roi of axis %d is %g to %g",
                   a->axis, a->from, a->to);
    }
}

static resizing read_resizing(ph_lowering *l)
{
    bool legacy = is_legacy(l), crops = transformation_of(l) == CROP;
    ph_doubles region = crops ? ph_input_doubles(l, 1) : (ph_doubles){0};
    ph_doubles scales =
        ph_opset_of(l) < 9 ? ph_attr_floats(l, "scales") : ph_input_doubles(l, legacy ? 1 : 2);
    ph_extent_list sizes = legacy ? (ph_extent_list){0} : ph_input_extents(l, 3);
    resizing r = read_axes(l, ph_input(l, 0));
    PH_REQUIRE(l, !scales.count || !sizes.count, "only one of scales and sizes may be given");
    if (sizes.count)
        apply_sizes(l, &r, sizes);
    else
        apply_scales(l, &r, scales);
    if (region.count)
        apply_region(l, &r, region);
    return r;
}

static void place(ph_resampling *r, double step, double start, double divisor)
{
    r->step = step;
    r->start = start;
    r->divisor = divisor;
}

static void place_outputs(ph_resampling *r, const resized_axis *a, transformation mode)
{
    double over = a->scale.over, under = a->scale.under;
    double outputs = (double)r->outputs, last = (double)r->inputs - 1;
    if (mode == ASYMMETRIC)
        place(r, under, 0, over);
    else if (r->outputs == 1 && (mode == ALIGN_CORNERS || mode == PYTORCH_HALF_PIXEL))
        place(r, 0, 0, 1);
    else if (mode == ALIGN_CORNERS)
        place(r, last, 0, outputs - 1);
    else if (mode == CROP && r->outputs == 1)
        place(r, 0, (a->from + a->to) * last, 2);
    else if (mode == CROP)
        place(r, (a->to - a->from) * last, a->from * last * (outputs - 1), outputs - 1);
    else if (mode == TF_HALF_PIXEL)
        place(r, 2 * under, under, 2 * over);
    else if (mode == HALF_PIXEL_SYMMETRIC)
        place(r, 2 * under, last * over - (outputs - 1) * under, 2 * over);
    else
        place(r, 2 * under, under - over, 2 * over);
}

static ph_interpolation interpolation_of(ph_lowering *l)
{
    return (ph_interpolation)ph_attr_choice(l, "mode", PH_CHOICES("nearest", "linear", "cubic"));
}

static ph_resampling resampling_of(ph_lowering *l, const resized_axis *a)
{
    double shrinking = a->scale.under / a->scale.over;
    ph_resampling r = {
        .inputs = ph_pin(a->inputs),
        .outputs = ph_pin(a->outputs),
        .interpolation = interpolation_of(l),
        .rounding =
            ph_attr_choice(l, "nearest_mode",
                           PH_CHOICES("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")),
        .cubic_a = ph_attr_float(l, "cubic_coeff_a", -0.75),
        .stretch = ph_attr_int(l, "antialias", 0) ? fmax(shrinking, 1) : 1,
        .exclude_outside = ph_attr_int(l, "exclude_outside", 0) != 0,
    };
    /* The old operators leave rounding open; this is how their models have always been run. */
    if (is_legacy(l))
        r.rounding = shrinking > 1 ? PH_UP : PH_DOWN;
    place_outputs(&r, a, transformation_of(l));
    return r;
}

static const ph_view *resize_axis(ph_lowering *l, const ph_view *x, const resized_axis *a)
{
    const transformation mode = transformation_of(l);
    resized_axis period = *a;
    if (mode == PYTORCH_HALF_PIXEL && ph_less(1, a->outputs))
        ph_rely_on_order(ph_number(2), a->outputs);
    period.inputs = ph_number(1);
    period.outputs = ph_number(whole_factor(a));
    if (whole_factor(a) && mode != ALIGN_CORNERS && mode != CROP) {
        const ph_resampling pattern = resampling_of(l, &period);
        const ph_view *y = ph_upsample(l, x, a->axis, &pattern);
        if (y)
            return y;
    }
    if (repeats_in_time(l, a) && mode != ALIGN_CORNERS && mode != CROP &&
        (mode != HALF_PIXEL_SYMMETRIC || whole_factor(a)) &&
        !ph_attr_int(l, "exclude_outside", 0)) {
        /* A result of one element is placed otherwise. */
        period.inputs = ph_number(2 * (int64_t)a->scale.under);
        period.outputs = ph_number(2 * (int64_t)a->scale.over);
        ph_resampling block = resampling_of(l, &period);
        block.inputs /= 2;
        block.outputs /= 2;
        return ph_resample_in_blocks(l, x, a->axis, &block, a->outputs);
    }
    const ph_resampling resampling = resampling_of(l, a);
    return ph_resample(l, x, a->axis, &resampling);
}

static bool is_unchanged(const resized_axis *a)
{
    return a->scale.over == a->scale.under && a->from == 0 && a->to == 1;
}

static const ph_view *extrapolate(ph_lowering *l, const ph_view *y, const resizing *r)
{
    const ph_view *fill = ph_scalar(l, y->type, ph_attr_float(l, "extrapolation_value", 0));
    for (const resized_axis *a = r->axes; a < r->axes + r->count; a++) {
        if (is_unchanged(a))
            continue;
        ph_resampling resampling = resampling_of(l, a);
        y = ph_select(l, ph_lies_outside(l, a->axis, y->shape.rank, &resampling), fill, y);
    }
    return y;
}

/* Rounded, and held within the type's range, which a cubic overshoots. */
static const ph_view *fit_to_integers(ph_lowering *l, const ph_view *y, phasor_type type)
{
    bool is_signed = ph_type_in(type, PH_SIGNED);
    double limit = ldexp(1, 8 * (int)phasor_type_size(type) - is_signed);
    y = ph_with_scalar(l, PH_MAP_MAX, ph_unary(l, PH_MAP_ROUND, y), is_signed ? -limit : 0);
    return ph_with_scalar(l, PH_MAP_MIN, y, floor(nextafter(limit, 0)));
}

static void lower_resize(ph_lowering *l)
{
    resizing r = read_resizing(l);
    const ph_view *x = ph_input(l, 0), *y = x;
    ph_extents shape = x->shape;
    for (int i = 0; i < r.count; i++)
        shape.dims[r.axes[i].axis] = r.axes[i].outputs;
    const ph_shape example = ph_shape_at(&shape, NULL);
    PH_REQUIRE(l, ph_shape_valid(&example), "the result %s is too large",
               ph_extents_text(&shape).text);
    if (ph_has_no_elements(&shape)) {
        ph_output(l, 0, ph_zeros(l, x->type, &shape));
        return;
    }
    bool blends = interpolation_of(l) != PH_NEAREST;
    bool rounds = blends && !ph_type_in(x->type, PH_FLOATS);
    if (blends)
        y = rounds ? ph_cast(l, x, PHASOR_FLOAT64) : ph_widen(l, x);
    /* The last axis is the costly one, so it goes while the tensor is smallest. */
    for (int i = r.count - 1; i >= 0; i--)
        if (!is_unchanged(&r.axes[i]))
            y = resize_axis(l, y, &r.axes[i]);
    if (transformation_of(l) == CROP)
        y = extrapolate(l, y, &r);
    ph_output_as(l, 0, rounds ? fit_to_integers(l, y, x->type) : y, ph_input_type(l, 0));
}

const ph_operator ph_resize_operators[] = {
    {"Resize", 10, 1, 4, 1, PH_ANY_TYPE, .lower = lower_resize, .variant = RESIZE},
    {"Upsample", 7, 1, 2, 1, PH_ANY_TYPE, .lower = lower_resize, .variant = UPSAMPLE},
    {0},
};
