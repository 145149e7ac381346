/* What classical models share: rows of features in, and scores and labels out. */
#ifndef PH_OPS_ML_SCORES_H
#define PH_OPS_ML_SCORES_H

#include "lower/lower.h"

enum { PH_FEATURE_TYPES = PH_REALS | PH_INDICES };

/* A row of the operator table. */
#define PH_ML_OPERATOR(name, outputs, function)                                                    \
    name, 1, 1, 1, outputs, PH_FEATURE_TYPES, .lower = (function), .domain = PH_ML_DOMAIN,         \
                                              .refusal = ph_refuse_string_labels

const char *ph_refuse_string_labels(const ph_node *node);

/* The attribute of numbers as a tensor, whatever its kind. An absent one is empty. */
ph_tensor ph_attribute_numbers(const ph_attribute *attribute);
/* The same as a constant of rank 1, and of its own type if `type` is undefined. */
const ph_view *ph_attr_vector(ph_lowering *l, const char *name, phasor_type type);
/* One that must have the shape's number of elements. */
const ph_view *ph_attr_table(ph_lowering *l, const char *name, phasor_type type, ph_extents shape);

/* Integers as float64; reals stay. */
const ph_view *ph_as_reals(ph_lowering *l, const ph_view *x);
/* The first input as real [rows, features]. A vector is one row. */
const ph_view *ph_feature_rows(ph_lowering *l);
/* An attribute as the transpose of `count` rows that are as long as those of x. */
const ph_view *ph_attr_columns(ph_lowering *l, const char *name, const ph_view *x, int64_t count);

/* The numbers are TreeEnsemble's. */
typedef enum ph_transform {
    PH_TRANSFORM_NONE,
    PH_TRANSFORM_SOFTMAX,
    PH_TRANSFORM_LOGISTIC,
    PH_TRANSFORM_SOFTMAX_ZERO,
    PH_TRANSFORM_PROBIT
} ph_transform;

ph_transform ph_post_transform(ph_lowering *l);
/* Scores are [rows, columns]. */
const ph_view *ph_transform_scores(ph_lowering *l, const ph_view *scores);
/* Transformed, as float32. */
void ph_output_scores(ph_lowering *l, int index, const ph_view *scores);
/* From the second class's column alone: [1 - p, p] of a probability, and [-s, s] of a margin. */
const ph_view *ph_both_classes(ph_lowering *l, const ph_view *second, bool is_probability);

/* Which class wins, as int64 [rows, 1]: the first with the highest score; or of two, the second
 * where its score is above a threshold. */
const ph_view *ph_best_class(ph_lowering *l, const ph_view *scores);
const ph_view *ph_class_above(ph_lowering *l, const ph_view *second, double threshold);
/* Sets the first output to their labels. */
void ph_output_labels(ph_lowering *l, const ph_view *labels, const ph_view *winners);

#endif
