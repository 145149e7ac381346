/* The operators of ai.onnx.ml. */
#include "link/rules/spelling.h"

#define LINEAR "LinearClassifier, LinearRegressor"
#define SVMS "SVMClassifier, SVMRegressor"
#define LISTED_TREES "TreeEnsembleClassifier, TreeEnsembleRegressor"

const ph_attribute_rule ph_ml_attribute_rules[] = {
    {LINEAR ", " SVMS ", " LISTED_TREES, "post_transform",
     "NONE, SOFTMAX, LOGISTIC, SOFTMAX_ZERO, PROBIT", STRING},
    {"LinearClassifier, SVMClassifier", "classlabels_ints", INTS},
    {"TreeEnsembleClassifier, ZipMap", "classlabels_int64s", INTS},
    {"LinearClassifier, SVMClassifier, TreeEnsembleClassifier, ZipMap", "classlabels_strings",
     STRINGS},

    {LINEAR, "coefficients, intercepts", FLOATS},
    {"LinearClassifier", "multi_class", INT},
    {"LinearRegressor", "targets", INT},

    {SVMS, "coefficients, kernel_params, rho, support_vectors", FLOATS},
    {SVMS, "kernel_type", "LINEAR, POLY, RBF, SIGMOID", STRING},
    {"SVMClassifier", "prob_a, prob_b", FLOATS},
    {"SVMClassifier", "vectors_per_class", INTS},
    {"SVMRegressor", "n_supports", INT},
    {"SVMRegressor", "one_class", FLAG},

    {LISTED_TREES ", TreeEnsemble",
     "nodes_falsenodeids, nodes_featureids, nodes_missing_value_tracks_true, nodes_truenodeids",
     INTS},
    {LISTED_TREES, "nodes_nodeids, nodes_treeids", INTS},
    {LISTED_TREES, "nodes_modes", STRINGS},
    {LISTED_TREES, "base_values, nodes_hitrates, nodes_values", FLOATS},
    {LISTED_TREES, "base_values_as_tensor, nodes_hitrates_as_tensor, nodes_values_as_tensor",
     TENSOR, .since = 3},
    {"TreeEnsembleClassifier", "class_ids, class_nodeids, class_treeids", INTS},
    {"TreeEnsembleClassifier", "class_weights", FLOATS},
    {"TreeEnsembleClassifier", "class_weights_as_tensor", TENSOR, .since = 3},
    {"TreeEnsembleRegressor", "target_ids, target_nodeids, target_treeids", INTS},
    {"TreeEnsembleRegressor", "target_weights", FLOATS},
    {"TreeEnsembleRegressor", "target_weights_as_tensor", TENSOR, .since = 3},
    {"TreeEnsembleRegressor", "aggregate_function", "AVERAGE, SUM, MIN, MAX", STRING},
    {"TreeEnsembleRegressor, TreeEnsemble", "n_targets", INT},
    {"TreeEnsemble", "aggregate_function", "0, 1, 2, 3", INT},
    {"TreeEnsemble", "post_transform", "0, 1, 2, 3, 4", INT},
    {"TreeEnsemble", "leaf_targetids, nodes_falseleafs, nodes_trueleafs, tree_roots", INTS},
    {"TreeEnsemble", "leaf_weights, membership_values, nodes_hitrates, nodes_modes, nodes_splits",
     TENSOR},

    {"Binarizer", "threshold", FLOAT},
    {"Imputer", "imputed_value_floats", FLOATS},
    {"Imputer", "imputed_value_int64s", INTS},
    {"Imputer", "replaced_value_float", FLOAT},
    {"Imputer", "replaced_value_int64", INT},
    {"Normalizer", "norm", "MAX, L1, L2", STRING},
    {"Scaler", "offset, scale", FLOATS},
    {"LabelEncoder", "default_float", FLOAT},
    {"LabelEncoder", "default_int64", INT},
    {"LabelEncoder", "default_string", STRING},
    {"LabelEncoder", "keys_floats, values_floats", FLOATS},
    {"LabelEncoder", "keys_int64s, values_int64s", INTS},
    {"LabelEncoder", "keys_strings, values_strings", STRINGS},
    {"LabelEncoder", "default_tensor, keys_tensor, values_tensor", TENSOR, .since = 4},
    {0},
};
