/* Random shapes and layouts, for kernels that take any strides. */
#ifndef TESTS_VIEWS_H
#define TESTS_VIEWS_H

#include "tests/support/kernel.h"

enum { TYPE_COUNT = 13 };
extern const phasor_type all_types[TYPE_COUNT];

int64_t random_below(kernel_rig *rig, int64_t limit);
phasor_type random_type(kernel_rig *rig, ph_types allowed);
/* With extents around the vector widths, and no more than `limit` elements. */
ph_shape random_shape(kernel_rig *rig, int rank, int64_t limit);

/* Random elements under random strides: transposed, stepped, reversed or with gaps, and for an
 * input also broadcast. The last element in memory borders on the guard page. */
ph_array *random_input(kernel_rig *rig, phasor_type type, ph_shape shape);
ph_array *random_output(kernel_rig *rig, phasor_type type, ph_shape shape);

/* The same view of a copy of its buffer, to build the expected result in. */
ph_array *clone_view(kernel_rig *rig, const ph_array *view);
/* Also between the view's elements, where nothing may be written. */
void assert_same_buffers(const ph_array *got, const ph_array *expected);

void position_of(const ph_shape *shape, int64_t index, int64_t *position);
void *element_at(const ph_array *view, const int64_t *position);
void copy_element(phasor_type type, void *to, const void *from);

/* PH_MAP_QUANTIZE, by its definition. */
int level_of(phasor_type type, float x, float scale, float zero);

/* Runs `check` on each instruction set, each time with a fresh rig and the next seed. */
void for_random_cases(int count, int threads, void (*check)(kernel_rig *rig));

/* A step with one output, which is the last of its operands. */
ph_bound_step make_step(ph_primitive primitive, const void *params, size_t params_size,
                        const ph_array **operands, int count);

#endif
