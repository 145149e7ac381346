/* Support vector machines. They run in float64, since their sums cancel nearly whole. */
#include <math.h>
#include <string.h>

#include "ops/ml/scores.h"

enum { LINEAR, POLY, RBF, SIGMOID };

/* Of each row of x from each column of `vectors`, by a product. */
static const ph_view *squared_distances(ph_lowering *l, const ph_view *x, const ph_view *vectors)
{
    /* So that an infinite feature is far from everything, and makes no NaN. */
    const double far = 1e100;
    const ph_view *centre = ph_reduce(l, PH_REDUCE_MEAN, vectors, 1 << 1);
    x = ph_with_scalar(l, PH_MAP_MAX, ph_with_scalar(l, PH_MAP_MIN, x, far), -far);
    x = ph_binary(l, PH_MAP_SUB, x, ph_move_axis(l, centre, 0, 1));
    vectors = ph_binary(l, PH_MAP_SUB, vectors, centre);
    const ph_view *rest = ph_matmul(l, x, ph_with_scalar(l, PH_MAP_MUL, vectors, -2),
                                    ph_reduce(l, PH_REDUCE_SUM_SQUARE, vectors, 1 << 0));
    return ph_binary(l, PH_MAP_ADD, rest, ph_reduce(l, PH_REDUCE_SUM_SQUARE, x, 1 << 1));
}

static const ph_view *power(ph_lowering *l, const ph_view *x, double degree)
{
    enum { MOST_FACTORS = 8 };
    if (!(degree >= 1 && degree <= MOST_FACTORS) || degree != floor(degree))
        return ph_with_scalar(l, PH_MAP_POW, x, degree);
    const ph_view *y = x;
    for (int factors = 1; factors < (int)degree; factors++)
        y = ph_binary(l, PH_MAP_MUL, y, x);
    return y;
}

/* kernel(x [rows, features], vectors [features, n]) times weights [n, sums]. */
static const ph_view *weighted_kernels(ph_lowering *l, const ph_view *x, const ph_view *vectors,
                                       const ph_view *weights)
{
    const int kind =
        ph_attr_choice(l, "kernel_type", PH_CHOICES("LINEAR", "POLY", "RBF", "SIGMOID"));
    if (kind == LINEAR)
        return ph_matmul(l, x, ph_matmul(l, vectors, weights, NULL), NULL);
    const ph_doubles given = ph_attr_floats(l, "kernel_params");
    PH_REQUIRE(l, given.count == 0 || given.count == 3,
               "attribute 'kernel_params' has %" PRId64 " values, but must be gamma, coef0 and "
               "degree",
               given.count);
    const double *params = given.count ? given.values : (const double[]){0, 0, 0};
    const double gamma = params[0], coef0 = params[1], degree = params[2];
    const ph_view *kernels;
    if (kind == RBF) {
        kernels = ph_with_scalar(l, PH_MAP_MUL, squared_distances(l, x, vectors), -gamma);
        kernels = ph_unary(l, PH_MAP_EXP, kernels);
    } else {
        kernels = ph_matmul(l, x, ph_with_scalar(l, PH_MAP_MUL, vectors, gamma),
                            ph_scalar(l, x->type, coef0));
        kernels = kind == POLY ? power(l, kernels, degree) : ph_unary(l, PH_MAP_TANH, kernels);
    }
    return ph_matmul(l, kernels, weights, NULL);
}

static const ph_view *plus_first_rho(ph_lowering *l, const ph_view *scores)
{
    const ph_doubles rho = ph_attr_floats(l, "rho");
    PH_REQUIRE(l, rho.count > 0, "attribute 'rho' has no value");
    return ph_with_scalar(l, PH_MAP_ADD, scores, rho.values[0]);
}

/* For a machine with no support vectors. */
static const ph_view *linear_scores(ph_lowering *l, const ph_view *x, int64_t count)
{
    return plus_first_rho(l, ph_matmul(l, x, ph_attr_columns(l, "coefficients", x, count), NULL));
}

