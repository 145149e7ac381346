/* Softmax and its kin, and the operators that normalise by statistics of their input. */
#include "ops/nn/normalize.h"

#include "ops/ops.h"

/* Axes `from` up to `to` of x, as the middle one of three. */
static ph_extents around(const ph_view *x, int from, int to)
{
    const ph_extents *shape = &x->shape;
    return PH_EXTENTS(ph_extents_product(shape, 0, from), ph_extents_product(shape, from, to),
                      ph_extents_product(shape, to, shape->rank));
}

static uint32_t axes_from(const ph_view *x, int axis)
{
    uint32_t axes = 0;
    for (int d = 0; d < x->shape.rank; d++)
        axes |= (uint32_t)(d >= axis) << d;
    return axes;
}

static double epsilon_of(ph_lowering *l)
{
    return ph_attr_float(l, "epsilon", 1e-5F);
}

/* A scale or bias for x under `shape`, or NULL if there is none or that would take a copy. */
static const ph_view *as_operand(ph_lowering *l, const ph_view *factor, const ph_view *x,
                                 const ph_extents *shape)
{
    if (!factor)
        return NULL;
    ph_view unused;
    factor = ph_broadcast(l, factor, x->shape);
    return ph_try_reshape(factor, shape, &unused) ? ph_reshape(l, factor, *shape) : NULL;
}

/* Along the middle axis of x seen as `shape`. `scale` and `bias` broadcast to x, or are NULL. */
static const ph_view *normalize(ph_lowering *l, ph_normalize_params params, const ph_view *x,
                                ph_extents shape, const ph_view *scale, const ph_view *bias)
{
    const ph_view *own_scale = as_operand(l, scale, x, &shape);
    const ph_view *own_bias = own_scale ? as_operand(l, bias, x, &shape) : NULL;
    const ph_view *y =
        ph_emit(l, &(ph_emission){PH_NORMALIZE, PH_PARAMS(params),
                                  PH_INPUTS(ph_reshape(l, x, shape), own_scale, own_bias),
                                  PH_OUTPUT(x->type, shape)})[0];
    y = ph_reshape(l, y, x->shape);
    if (scale && !own_scale)
        y = ph_binary(l, PH_MAP_MUL, y, scale);
    return bias && !own_bias ? ph_binary(l, PH_MAP_ADD, y, bias) : y;
}

const ph_view *ph_softmax(ph_lowering *l, const ph_view *x, int from, int to)
{
    const ph_normalize_params params = {.op = PH_SOFTMAX};
    return normalize(l, params, x, around(x, from, to), NULL, NULL);
}

/* Before opset 13, the axis stands for itself and all that follow. */
static ph_extents softmax_shape(ph_lowering *l, const ph_view *x)
{
    int rank = x->shape.rank;
    bool flattens = ph_opset_of(l) < 13;
    int64_t given = ph_attr_int(l, "axis", flattens ? 1 : -1);
    int axis = ph_opset_of(l) < 11 && given == rank ? rank : ph_axis(l, given, rank);
    return around(x, axis, flattens ? rank : axis + 1);
}

static void lower_softmax(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    ph_normalize_params params = {.op = ph_variant(l)};
    ph_output(l, 0, normalize(l, params, x, softmax_shape(l, x), NULL, NULL));
}

static void lower_hardmax(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    ph_extents shape = softmax_shape(l, x);
    if (ph_is_empty(x)) {
        ph_output(l, 0, x);
        return;
    }
    const ph_view *best = ph_reduce(l, PH_REDUCE_ARG_FIRST_MAX, ph_reshape(l, x, shape), 1U << 1);
    const ph_view *positions = ph_insert_axis(l, ph_iota(l, shape.dims[1]), 1);
    const ph_view *y = ph_cast(l, ph_binary(l, PH_MAP_EQUAL, best, positions), x->type);
    ph_output(l, 0, ph_reshape(l, y, x->shape));
}

/* An input that broadcasts to x, in x's type; NULL if omitted. */
static const ph_view *layer_factor(ph_lowering *l, int index, const ph_view *x, int axis)
{
    if (!ph_has_input(l, index))
        return NULL;
    const ph_view *factor = ph_cast(l, ph_input_of(l, index, PH_FLOATS), x->type);
    /* The operator's definition flattens the factors, so exporters may too. */
    ph_extents layer = {0};
    for (int i = axis; i < x->shape.rank; i++)
        ph_append_dim(l, &layer, ph_length(x, i));
    if (factor->shape.rank == 1 && ph_equal(ph_size(factor), ph_volume(&layer)))
        return ph_reshape(l, factor, layer);
    return factor;
}

