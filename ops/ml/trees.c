/* Ensembles of decision trees. Loading compiles a node's trees, and hands them to it as a second
 * input. */
#include "ops/ml/forest.h"
#include "ops/ml/scores.h"

typedef struct compilation {
    ph_region *region, scratch;
    const ph_node *node;
    ph_tensor forest;
} compilation;

static void compile(void *argument)
{
    compilation *job = argument;
    const ph_tree_lists lists = ph_read_trees(&job->scratch, job->node);
    job->forest = ph_compile_forest(job->region, &lists);
}

static void add_forest(ph_region *region, const ph_node *node, ph_graph *graph)
{
    compilation job = {region, {.heap = region->heap, .trap = region->trap}, .node = node};
    phasor_status *status = ph_catch(region->trap, compile, &job);
    ph_region_release(&job.scratch);
    ph_throw_if(region->trap, status);

    const ph_name inputs[] = {node->inputs[0], {"<compiled trees>", PH_NO_VALUE}};
    ph_operator *lowered = ph_region_copy(region, node->op, sizeof *lowered);
    lowered->expand = NULL;
    ph_node walker = *node;
    walker.op = lowered;
    walker.inputs = ph_region_copy(region, inputs, sizeof inputs);
    walker.input_count = 2;
    PH_APPEND(region, graph->initializers, (ph_initializer){inputs[1], job.forest});
    PH_APPEND(region, graph->nodes, walker);
}

static const ph_forest *forest_of(ph_lowering *l)
{
    return ph_elements(l, ph_input(l, 1));
}

/* float64 [rows, targets] */
static const ph_view *walk(ph_lowering *l)
{
    const ph_forest *forest = forest_of(l);
    const ph_view *x = ph_feature_rows(l);
    /* A leaf reads the first feature too. */
    const int64_t features = ph_max(forest->feature_count, 1);
    PH_REQUIRE(l, ph_dim(x, 1) >= features,
               "the input has %" PRId64 " features, but the trees need %" PRId64, ph_dim(x, 1),
               features);
    const ph_emission emission = {
        PH_INPUTS(x, ph_input(l, 1)),
        PH_OUTPUT(PHASOR_FLOAT64, PH_EXTENTS(ph_length(x, 0), forest->target_count))};
    const ph_view *scores = ph_host(
        l, (ph_host_params){"walk_trees", ph_walk_forest, .separable_axes = 1}, &emission)[0];
    if (forest->aggregate != PH_AGGREGATE_AVERAGE || forest->tree_count < 2)
        return scores;
    return ph_with_scalar(l, PH_MAP_DIV, scores, (double)forest->tree_count);
}

/* Those of the first `columns` targets are added. */
static const ph_view *plus_base_values(ph_lowering *l, const ph_view *scores, int64_t columns)
{
    const char *name =
        ph_has_attr(l, "base_values_as_tensor") ? "base_values_as_tensor" : "base_values";
    const ph_view *base = ph_attr_vector(l, name, scores->type);
    const int64_t count = ph_count(base), targets = ph_dim(scores, 1);
    PH_REQUIRE(l, count <= 1 || count == targets,
               "attribute '%s' has %" PRId64 " values for %" PRId64 " targets", name, count,
               targets);
    scores = ph_slice(l, scores, 1, 0, columns, 1);
    if (!count)
        return scores;
    return ph_binary(l, PH_MAP_ADD, scores, ph_slice(l, base, 0, 0, ph_min(count, columns), 1));
}

static void tree_ensemble(ph_lowering *l)
{
    ph_output_as(l, 0, ph_transform_scores(l, walk(l)), ph_input_type(l, 0));
}

static void tree_regressor(ph_lowering *l)
{
    ph_output_scores(l, 0, plus_base_values(l, walk(l), forest_of(l)->target_count));
}

/* Of two classes, exporters give only the second's score, and list it as the first's. It is a
 * probability if nothing speaks against that. */
static void tree_classifier(ph_lowering *l)
{
    const ph_forest *forest = forest_of(l);
    const ph_transform transform = ph_post_transform(l);
    const bool has_one_score =
        forest->target_count == 2 && forest->votes_for[0] != forest->votes_for[1];
    const bool is_probability = !forest->has_negative_vote && (transform == PH_TRANSFORM_NONE ||
                                                               transform == PH_TRANSFORM_PROBIT);
    const int64_t columns = has_one_score && forest->votes_for[0] ? 1 : forest->target_count;
    const ph_view *scores = plus_base_values(l, walk(l), columns);
    /* A tie between float32 weights is one again once their sums are rounded. */
    const ph_view *rounded = ph_cast(l, scores, PHASOR_FLOAT32);
    ph_output_labels(l, ph_attr_vector(l, "classlabels_int64s", PHASOR_INT64),
                     has_one_score ? ph_class_above(l, ph_slice(l, rounded, 1, columns - 1, 1, 1),
                                                    is_probability ? 0.5 : 0)
                                   : ph_best_class(l, rounded));
    if (columns < forest->target_count)
        scores = ph_both_classes(l, scores, is_probability);
    ph_output_scores(l, 1, scores);
}

const ph_operator ph_tree_operators[] = {
    {"TreeEnsemble", 5, 1, 1, 1, PH_REALS | PH_TYPE(FLOAT16), .lower = tree_ensemble,
     .domain = PH_ML_DOMAIN, .expand = add_forest},
    {PH_ML_OPERATOR("TreeEnsembleClassifier", 2, tree_classifier), .expand = add_forest},
    {PH_ML_OPERATOR("TreeEnsembleRegressor", 1, tree_regressor), .expand = add_forest},
    {0},
};