static void svm_regressor(ph_lowering *l)
{
    const ph_view *x = ph_cast(l, ph_feature_rows(l), PHASOR_FLOAT64), *y;
    const int64_t count = ph_attr_int(l, "n_supports", 0);
    if (count) {
        const ph_view *vectors = ph_attr_columns(l, "support_vectors", x, count);
        const ph_view *weights = ph_attr_table(l, "coefficients", x->type, PH_EXTENTS(count, 1));
        y = plus_first_rho(l, weighted_kernels(l, x, vectors, weights));
    } else {
        y = linear_scores(l, x, 1);
    }
    if (ph_attr_int(l, "one_class", 0))
        y = ph_select(l, ph_cast(l, ph_class_above(l, y, 0), PHASOR_BOOL), ph_scalar(l, y->type, 1),
                      ph_scalar(l, y->type, -1));
    ph_output_scores(l, 0, y);
}

/* ---- One class against another. Pairs go (0, 1), (0, 2) ... (1, 2) ... ---- */

/* sums [rows, classes, classes - 1], rho [pairs] -> margins [rows, pairs], votes [rows, classes].
 * A class's support vectors give it a sum against each of the others. */
static phasor_status *hold_duels(const ph_host_call *call)
{
    const int64_t rows = call->inputs[0].shape.dims[0], classes = call->inputs[0].shape.dims[1];
    const int64_t rivals = classes - 1;
    const double *sums = call->inputs[0].data;
    double *margin = call->outputs[0];
    int64_t *votes = call->outputs[1];
    for (int64_t row = 0; row < rows; row++, sums += classes * rivals, votes += classes) {
        const double *rho = call->inputs[1].data;
        memset(votes, 0, (size_t)classes * sizeof *votes);
        for (int64_t i = 0; i < classes; i++) {
            PH_TRY(ph_pace(call->stop, row * classes + i));
            for (int64_t j = i + 1; j < classes; j++, margin++) {
                *margin = sums[i * rivals + j - 1] + sums[j * rivals + i] + *rho++;
                votes[*margin > 0 ? i : j]++;
            }
        }
    }
    return NULL;
}

/* The matrix Q for which p'Qp sums (r_ji p_i - r_ij p_j)^2, where i beats j with chance r_ij. */
static void fill_disagreement(double *q, const double *chance, int64_t classes)
{
    memset(q, 0, (size_t)(classes * classes) * sizeof *q);
    for (int64_t i = 0; i < classes; i++)
        for (int64_t j = i + 1; j < classes; j++) {
            const double wins = *chance++, loses = 1 - wins;
            q[i * classes + i] += loses * loses;
            q[j * classes + j] += wins * wins;
            q[i * classes + j] = q[j * classes + i] = -wins * loses;
        }
}

