#ifndef PH_GRAPH_FINGERPRINT_H
#define PH_GRAPH_FINGERPRINT_H

#include "graph/graph.h"

/* Tells one model from another, by operators, numeric attributes and a sample of every weight, at
 * no cost to loading. Take it before linking. Saved stream state holds it, so it must never change:
 * docs/reference/saved-state.md defines it. */
uint64_t ph_fingerprint(const ph_document *document);

#endif