static const ph_view *centred(ph_lowering *l, const ph_view *x, uint32_t axes)
{
    return ph_binary(l, PH_MAP_SUB, x, ph_reduce(l, PH_REDUCE_MEAN, x, axes));
}

static const ph_view *mean_square(ph_lowering *l, const ph_view *x, uint32_t axes)
{
    return ph_reduce(l, PH_REDUCE_MEAN, ph_binary(l, PH_MAP_MUL, x, x), axes);
}

static const ph_view *variance(ph_lowering *l, const ph_view *x, uint32_t axes)
{
    return mean_square(l, centred(l, x, axes), axes);
}

static void output_statistic(ph_lowering *l, int index, const ph_view *statistic)
{
    ph_output_as(l, index, statistic, ph_attr_type(l, "stash_type", PHASOR_FLOAT32));
}

void ph_output_layer_mean(ph_lowering *l, int index, ph_normalize_params params, const ph_view *x,
                          int axis)
{
    if (!ph_wants_output(l, index))
        return;
    const ph_view *mean = ph_reduce(l, PH_REDUCE_MEAN, x, axes_from(x, axis));
    output_statistic(l, index,
                     params.op == PH_STANDARDIZE ? mean : ph_zeros(l, x->type, &mean->shape));
}

void ph_output_layer_gain(ph_lowering *l, int index, ph_normalize_params params, const ph_view *x,
                          int axis)
{
    if (!ph_wants_output(l, index))
        return;
    const ph_view *power =
        (params.op == PH_STANDARDIZE ? variance : mean_square)(l, x, axes_from(x, axis));
    const ph_view *spread =
        ph_unary(l, PH_MAP_SQRT, ph_with_scalar(l, PH_MAP_ADD, power, params.epsilon));
    output_statistic(l, index, ph_binary(l, PH_MAP_DIV, ph_scalar(l, x->type, 1), spread));
}

const ph_view *ph_normalize_layer(ph_lowering *l, ph_normalize_params params, const ph_view *x,
                                  int axis, const ph_view *scale, const ph_view *bias)
{
    return normalize(l, params, x, around(x, axis, x->shape.rank), scale, bias);
}

static void lower_layer_normalization(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    const int axis = ph_axis(l, ph_attr_int(l, "axis", -1), x->shape.rank);
    const ph_normalize_params params = {ph_variant(l), epsilon_of(l)};
    const bool centres = params.op == PH_STANDARDIZE;
    const ph_view *y = ph_normalize_layer(l, params, x, axis, layer_factor(l, 1, x, axis),
                                          layer_factor(l, 2, x, axis));
    ph_output_as(l, 0, y, ph_input_type(l, centres ? 0 : 1));
    if (centres)
        ph_output_layer_mean(l, 1, params, x, axis);
    ph_output_layer_gain(l, centres ? 2 : 1, params, x, axis);
}

/* Input `index`, of one value for each group or for each channel, as [groups, channels, 1]. */
static const ph_view *group_factor(ph_lowering *l, int index, int64_t groups, int64_t channels)
{
    const ph_view *factor = ph_input_like(l, index, 0);
    PH_REQUIRE(l, factor->shape.rank == 1 && ph_count(factor) == groups * channels,
               "the %s is %s, but must be [%" PRId64 "]", index == 1 ? "scale" : "bias",
               PH_SHAPE_OF(factor), groups * channels);
    return ph_reshape(l, factor, PH_EXTENTS(groups, channels, 1));
}

enum { BY_INSTANCE, BY_GROUP };