static double dot(const double *a, const double *b, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* One sweep of the second method of Wu, Lin and Weng (2004), unless p is near enough to the least
 * p'Qp. The tolerance is LIBSVM's, and loose enough to show in the result. */
static bool improve(double *p, const double *q, int64_t classes)
{
    double cost = 0, low = INFINITY, high = -INFINITY;
    for (int64_t i = 0; i < classes; i++) {
        const double slope = dot(q + i * classes, p, classes);
        cost += p[i] * slope;
        low = fmin(low, slope);
        high = fmax(high, slope);
    }
    if (fmax(high - cost, cost - low) < 0.005 / (double)classes)
        return false;
    for (int64_t i = 0; i < classes; i++) {
        const double slope = dot(q + i * classes, p, classes), curvature = q[i * classes + i];
        const double change = (cost - slope) / curvature, shrink = 1 / (1 + change);
        cost = (cost + change * (2 * slope + change * curvature)) * shrink * shrink;
        p[i] += change;
        for (int64_t j = 0; j < classes; j++)
            p[j] *= shrink;
    }
    return !isnan(cost);
}

/* chances [rows, pairs] -> probabilities [rows, classes] */
static phasor_status *couple_pairs(const ph_host_call *call)
{
    enum { MOST_SWEEPS = 100 };
    const int64_t rows = call->inputs[0].shape.dims[0], pairs = call->inputs[0].shape.dims[1];
    const int64_t classes = call->output_shapes[0].shape.dims[1];
    const double *chances = call->inputs[0].data;
    double *p = call->outputs[0];
    for (int64_t row = 0; row < rows; row++, p += classes) {
        fill_disagreement(call->scratch, chances + row * pairs, classes);
        for (int64_t i = 0; i < classes; i++) {
            PH_TRY(ph_pace(call->stop, row * classes + i));
            p[i] = 1 / (double)classes;
        }
        for (int sweep = 0; sweep < MOST_SWEEPS && improve(p, call->scratch, classes);)
            sweep++;
    }
    return NULL;
}

/* By Platt's scaling of each pair's margin. */
static const ph_view *probabilities(ph_lowering *l, const ph_view *margins, int64_t classes)
{
    const double least = 1e-7;
    const ph_extents pairs = PH_EXTENTS(ph_length(margins, 1));
    const ph_view *y =
        ph_binary(l, PH_MAP_MUL, margins, ph_attr_table(l, "prob_a", margins->type, pairs));
    y = ph_binary(l, PH_MAP_ADD, y, ph_attr_table(l, "prob_b", margins->type, pairs));
    y = ph_unary(l, PH_MAP_SIGMOID, ph_unary(l, PH_MAP_NEG, y));
    y = ph_with_scalar(l, PH_MAP_MIN, ph_with_scalar(l, PH_MAP_MAX, y, least), 1 - least);
    const ph_host_params host = {"couple_pairs", couple_pairs, .separable_axes = 1,
                                 .scratch_bytes = (uint64_t)(classes * classes) * sizeof(double)};
    return ph_host(
        l, host,
        &(ph_emission){PH_INPUTS(y), PH_OUTPUT(y->type, PH_EXTENTS(ph_length(y, 0), classes))})[0];
}

static const ph_view *sums_by_class(ph_lowering *l, const ph_view *x, ph_ints counts, int64_t total)
{
    const ph_view *vectors = ph_attr_columns(l, "support_vectors", x, total);
    const ph_view *weights = ph_move_axis(
        l, ph_attr_table(l, "coefficients", x->type, PH_EXTENTS(counts.count - 1, total)), 0, 1);
    const ph_view **sums = ph_region_alloc(ph_work(l), counts.count * sizeof(void *));
    for (int64_t i = 0, first = 0; i < counts.count; first += counts.values[i++])
        sums[i] = weighted_kernels(l, x, ph_slice(l, vectors, 1, first, counts.values[i], 1),
                                   ph_slice(l, weights, 0, first, counts.values[i], 1));
    return ph_reshape(l, ph_concat(l, sums, counts.count, 1),
                      PH_EXTENTS(ph_length(x, 0), counts.count, counts.count - 1));
}

static void svm_classifier(ph_lowering *l)
{
    const ph_view *x = ph_cast(l, ph_feature_rows(l), PHASOR_FLOAT64);
    const ph_view *labels = ph_attr_vector(l, "classlabels_ints", PHASOR_INT64);
    const ph_ints counts = ph_attr_ints(l, "vectors_per_class");
    const int64_t classes = ph_count(labels), pairs = ph_checked_mul(l, classes, classes - 1) / 2;
    int64_t total = 0;
    for (int64_t i = 0; i < counts.count; i++) {
        PH_REQUIRE(l, counts.values[i] >= 0, "attribute 'vectors_per_class' has a negative count");
        total = ph_checked_add(l, total, counts.values[i]);
    }
    if (!total) {
        const ph_view *scores = linear_scores(l, x, classes);
        ph_output_labels(l, labels, ph_best_class(l, scores));
        ph_output_scores(l, 1, scores);
        return;
    }
    PH_REQUIRE(l, classes >= 2 && counts.count == classes,
               "it has %" PRId64 " labels and support vectors of %" PRId64
               " classes, but needs the same two or more",
               classes, counts.count);
    const ph_view *rho = ph_attr_table(l, "rho", x->type, PH_EXTENTS(pairs));
    const ph_view *sums = sums_by_class(l, x, counts, total);
    const ph_result outputs[] = {{x->type, PH_EXTENTS(ph_length(x, 0), pairs)},
                                 {PHASOR_INT64, PH_EXTENTS(ph_length(x, 0), classes)}};
    const ph_view *const *duels =
        ph_host(l, (ph_host_params){"hold_duels", hold_duels, .separable_axes = 1},
                &(ph_emission){PH_INPUTS(sums, rho), outputs, .output_count = 2});
    ph_output_labels(l, labels, ph_best_class(l, duels[1]));
    if (ph_attr_floats(l, "prob_a").count || ph_attr_floats(l, "prob_b").count)
        ph_output_scores(l, 1, probabilities(l, duels[0], classes));
    else
        ph_output_scores(l, 1, classes == 2 ? ph_both_classes(l, duels[0], false) : duels[0]);
}

const ph_operator ph_svm_operators[] = {
    {PH_ML_OPERATOR("SVMClassifier", 2, svm_classifier)},
    {PH_ML_OPERATOR("SVMRegressor", 1, svm_regressor)},
    {0},
};
