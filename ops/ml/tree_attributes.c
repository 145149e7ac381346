/* Reads and checks the two ways in which attributes list trees. */
#include <math.h>
#include <string.h>

#include "base/table.h"
#include "ops/ml/forest.h"
#include "ops/ml/scores.h"

#define EXPECT(lists, condition, ...)                                                              \
    ((condition) ? (void)0 : ph_reject_node((lists)->scratch->trap, (lists)->source, __VA_ARGS__))

enum { ANY_LENGTH = -1 };

typedef struct column {
    const char *name;
    ph_tensor values;
    int64_t length;
} column;

/* The attribute of that name, or its twin that is a tensor. */
static column read_column(const ph_tree_lists *lists, const char *name, int64_t length)
{
    const char *twin_name = ph_region_format(lists->scratch, "%s_as_tensor", name);
    const ph_attribute *plain = ph_node_attribute(lists->source, name);
    const ph_attribute *twin = ph_node_attribute(lists->source, twin_name);
    EXPECT(lists, !twin || !plain || !plain->count, "it has both '%s' and '%s'", name, twin_name);
    const ph_tensor values = ph_attribute_numbers(twin ? twin : plain);
    const column read = {twin ? twin_name : name, values, values.shape.dims[0]};
    EXPECT(lists, length == ANY_LENGTH || read.length == length,
           "attribute '%s' has %" PRId64 " values, but must have %" PRId64, read.name, read.length,
           length);
    return read;
}

static double real_at(const column *list, int64_t position)
{
    return ph_load_double(list->values.type, list->values.data, position);
}

static int64_t int_at(const column *list, int64_t position)
{
    return ph_load_int(list->values.type, list->values.data, position);
}

static int64_t index_at(const ph_tree_lists *lists, const column *list, int64_t position,
                        int64_t limit)
{
    const int64_t index = int_at(list, position);
    EXPECT(lists, index >= 0 && index < limit,
           "attribute '%s' has %" PRId64 " at position %" PRId64 ", which is not in [0, %" PRId64
           ")",
           list->name, index, position, limit);
    return index;
}

/* ---- What the two ways share ---- */

/* Of the first `count` nodes, whose modes are known. */
static void read_tests(const ph_tree_lists *lists, const char *thresholds_name, int64_t count)
{
    static const char missing_name[] = "nodes_missing_value_tracks_true";
    const column features = read_column(lists, "nodes_featureids", count);
    const column thresholds = read_column(lists, thresholds_name, count);
    const bool tracks = read_column(lists, missing_name, ANY_LENGTH).length > 0;
    const column missing = read_column(lists, missing_name, tracks ? count : 0);
    for (int64_t i = 0; i < count; i++) {
        ph_listed_node *node = &lists->nodes[i];
        if (node->mode == PH_LEAF)
            continue;
        node->feature = index_at(lists, &features, i, INT32_MAX);
        node->threshold = real_at(&thresholds, i);
        node->is_true_if_missing = tracks && int_at(&missing, i);
    }
}

/* All of them but their nodes. */
static void read_votes(ph_tree_lists *lists, const char *targets_name, const char *weights_name)
{
    const column targets = read_column(lists, targets_name, ANY_LENGTH);
    const column weights = read_column(lists, weights_name, targets.length);
    const ph_attribute *stated = ph_node_attribute(lists->source, "n_targets");
    if (stated) {
        EXPECT(lists, stated->i > 0 && stated->i <= INT32_MAX,
               "attribute 'n_targets' is %" PRId64 ", which is no number of targets", stated->i);
        lists->target_count = stated->i;
    }
    const int64_t limit = lists->target_count ? lists->target_count : INT32_MAX;
    lists->vote_count = targets.length;
    lists->votes = PH_NEW_ARRAY(lists->scratch, ph_listed_vote, targets.length);
    for (int64_t i = 0; i < targets.length; i++) {
        lists->votes[i].target = index_at(lists, &targets, i, limit);
        lists->votes[i].weight = real_at(&weights, i);
        lists->target_count = ph_max(lists->target_count, lists->votes[i].target + 1);
    }
    EXPECT(lists, lists->target_count, "it has no targets");
}

/* ---- TreeEnsemble: branches and leaves apart, which go by their positions ---- */

