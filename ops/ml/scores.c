#include "ops/ml/scores.h"

#include <float.h>

#include "ops/nn/normalize.h"

const char *ph_refuse_string_labels(const ph_node *node)
{
    static const char *const names[] = {"classlabels_strings", "keys_strings", "values_strings"};
    for (size_t i = 0; i < PH_COUNT(names); i++) {
        const ph_attribute *labels = ph_node_attribute(node, names[i]);
        if (labels && labels->count)
            return "string labels";
    }
    return NULL;
}

/* ---- Operands ---- */

ph_tensor ph_attribute_numbers(const ph_attribute *attribute)
{
    if (!attribute)
        return (ph_tensor){PHASOR_FLOAT32, PH_SHAPE(0), NULL};
    const ph_shape list = PH_SHAPE((int64_t)attribute->count);
    switch (attribute->kind) {
    case PH_ATTRIBUTE_FLOAT:
        return (ph_tensor){PHASOR_FLOAT32, PH_SHAPE(1), &attribute->f};
    case PH_ATTRIBUTE_INT:
        return (ph_tensor){PHASOR_INT64, PH_SHAPE(1), &attribute->i};
    case PH_ATTRIBUTE_FLOATS:
        return (ph_tensor){PHASOR_FLOAT32, list, attribute->floats};
    case PH_ATTRIBUTE_INTS:
        return (ph_tensor){PHASOR_INT64, list, attribute->ints};
    default:
        return (ph_tensor){attribute->tensor->type,
                           PH_SHAPE(ph_shape_count(&attribute->tensor->shape)),
                           attribute->tensor->data};
    }
}

const ph_view *ph_attr_vector(ph_lowering *l, const char *name, phasor_type type)
{
    const ph_tensor list = ph_attribute_numbers(ph_node_attribute(ph_current_node(l), name));
    if (!list.shape.dims[0])
        return ph_zeros(l, type ? type : list.type, &PH_EXTENTS(0));
    return ph_cast(l, ph_literal(l, list.type, &list.shape, list.data), type ? type : list.type);
}

const ph_view *ph_attr_table(ph_lowering *l, const char *name, phasor_type type, ph_extents shape)
{
    const ph_view *list = ph_attr_vector(l, name, type);
    ph_check_shape(l, &shape);
    PH_REQUIRE(l, ph_equal(ph_size(list), ph_volume(&shape)),
               "attribute '%s' has %" PRId64 " values, but must fill the shape %s", name,
               ph_count(list), ph_extents_text(&shape).text);
    return ph_reshape(l, list, shape);
}

const ph_view *ph_as_reals(ph_lowering *l, const ph_view *x)
{
    return ph_type_in(x->type, PH_INTEGERS) ? ph_cast(l, x, PHASOR_FLOAT64) : ph_widen(l, x);
}

const ph_view *ph_feature_rows(ph_lowering *l)
{
    const ph_view *x = ph_as_reals(l, ph_input(l, 0));
    PH_REQUIRE(l, x->shape.rank == 1 || x->shape.rank == 2,
               "the input has shape %s, but must be one row or a matrix of rows", PH_SHAPE_OF(x));
    return x->shape.rank == 1 ? ph_insert_axis(l, x, 0) : x;
}

const ph_view *ph_attr_columns(ph_lowering *l, const char *name, const ph_view *x, int64_t count)
{
    const ph_view *list = ph_attr_vector(l, name, x->type);
    const int64_t features = ph_dim(x, 1), values = ph_count(list);
    PH_REQUIRE(l, count > 0 && values > 0 && values % count == 0,
               "attribute '%s' has %" PRId64 " values, which do not make %" PRId64 " rows", name,
               values, count);
    PH_REQUIRE(l, values / count == features,
               "the input has %" PRId64 " features, but attribute '%s' is for %" PRId64, features,
               name, values / count);
    return ph_move_axis(l, ph_reshape(l, list, PH_EXTENTS(count, features)), 0, 1);
}

/* ---- Scores ---- */

