/* What prepares the features of a classical model. They lie along the last axis. */
#include <math.h>

#include "ops/ml/scores.h"

static const ph_view *for_each_feature(ph_lowering *l, const char *name, const ph_view *x)
{
    const ph_view *values = ph_attr_vector(l, name, x->type);
    const int64_t count = ph_count(values);
    if (count == 1)
        return ph_pick(l, values, 0, 0);
    PH_REQUIRE(l, count && x->shape.rank && ph_equal(ph_length(x, -1), count),
               "attribute '%s' has %" PRId64
               " values, but must have one, or one for each feature of the shape %s",
               name, count, PH_SHAPE_OF(x));
    return values;
}

static void scaler(ph_lowering *l)
{
    const ph_view *y = ph_as_reals(l, ph_input(l, 0));
    if (ph_has_attr(l, "offset"))
        y = ph_binary(l, PH_MAP_SUB, y, for_each_feature(l, "offset", y));
    if (ph_has_attr(l, "scale"))
        y = ph_binary(l, PH_MAP_MUL, y, for_each_feature(l, "scale", y));
    ph_output_as(l, 0, y, PHASOR_FLOAT32);
}

/* A row whose norm is zero stays as it is. */
static void normalizer(ph_lowering *l)
{
    enum { MAX, L1, L2 };
    const int kind = ph_attr_choice(l, "norm", PH_CHOICES("MAX", "L1", "L2"));
    const ph_view *x = ph_feature_rows(l), *norm;
    if (kind == L2) {
        /* The squares of powers in volts underflow float32. */
        x = ph_cast(l, x, PHASOR_FLOAT64);
        norm = ph_unary(l, PH_MAP_SQRT, ph_reduce(l, PH_REDUCE_SUM_SQUARE, x, 1 << 1));
    } else if (kind == L1) {
        norm = ph_reduce(l, PH_REDUCE_SUM, ph_unary(l, PH_MAP_ABS, x), 1 << 1);
    } else {
        norm = ph_reduce(l, PH_REDUCE_MAX, x, 1 << 1);
    }
    norm = ph_select(l, ph_with_scalar(l, PH_MAP_EQUAL, norm, 0), ph_scalar(l, x->type, 1), norm);
    const ph_view *y = ph_binary(l, PH_MAP_DIV, x, norm);
    ph_output_as(l, 0, ph_reshape(l, y, ph_input(l, 0)->shape), PHASOR_FLOAT32);
}

static void imputer(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0), *is_missing;
    const bool is_real = ph_type_in(x->type, PH_REALS);
    const double replaced = ph_attr_float(l, "replaced_value_float", 0);
    if (!is_real)
        is_missing =
            ph_binary(l, PH_MAP_EQUAL, ph_cast(l, x, PHASOR_INT64),
                      ph_int_scalar(l, PHASOR_INT64, ph_attr_int(l, "replaced_value_int64", 0)));
    else if (isnan(replaced))
        is_missing = ph_unary(l, PH_MAP_NOT, ph_binary(l, PH_MAP_EQUAL, x, x));
    else
        is_missing = ph_with_scalar(l, PH_MAP_EQUAL, x, replaced);
    const char *name = is_real ? "imputed_value_floats" : "imputed_value_int64s";
    ph_output(l, 0, ph_select(l, is_missing, for_each_feature(l, name, x), x));
}

static void binarizer(ph_lowering *l)
{
    const ph_view *x = ph_as_reals(l, ph_input(l, 0));
    const ph_view *threshold = ph_scalar(l, x->type, ph_attr_float(l, "threshold", 0));
    ph_output_as(l, 0, ph_binary(l, PH_MAP_LESS, threshold, x), ph_input_type(l, 0));
}

static void array_feature_extractor(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0), *indices = ph_input_of(l, 1, PH_INDICES);
    PH_REQUIRE(l, x->shape.rank > 0, "the input is a scalar, but must have an axis of features");
    const ph_view *y = ph_take(l, x, ph_reshape(l, indices, PH_EXTENTS(ph_size(indices))), -1);
    ph_output(l, 0, x->shape.rank == 1 ? ph_insert_axis(l, y, 0) : y);
}

const ph_operator ph_feature_operators[] = {
    {"ArrayFeatureExtractor", 1, 2, 2, 1, PH_FEATURE_TYPES, .lower = array_feature_extractor,
     .domain = PH_ML_DOMAIN},
    {PH_ML_OPERATOR("Binarizer", 1, binarizer)},
    {PH_ML_OPERATOR("Imputer", 1, imputer)},
    {PH_ML_OPERATOR("Normalizer", 1, normalizer)},
    {PH_ML_OPERATOR("Scaler", 1, scaler)},
    {0},
};
