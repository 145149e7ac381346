/* LinearClassifier and LinearRegressor. */
#include "ops/ml/scores.h"

static const ph_view *linear_scores(ph_lowering *l, int64_t count)
{
    const ph_view *x = ph_feature_rows(l), *intercepts = NULL;
    const ph_view *weights = ph_attr_columns(l, "coefficients", x, count);
    if (ph_attr_floats(l, "intercepts").count)
        intercepts = ph_attr_table(l, "intercepts", x->type, PH_EXTENTS(count));
    return ph_matmul(l, x, weights, intercepts);
}

static void linear_regressor(ph_lowering *l)
{
    ph_output_scores(l, 0, linear_scores(l, ph_attr_int(l, "targets", 1)));
}

/* The attribute "multi_class" tells how the model was fitted, and changes no result. */
static void linear_classifier(ph_lowering *l)
{
    const ph_view *labels = ph_attr_vector(l, "classlabels_ints", PHASOR_INT64);
    const int64_t classes = ph_count(labels);
    int64_t count = ph_attr_floats(l, "intercepts").count;
    if (!count)
        count = ph_attr_floats(l, "coefficients").count / ph_max(ph_dim(ph_feature_rows(l), 1), 1);
    const ph_view *scores = linear_scores(l, count);
    PH_REQUIRE(l, classes == ph_max(count, 2) || (!classes && count == 1),
               "it has %" PRId64 " labels for %" PRId64 " scores", classes, count);
    if (count > 1) {
        ph_output_labels(l, labels, ph_best_class(l, scores));
    } else if (!classes) {
        ph_output(l, 0, ph_pick(l, ph_class_above(l, scores, 0), 1, 0));
    } else {
        const ph_transform transform = ph_post_transform(l);
        ph_output_labels(l, labels, ph_class_above(l, scores, 0));
        scores = ph_both_classes(
            l, scores, transform == PH_TRANSFORM_NONE || transform == PH_TRANSFORM_PROBIT);
    }
    ph_output_scores(l, 1, scores);
}

const ph_operator ph_linear_model_operators[] = {
    {PH_ML_OPERATOR("LinearClassifier", 2, linear_classifier)},
    {PH_ML_OPERATOR("LinearRegressor", 1, linear_regressor)},
    {0},
};
