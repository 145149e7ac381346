/* Which outputs are fed back to which inputs. */
#ifndef PH_STREAM_LINKS_H
#define PH_STREAM_LINKS_H

#include <phasor/stream.h>

#include "session/session.h"

enum { PH_UNLINKED = -1 };

/* For each of the graph's inputs, the index of the output that feeds it, or PH_UNLINKED. Those
 * `given` come first, then names decide, then order and shape. `slots` tells which inputs are
 * bound, and so are not paired by order; it may be NULL. */
ptrdiff_t *ph_link_state(ph_region *region, const phasor_model *model, const ph_slot *slots,
                         const phasor_stream_link *given, size_t given_count);

/* Throws if there is none. */
size_t ph_output_index(ph_trap *trap, const ph_graph *graph, const char *name);

#endif
