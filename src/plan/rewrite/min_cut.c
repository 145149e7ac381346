/* Dinic's maximum flow. When no more flows, what the source still reaches is its side. */
#include "plan/rewrite/min_cut.h"

enum { NONE = -1 };

typedef struct ph_network_node {
    int first_arc, untried_arc;
    int distance; /* from the source, or NONE */
} node;

/* Arcs come in pairs: arc i ^ 1 is the way back. */
typedef struct ph_network_arc {
    int to, next;
    int64_t room;
} arc;

int ph_network_add_node(ph_network *network)
{
    PH_APPEND(network->region, network->nodes, (node){NONE, NONE, NONE});
    return (int)network->nodes.count - 1;
}

ph_network ph_network_of(ph_region *region)
{
    ph_network network = {.region = region};
    (void)ph_network_add_node(&network);
    (void)ph_network_add_node(&network);
    return network;
}

static void link_nodes(ph_network *network, int from, int to, int64_t room)
{
    int *first = &network->nodes.items[from].first_arc;
    PH_APPEND(network->region, network->arcs, (arc){to, *first, room});
    *first = (int)network->arcs.count - 1;
}

void ph_network_add_arc(ph_network *network, int from, int to, int64_t price)
{
    link_nodes(network, from, to, price);
    link_nodes(network, to, from, 0);
}

/* Returns whether the sink can be reached. */
static bool measure_distances(ph_network *network, int *queue)
{
    node *nodes = network->nodes.items;
    const arc *arcs = network->arcs.items;
    for (size_t i = 0; i < network->nodes.count; i++)
        nodes[i] = (node){nodes[i].first_arc, nodes[i].first_arc, NONE};
    nodes[PH_SOURCE].distance = 0;
    queue[0] = PH_SOURCE;
    for (size_t head = 0, tail = 1; head < tail; head++)
        for (int a = nodes[queue[head]].first_arc; a != NONE; a = arcs[a].next)
            if (arcs[a].room > 0 && nodes[arcs[a].to].distance == NONE) {
                nodes[arcs[a].to].distance = nodes[queue[head]].distance + 1;
                queue[tail++] = arcs[a].to;
            }
    return nodes[PH_SINK].distance != NONE;
}

static void fill_path(arc *arcs, const int *path, int length)
{
    int64_t flow = INT64_MAX;
    for (int i = 0; i < length; i++)
        flow = ph_min(flow, arcs[path[i]].room);
    for (int i = 0; i < length; i++) {
        arcs[path[i]].room -= flow;
        arcs[path[i] ^ 1].room += flow;
    }
}

static void fill_shortest_paths(ph_network *network, int *path)
{
    node *nodes = network->nodes.items;
    arc *arcs = network->arcs.items;
    for (int length = 0;;) {
        node *at = &nodes[length ? arcs[path[length - 1]].to : PH_SOURCE];
        int a = at->untried_arc;
        if (at == &nodes[PH_SINK]) {
            fill_path(arcs, path, length);
            length = 0;
        } else if (a == NONE) {
            if (length-- == 0)
                return;
            at->distance = NONE;
        } else if (arcs[a].room > 0 && nodes[arcs[a].to].distance == at->distance + 1) {
            path[length++] = a;
        } else {
            at->untried_arc = arcs[a].next;
        }
    }
}

void ph_network_cut(ph_network *network)
{
    int *list = PH_NEW_ARRAY(network->region, int, network->nodes.count);
    while (measure_distances(network, list))
        fill_shortest_paths(network, list);
}

bool ph_is_with_source(const ph_network *network, int index)
{
    return network->nodes.items[index].distance != NONE;
}
