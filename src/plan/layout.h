/* Where in the arena each intermediate tensor lies. */
#ifndef PH_PLAN_LAYOUT_H
#define PH_PLAN_LAYOUT_H

#include "plan/draft.h"

/* The outermost buffer that holds `buffer`, and how many bytes in. */
ph_buffer *ph_outermost(ph_buffer *buffer, size_t *offset);

/* Sets the offsets of the scheduled steps' buffers, given a kernel per step, so that no two share
 * memory while both are needed. Returns the arena's size, and gives the device's. */
size_t ph_lay_out(ph_draft *draft, const ph_kernel *kernels, size_t *device_bytes);

#endif
