/* Compiles listed trees into forks. Each branch owns a pair of forks, which are copies of its two
 * children, so trees may share nodes and still take room in proportion to their lists. */
#include "ops/ml/forest.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

/* What a listed node has been given. */
typedef struct allotment {
    uint32_t pair, first, count;
    uint32_t parents; /* that have yet to be visited */
} allotment;

typedef struct compiler {
    const ph_tree_lists *lists;
    allotment *allotted;
    ph_forest *forest;
} compiler;

int ph_compare_members(const void *first, const void *second)
{
    const double a = ((const ph_vote *)first)->value, b = ((const ph_vote *)second)->value;
    return (a > b) - (a < b);
}

/* Visits each node after all of its parents. One that is never reached lies on or below a cycle. */
static void reject_cycles(const compiler *c)
{
    const ph_tree_lists *lists = c->lists;
    int64_t *ready = PH_NEW_ARRAY(lists->scratch, int64_t, lists->node_count), count = 0;
    for (const ph_listed_node *n = lists->nodes; n < lists->nodes + lists->node_count; n++)
        if (n->mode != PH_LEAF) {
            c->allotted[n->if_true].parents++;
            c->allotted[n->if_false].parents++;
        }
    for (int64_t i = 0; i < lists->node_count; i++)
        if (!c->allotted[i].parents)
            ready[count++] = i;
    for (int64_t i = 0; i < count; i++) {
        const ph_listed_node *n = &lists->nodes[ready[i]];
        if (n->mode != PH_LEAF && !--c->allotted[n->if_true].parents)
            ready[count++] = n->if_true;
        if (n->mode != PH_LEAF && !--c->allotted[n->if_false].parents)
            ready[count++] = n->if_false;
    }
    if (count < lists->node_count)
        ph_reject_node(lists->scratch->trap, lists->source, "a tree has a cycle");
}

/* A forest of classifiers lists every class at every leaf, mostly with nothing to add. */
static bool counts(const ph_tree_lists *lists, const ph_listed_vote *vote)
{
    return lists->nodes[vote->node].mode == PH_LEAF &&
           (vote->weight != 0 || lists->aggregate > PH_AGGREGATE_SUM);
}

static bool tests_equality(const ph_listed_node *node)
{
    return (node->mode == PH_BRANCH_EQ || node->mode == PH_BRANCH_NEQ) && !isnan(node->threshold);
}

static ph_forest allot(const compiler *c)
{
    const ph_tree_lists *lists = c->lists;
    ph_forest sizes = {.tree_count = lists->tree_count,
                       .fork_count = lists->tree_count,
                       .target_count = lists->target_count,
                       .aggregate = lists->aggregate};
    for (const ph_listed_vote *vote = lists->votes; vote < lists->votes + lists->vote_count;
         vote++) {
        c->allotted[vote->node].count += counts(lists, vote);
        sizes.has_negative_vote |= vote->weight < 0;
        if (vote->target < 2)
            sizes.votes_for[vote->target] = true;
    }
    for (int64_t i = 0; i < lists->node_count; i++) {
        const ph_listed_node *node = &lists->nodes[i];
        const int64_t votes = c->allotted[i].count + node->member_count + tests_equality(node);
        c->allotted[i] = (allotment){(uint32_t)sizes.fork_count, (uint32_t)sizes.vote_count, 0, 0};
        sizes.vote_count += votes;
        if (node->mode == PH_LEAF)
            continue;
        sizes.fork_count += 2;
        sizes.feature_count = ph_max(sizes.feature_count, node->feature + 1);
    }
    if (sizes.fork_count > UINT32_MAX || sizes.vote_count > UINT32_MAX)
        ph_throwf(lists->scratch->trap, PHASOR_LIMIT_EXCEEDED,
                  "%s: its trees pass the limit of 2^32 nodes or weights",
                  ph_node_text(lists->source).text);
    return sizes;
}

static void add_vote(const compiler *c, int64_t node, double value, int64_t target)
{
    allotment *own = &c->allotted[node];
    ph_votes_of(c->forest)[own->first + own->count++] = (ph_vote){value, target};
}

