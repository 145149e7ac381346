/* The cheapest way to part a graph's nodes in two. */
#ifndef PH_PLAN_REWRITE_MIN_CUT_H
#define PH_PLAN_REWRITE_MIN_CUT_H

#include "base/region.h"

enum { PH_SOURCE, PH_SINK };
#define PH_UNCUTTABLE (INT64_MAX / 4)

typedef struct ph_network {
    ph_region *region;
    PH_LIST(struct ph_network_node) nodes;
    PH_LIST(struct ph_network_arc) arcs;
} ph_network;

/* With a source and a sink. */
ph_network ph_network_of(ph_region *region);
int ph_network_add_node(ph_network *network);
/* It costs `price` to have `from` on the source's side and `to` on the sink's. */
void ph_network_add_arc(ph_network *network, int from, int to, int64_t price);

/* Some cut must be possible. A node that could go either way goes with the sink. */
void ph_network_cut(ph_network *network);
bool ph_is_with_source(const ph_network *network, int index);

#endif