ph_transform ph_post_transform(ph_lowering *l)
{
    const ph_attribute *given = ph_node_attribute(ph_current_node(l), "post_transform");
    if (given && given->kind == PH_ATTRIBUTE_INT)
        return (ph_transform)given->i;
    return (ph_transform)ph_attr_choice(
        l, "post_transform", PH_CHOICES("NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"));
}

static const ph_view *softmax(ph_lowering *l, const ph_view *scores)
{
    return ph_softmax(l, scores, 1, 2);
}

/* Zeros stay zero. Their stand-in is finite, so that a row of nothing else comes out even. */
static const ph_view *softmax_of_nonzeros(ph_lowering *l, const ph_view *scores)
{
    const ph_view *is_zero =
        ph_with_scalar(l, PH_MAP_LESS_EQUAL, ph_unary(l, PH_MAP_ABS, scores), 1e-7);
    return softmax(l, ph_select(l, is_zero, ph_scalar(l, scores->type, -FLT_MAX), scores));
}

/* By Winitzki's approximation of the inverse error function, as in ONNX's reference. */
static const ph_view *probit(ph_lowering *l, const ph_view *scores)
{
    const double a = 0.147;
    const ph_view *p = ph_cast(l, scores, PHASOR_FLOAT64);
    const ph_view *x = ph_with_scalar(l, PH_MAP_SUB, ph_binary(l, PH_MAP_ADD, p, p), 1);
    const ph_view *logarithm =
        ph_unary(l, PH_MAP_LOG1P, ph_unary(l, PH_MAP_NEG, ph_binary(l, PH_MAP_MUL, x, x)));
    const ph_view *b = ph_with_scalar(l, PH_MAP_ADD, logarithm, 4 / (PH_PI * a));
    const ph_view *radicand = ph_binary(l, PH_MAP_SUB, ph_binary(l, PH_MAP_MUL, b, b),
                                        ph_with_scalar(l, PH_MAP_MUL, logarithm, 4 / a));
    const ph_view *square = ph_binary(l, PH_MAP_SUB, ph_unary(l, PH_MAP_SQRT, radicand), b);
    return ph_binary(l, PH_MAP_MUL, ph_unary(l, PH_MAP_SIGN, x), ph_unary(l, PH_MAP_SQRT, square));
}

const ph_view *ph_transform_scores(ph_lowering *l, const ph_view *scores)
{
    switch (ph_post_transform(l)) {
    case PH_TRANSFORM_SOFTMAX:
        return softmax(l, scores);
    case PH_TRANSFORM_LOGISTIC:
        return ph_unary(l, PH_MAP_SIGMOID, scores);
    case PH_TRANSFORM_SOFTMAX_ZERO:
        return softmax_of_nonzeros(l, scores);
    case PH_TRANSFORM_PROBIT:
        return probit(l, scores);
    default:
        return scores;
    }
}

void ph_output_scores(ph_lowering *l, int index, const ph_view *scores)
{
    ph_output_as(l, index, ph_transform_scores(l, scores), PHASOR_FLOAT32);
}

const ph_view *ph_both_classes(ph_lowering *l, const ph_view *second, bool is_probability)
{
    const ph_view *first =
        ph_binary(l, PH_MAP_SUB, ph_scalar(l, second->type, is_probability), second);
    return ph_concat(l, (const ph_view *[]){first, second}, 2, 1);
}

/* ---- Labels ---- */

const ph_view *ph_best_class(ph_lowering *l, const ph_view *scores)
{
    return ph_reduce(l, PH_REDUCE_ARG_FIRST_MAX, scores, 1 << 1);
}

const ph_view *ph_class_above(ph_lowering *l, const ph_view *second, double threshold)
{
    return ph_cast(l, ph_binary(l, PH_MAP_LESS, ph_scalar(l, second->type, threshold), second),
                   PHASOR_INT64);
}

void ph_output_labels(ph_lowering *l, const ph_view *labels, const ph_view *winners)
{
    ph_output(l, 0, ph_take(l, labels, ph_pick(l, winners, 1, 0), 0));
}
