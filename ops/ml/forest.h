/* Decision trees: as a node's attributes list them, and as they are walked. */
#ifndef PH_OPS_ML_FOREST_H
#define PH_OPS_ML_FOREST_H

#include "lower/lower.h"

/* The numbers of both are TreeEnsemble's. */
typedef enum ph_tree_mode {
    PH_BRANCH_LEQ,
    PH_BRANCH_LT,
    PH_BRANCH_GTE,
    PH_BRANCH_GT,
    PH_BRANCH_EQ,
    PH_BRANCH_NEQ,
    PH_BRANCH_MEMBER,
    PH_LEAF
} ph_tree_mode;

typedef enum ph_aggregate {
    PH_AGGREGATE_AVERAGE,
    PH_AGGREGATE_SUM,
    PH_AGGREGATE_MIN,
    PH_AGGREGATE_MAX
} ph_aggregate;

/* ---- As listed. Every position in these lists has been checked. ---- */

typedef struct ph_listed_node {
    ph_tree_mode mode;
    bool is_true_if_missing;
    int64_t feature;
    double threshold;
    int64_t if_true, if_false;
    int64_t first_member, member_count;
} ph_listed_node;

typedef struct ph_listed_vote {
    int64_t node, target;
    double weight;
} ph_listed_vote;

typedef struct ph_tree_lists {
    ph_region *scratch;
    const ph_node *source;
    ph_aggregate aggregate;
    int64_t target_count, node_count, vote_count, tree_count;
    ph_listed_node *nodes;
    ph_listed_vote *votes;
    int64_t *roots;
    ph_tensor members;
} ph_tree_lists;

/* For TreeEnsemble and the two operators that it replaces. Throws if the attributes are invalid. */
ph_tree_lists ph_read_trees(ph_region *scratch, const ph_node *node);

/* ---- As walked ---- */

/* A row goes on to fork `next`, or to the one after that if its feature is above the threshold.
 * A leaf leads to itself. */
typedef struct ph_fork {
    double threshold; /* NaN for a test of membership */
    uint32_t feature, next;
} ph_fork;

/* What a walk seldom needs of a fork. */
typedef struct ph_fork_detail {
    uint32_t first, count; /* a leaf's votes; or the sorted members, which lead past `next` */
    uint32_t missing_side; /* added to `next` for a NaN */
} ph_fork_detail;

typedef struct ph_vote {
    double value;
    int64_t target; /* 0 for a member */
} ph_vote;

/* One block with no pointers: this, the forks, the votes and members, and the forks' details.
 * The first forks are the roots. */
typedef struct ph_forest {
    int64_t tree_count, fork_count, vote_count;
    int64_t feature_count, target_count, aggregate;
    bool has_negative_vote;
    bool votes_for[2]; /* whether any leaf names the first target, and the second */
} ph_forest;

static inline ph_fork *ph_forks_of(const ph_forest *forest)
{
    return (ph_fork *)(forest + 1);
}

static inline ph_vote *ph_votes_of(const ph_forest *forest)
{
    return (ph_vote *)(ph_forks_of(forest) + forest->fork_count);
}

static inline ph_fork_detail *ph_details_of(const ph_forest *forest)
{
    return (ph_fork_detail *)(ph_votes_of(forest) + forest->vote_count);
}

/* The block, as int64. Throws if a tree has a cycle. */
ph_tensor ph_compile_forest(ph_region *region, const ph_tree_lists *lists);
/* Of ph_votes, by value. */
int ph_compare_members(const void *first, const void *second);

/* A host function: real x [rows, features], the block -> float64 [rows, targets]. An average is
 * left as a sum, and a target with no vote is 0. */
phasor_status *ph_walk_forest(const ph_host_call *call);

#endif