/* The sets follow each other, each ended by a NaN. */
static void read_members(ph_tree_lists *lists)
{
    const column members = read_column(lists, "membership_values", ANY_LENGTH);
    lists->members = members.values;
    int64_t next = 0;
    for (ph_listed_node *node = lists->nodes; node < lists->nodes + lists->node_count; node++) {
        if (node->mode != PH_BRANCH_MEMBER)
            continue;
        EXPECT(lists, next < members.length, "attribute 'membership_values' has too few sets");
        node->first_member = next;
        while (next < members.length && !isnan(real_at(&members, next)))
            next++;
        node->member_count = next++ - node->first_member;
    }
    EXPECT(lists, next >= members.length, "attribute 'membership_values' has too many sets");
}

static int64_t child_at(const ph_tree_lists *lists, const column *ids, const column *are_leaves,
                        int64_t position)
{
    const int64_t branches = ids->length;
    return int_at(are_leaves, position)
               ? branches + index_at(lists, ids, position, lists->vote_count)
               : index_at(lists, ids, position, branches);
}

static void read_by_position(ph_tree_lists *lists)
{
    const column modes = read_column(lists, "nodes_modes", ANY_LENGTH);
    const int64_t branches = modes.length;
    const column true_ids = read_column(lists, "nodes_truenodeids", branches);
    const column false_ids = read_column(lists, "nodes_falsenodeids", branches);
    const column true_leaves = read_column(lists, "nodes_trueleafs", branches);
    const column false_leaves = read_column(lists, "nodes_falseleafs", branches);
    const column roots = read_column(lists, "tree_roots", ANY_LENGTH);
    read_votes(lists, "leaf_targetids", "leaf_weights");
    lists->node_count = branches + lists->vote_count;
    lists->nodes = PH_NEW_ARRAY(lists->scratch, ph_listed_node, lists->node_count);
    for (int64_t i = 0; i < branches; i++)
        lists->nodes[i] =
            (ph_listed_node){.mode = (ph_tree_mode)index_at(lists, &modes, i, PH_LEAF),
                             .if_true = child_at(lists, &true_ids, &true_leaves, i),
                             .if_false = child_at(lists, &false_ids, &false_leaves, i)};
    for (int64_t i = 0; i < lists->vote_count; i++) {
        lists->nodes[branches + i].mode = PH_LEAF;
        lists->votes[i].node = branches + i;
    }
    read_tests(lists, "nodes_splits", branches);
    read_members(lists);
    lists->roots = PH_NEW_ARRAY(lists->scratch, int64_t, roots.length);
    for (int64_t i = 0; i < roots.length; i++)
        lists->roots[lists->tree_count++] = index_at(lists, &roots, i, branches);
}

/* ---- The classifier and the regressor: nodes that go by a tree's id and their own ---- */

static ph_hash id_key(int64_t tree, int64_t node)
{
    return ph_hash_pair(ph_secret_seed(), (uint64_t)tree, (uint64_t)node);
}

static int64_t find_node(const ph_tree_lists *lists, const ph_table *by_id, const column *trees,
                         const column *ids, int64_t position)
{
    const int64_t tree = int_at(trees, position), id = int_at(ids, position);
    const ph_listed_node *found = ph_table_get(by_id, id_key(tree, id));
    EXPECT(lists, found,
           "attribute '%s' names node %" PRId64 " of tree %" PRId64 ", which does not exist",
           ids->name, id, tree);
    return found - lists->nodes;
}

static ph_tree_mode mode_named(const ph_tree_lists *lists, const char *name)
{
    static const char names[][sizeof "BRANCH_LEQ"] = {"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE",
                                                      "BRANCH_GT",  "BRANCH_EQ", "BRANCH_NEQ"};
    for (size_t mode = 0; mode < PH_COUNT(names); mode++)
        if (strcmp(name, names[mode]) == 0)
            return (ph_tree_mode)mode;
    EXPECT(lists, strcmp(name, "LEAF") == 0,
           "attribute 'nodes_modes' has the unknown mode '%.100s'", name);
    return PH_LEAF;
}

