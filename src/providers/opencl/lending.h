/* A caller's buffers, as a session's inputs and outputs. */
#ifndef PH_OPENCL_LENDING_H
#define PH_OPENCL_LENDING_H

#include "providers/opencl/queue.h"

/* Checks that `buffer` is of the device's context, has none of the `refused` flags, and holds
 * `bytes` at `offset`. */
phasor_status *ph_cl_examine(const ph_cl_queue *queue, cl_mem buffer, cl_mem_flags refused,
                             size_t offset, size_t bytes, ph_cl_loan *loan);

/* Whether two ranges of lent memory share a byte, also through different sub-buffers. */
bool ph_cl_overlap(const ph_cl_queue *queue, const void *first, size_t first_bytes,
                   const void *second, size_t second_bytes);

/* Copies lent memory to a buffer of the session's, lends that as `number`, and points there. */
phasor_status *ph_cl_stand_in(ph_cl_queue *queue, size_t number, const void **address,
                              size_t bytes);

#endif