static void place_votes_and_members(const compiler *c)
{
    const ph_tree_lists *lists = c->lists;
    for (const ph_listed_vote *vote = lists->votes; vote < lists->votes + lists->vote_count; vote++)
        if (counts(lists, vote))
            add_vote(c, vote->node, vote->weight, vote->target);
    for (int64_t i = 0; i < lists->node_count; i++) {
        const ph_listed_node *node = &lists->nodes[i];
        if (tests_equality(node))
            add_vote(c, i, node->threshold, 0);
        for (int64_t k = node->first_member; k < node->first_member + node->member_count; k++)
            add_vote(c, i, ph_load_double(lists->members.type, lists->members.data, k), 0);
        if (node->member_count)
            qsort(ph_votes_of(c->forest) + c->allotted[i].first, c->allotted[i].count,
                  sizeof(ph_vote), ph_compare_members);
    }
}

/* Every comparison becomes "above the threshold" or "one of the members". */
static double threshold_of(const ph_listed_node *node)
{
    const double given = node->threshold;
    if (node->mode == PH_BRANCH_LEQ || node->mode == PH_BRANCH_GT)
        return given;
    if (node->mode > PH_BRANCH_GT || given == -INFINITY)
        return NAN;
    /* A denormal threshold would be 0 again where the processor flushes those. */
    return given == 0 ? -DBL_MIN : nextafter(given, -INFINITY);
}

/* Which fork of the branch's pair is its true child. */
static uint32_t true_side(const ph_listed_node *node)
{
    if (node->mode > PH_BRANCH_GT)
        return node->mode != PH_BRANCH_NEQ;
    /* With no threshold, every number takes side 0. */
    if (isnan(threshold_of(node)))
        return node->mode != PH_BRANCH_GTE || isnan(node->threshold);
    return node->mode >= PH_BRANCH_GTE;
}

static void place_fork(const compiler *c, uint32_t at, int64_t listed)
{
    const ph_listed_node *node = &c->lists->nodes[listed];
    const allotment *own = &c->allotted[listed];
    ph_fork fork = {INFINITY, 0, at};
    ph_fork_detail detail = {own->first, own->count, 0};
    if (node->mode != PH_LEAF) {
        fork = (ph_fork){threshold_of(node), (uint32_t)node->feature, own->pair};
        detail.missing_side =
            true_side(node) ^ !(node->is_true_if_missing || node->mode == PH_BRANCH_NEQ);
    }
    ph_forks_of(c->forest)[at] = fork;
    ph_details_of(c->forest)[at] = detail;
}

ph_tensor ph_compile_forest(ph_region *region, const ph_tree_lists *lists)
{
    compiler c = {lists, PH_NEW_ARRAY(lists->scratch, allotment, lists->node_count), NULL};
    reject_cycles(&c);
    const ph_forest sizes = allot(&c);
    const int64_t bytes = (int64_t)sizeof sizes + sizes.vote_count * (int64_t)sizeof(ph_vote) +
                          sizes.fork_count * (int64_t)(sizeof(ph_fork) + sizeof(ph_fork_detail));
    const int64_t words = ph_ceil_div(bytes, sizeof(int64_t));
    c.forest = ph_region_alloc(region, ph_size_mul(words, sizeof(int64_t)));
    *c.forest = sizes;
    place_votes_and_members(&c);
    for (int64_t tree = 0; tree < lists->tree_count; tree++)
        place_fork(&c, (uint32_t)tree, lists->roots[tree]);
    for (int64_t i = 0; i < lists->node_count; i++) {
        const ph_listed_node *node = &lists->nodes[i];
        if (node->mode == PH_LEAF)
            continue;
        place_fork(&c, c.allotted[i].pair + true_side(node), node->if_true);
        place_fork(&c, c.allotted[i].pair + !true_side(node), node->if_false);
    }
    return (ph_tensor){PHASOR_INT64, PH_SHAPE(words), c.forest};
}