/* A tree's root is the first of its nodes that is no node's child. */
static void link_nodes(ph_tree_lists *lists, const ph_table *by_id, const column *trees)
{
    const column true_ids = read_column(lists, "nodes_truenodeids", trees->length);
    const column false_ids = read_column(lists, "nodes_falsenodeids", trees->length);
    bool *is_child = PH_NEW_ARRAY(lists->scratch, bool, trees->length);
    for (int64_t i = 0; i < trees->length; i++) {
        ph_listed_node *node = &lists->nodes[i];
        if (node->mode == PH_LEAF)
            continue;
        node->if_true = find_node(lists, by_id, trees, &true_ids, i);
        node->if_false = find_node(lists, by_id, trees, &false_ids, i);
        is_child[node->if_true] = is_child[node->if_false] = true;
    }
    ph_table rooted = {0};
    lists->roots = PH_NEW_ARRAY(lists->scratch, int64_t, trees->length);
    for (int64_t i = 0; i < trees->length; i++) {
        if (is_child[i] || ph_table_get(&rooted, id_key(int_at(trees, i), 0)))
            continue;
        ph_table_put(&rooted, lists->scratch, id_key(int_at(trees, i), 0), &lists->nodes[i]);
        lists->roots[lists->tree_count++] = i;
    }
}

/* The attributes of its votes start with `prefix`. */
static void read_by_id(ph_tree_lists *lists, const char *prefix)
{
    ph_region *scratch = lists->scratch;
    const ph_attribute *modes = ph_node_attribute(lists->source, "nodes_modes");
    lists->node_count = modes ? (int64_t)modes->count : 0;
    lists->nodes = PH_NEW_ARRAY(scratch, ph_listed_node, lists->node_count);
    const column trees = read_column(lists, "nodes_treeids", lists->node_count);
    const column ids = read_column(lists, "nodes_nodeids", lists->node_count);
    /* Lowering adds these. They must not be given twice. */
    (void)read_column(lists, "base_values", ANY_LENGTH);
    ph_table by_id = {0};
    for (int64_t i = 0; modes && i < lists->node_count; i++) {
        const ph_hash key = id_key(int_at(&trees, i), int_at(&ids, i));
        EXPECT(lists, !ph_table_get(&by_id, key),
               "node %" PRId64 " of tree %" PRId64 " is listed twice", int_at(&ids, i),
               int_at(&trees, i));
        ph_table_put(&by_id, scratch, key, &lists->nodes[i]);
        lists->nodes[i].mode = mode_named(lists, modes->strings[i]);
    }
    read_tests(lists, "nodes_values", lists->node_count);
    link_nodes(lists, &by_id, &trees);

    read_votes(lists, ph_region_format(scratch, "%s_ids", prefix),
               ph_region_format(scratch, "%s_weights", prefix));
    const column voting_trees =
        read_column(lists, ph_region_format(scratch, "%s_treeids", prefix), lists->vote_count);
    const column voters =
        read_column(lists, ph_region_format(scratch, "%s_nodeids", prefix), lists->vote_count);
    for (int64_t i = 0; i < lists->vote_count; i++)
        lists->votes[i].node = find_node(lists, &by_id, &voting_trees, &voters, i);
}

static ph_aggregate read_aggregate(const ph_node *node)
{
    static const char names[][sizeof "AVERAGE"] = {"AVERAGE", "SUM", "MIN", "MAX"};
    const ph_attribute *given = ph_node_attribute(node, "aggregate_function");
    for (size_t i = 0; given && i < PH_COUNT(names); i++)
        if (given->kind == PH_ATTRIBUTE_INT ? given->i == (int64_t)i : !strcmp(given->s, names[i]))
            return (ph_aggregate)i;
    return PH_AGGREGATE_SUM;
}

ph_tree_lists ph_read_trees(ph_region *scratch, const ph_node *node)
{
    ph_tree_lists lists = {.scratch = scratch, .source = node, .aggregate = read_aggregate(node)};
    if (strcmp(node->op_type, "TreeEnsemble") == 0) {
        read_by_position(&lists);
    } else if (strcmp(node->op_type, "TreeEnsembleRegressor") == 0) {
        read_by_id(&lists, "target");
    } else {
        lists.target_count = read_column(&lists, "classlabels_int64s", ANY_LENGTH).length;
        EXPECT(&lists, lists.target_count, "it has no labels");
        read_by_id(&lists, "class");
    }
    return lists;
}