static void lower_group_normalization(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    PH_REQUIRE(l, x->shape.rank >= 2, "the input is %s, but needs a batch and a channel axis",
               PH_SHAPE_OF(x));
    const ph_extent batch = ph_length(x, 0);
    int64_t groups = ph_dim(x, 1), members = 1;
    if (ph_variant(l) == BY_GROUP) {
        groups = ph_required_attr(l, "num_groups", PH_ATTRIBUTE_INT)->i;
        PH_REQUIRE(l, groups > 0 && ph_dim(x, 1) % groups == 0,
                   "the channels of %s cannot be divided into %" PRId64 " groups", PH_SHAPE_OF(x),
                   groups);
        members = ph_dim(x, 1) / groups;
    }
    int64_t factors = ph_opset_of(l) < 21 ? 1 : members;
    const ph_view *scale = group_factor(l, 1, groups, factors);
    const ph_view *bias = group_factor(l, 2, groups, factors);
    const ph_view *grouped = ph_reshape(
        l, x, PH_EXTENTS(batch, groups, members, ph_extents_product(&x->shape, 2, x->shape.rank)));
    ph_normalize_params params = {PH_STANDARDIZE, epsilon_of(l)};
    const ph_view *y = normalize(l, params, grouped, around(grouped, 2, 4), scale, bias);
    ph_output(l, 0, ph_reshape(l, y, x->shape));
}

static void lower_lp_normalization(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    uint32_t axes = 1U << ph_axis(l, ph_attr_int(l, "axis", -1), x->shape.rank);
    int64_t p = ph_attr_int(l, "p", 2);
    const ph_view *norm =
        p == 1 ? ph_reduce(l, PH_REDUCE_SUM, ph_unary(l, PH_MAP_ABS, x), axes)
               : ph_unary(l, PH_MAP_SQRT, ph_reduce(l, PH_REDUCE_SUM_SQUARE, x, axes));
    const ph_view *is_zero = ph_with_scalar(l, PH_MAP_EQUAL, norm, 0);
    norm = ph_select(l, is_zero, ph_scalar(l, x->type, 1), norm);
    ph_output(l, 0, ph_binary(l, PH_MAP_DIV, x, norm));
}

static void lower_mean_variance_normalization(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    ph_ints given =
        ph_has_attr(l, "axes") ? ph_attr_ints(l, "axes") : (ph_ints){3, (const int64_t[]){0, 2, 3}};
    uint32_t axes = given.count ? 0 : axes_from(x, 0);
    for (int64_t i = 0; i < given.count; i++)
        axes |= 1U << ph_axis(l, given.values[i], x->shape.rank);
    /* This operator adds its epsilon after the root. */
    const ph_view *spread =
        ph_with_scalar(l, PH_MAP_ADD, ph_unary(l, PH_MAP_SQRT, variance(l, x, axes)),
                       ph_attr_float(l, "epsilon", 1e-9F));
    ph_output(l, 0, ph_binary(l, PH_MAP_DIV, centred(l, x, axes), spread));
}

const ph_operator ph_normalize_operators[] = {
    {"Softmax", 1, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = lower_softmax, .variant = PH_SOFTMAX},
    {"LogSoftmax", 1, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = lower_softmax,
     .variant = PH_LOG_SOFTMAX},
    {"Hardmax", 1, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = lower_hardmax},
    /* Exporters wrote it into ONNX's domain long before opset 17 defined it. */
    {"LayerNormalization", 1, 2, 3, 3, PH_FLOATS, PH_WIDENS, .lower = lower_layer_normalization,
     .variant = PH_STANDARDIZE},
    {"RMSNormalization", 23, 2, 2, 1, PH_FLOATS, PH_WIDENS, .lower = lower_layer_normalization,
     .variant = PH_ROOT_MEAN_SQUARE},
    /* No opset has it, but ONNX Runtime's optimiser writes it into ONNX's domain. */
    {"SimplifiedLayerNormalization", 1, 2, 2, 2, PH_FLOATS, PH_WIDENS,
     .lower = lower_layer_normalization, .variant = PH_ROOT_MEAN_SQUARE},
    {"InstanceNormalization", 6, 3, 3, 1, PH_FLOATS, PH_WIDENS, .lower = lower_group_normalization,
     .variant = BY_INSTANCE},
    {"GroupNormalization", 18, 3, 3, 1, PH_FLOATS, PH_WIDENS, .lower = lower_group_normalization,
     .variant = BY_GROUP},
    {"LpNormalization", 1, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = lower_lp_normalization},
    {"MeanVarianceNormalization", 9, 1, 1, 1, PH_FLOATS, PH_WIDENS,
     .lower = lower_mean_variance_normalization},
    {0},
};
