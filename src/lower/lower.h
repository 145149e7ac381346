/* All that an operator's lowering function needs.
 *
 * Nothing here returns a failure. It is thrown, gets the node's name, and all memory is the
 * planner's, so an operator reads as if nothing could go wrong. Every function checks its
 * arguments' shapes and types, though an operator's own check can often word the error better.
 *
 * Shapes are extents (extent/extent.h), so that one plan serves every length. An operator that
 * takes a plain number, by ph_dim or ph_input_ints, is right too, but is lowered again for each
 * value. */
#ifndef PH_LOWER_LOWER_H
#define PH_LOWER_LOWER_H

#include <inttypes.h>

#include "kernel/operator.h"
#include "kernel/step.h"

/* ---- The node ---- */

const ph_node *ph_current_node(const ph_lowering *l);
int64_t ph_opset_of(const ph_lowering *l);
int ph_variant(const ph_lowering *l);
/* Whether its first input is what it gave on a loop's turn before. */
bool ph_grows_by_turns(const ph_lowering *l);
/* Whether the signal will come in pieces, which are not to be cut again; and whether without end.
 */
bool ph_is_streamed(const ph_lowering *l);
bool ph_is_endless(const ph_lowering *l);
/* Memory that lives while planning. */
ph_region *ph_work(ph_lowering *l);

_Noreturn void ph_fail(ph_lowering *l, const char *format, ...) PH_PRINTF(2, 3);
/* For what is valid ONNX, but outside our scope. */
_Noreturn void ph_refuse(ph_lowering *l, const char *format, ...) PH_PRINTF(2, 3);

#define PH_REQUIRE(l, condition, ...) ((condition) ? (void)0 : ph_fail(l, __VA_ARGS__))
/* For %s in a message. */
#define PH_SHAPE_OF(view) (ph_extents_text(&(view)->shape).text)

/* An axis in [-rank, rank) as one in [0, rank). */
int ph_axis(ph_lowering *l, int64_t axis, int rank);
/* Arithmetic on numbers that come from the model; overflow is an error. */
int64_t ph_checked_add(ph_lowering *l, int64_t a, int64_t b);
int64_t ph_checked_mul(ph_lowering *l, int64_t a, int64_t b);
ph_extent ph_checked_sum(ph_lowering *l, ph_extent a, ph_extent b);
ph_extent ph_checked_product(ph_lowering *l, ph_extent a, ph_extent b);
/* Adds a dimension at the end; passing PH_MAX_RANK is an error. */
void ph_append_dim(ph_lowering *l, ph_extents *shape, ph_extent extent);
/* A negative dimension, or too many elements, is an error. */
void ph_check_shape(ph_lowering *l, const ph_extents *shape);

/* ---- Attributes. One of the wrong kind is an error. ---- */

typedef struct ph_ints {
    int64_t count;
    const int64_t *values; /* NULL if absent */
} ph_ints;

typedef struct ph_doubles {
    int64_t count;
    const double *values; /* NULL if absent */
} ph_doubles;

bool ph_has_attr(const ph_lowering *l, const char *name);
/* NULL if absent. */
const ph_attribute *ph_attr(ph_lowering *l, const char *name, ph_attribute_kind kind);
const ph_attribute *ph_required_attr(ph_lowering *l, const char *name, ph_attribute_kind kind);
int64_t ph_attr_int(ph_lowering *l, const char *name, int64_t otherwise);
double ph_attr_float(ph_lowering *l, const char *name, double otherwise);
ph_ints ph_attr_ints(ph_lowering *l, const char *name);
ph_doubles ph_attr_floats(ph_lowering *l, const char *name);
/* The index of a string among `choices`, which ends in NULL; 0 if absent. */
int ph_attr_choice(ph_lowering *l, const char *name, const char *const *choices);
#define PH_CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})
/* An int that names an element type. */
phasor_type ph_attr_type(ph_lowering *l, const char *name, phasor_type otherwise);

/* ---- Inputs and outputs ---- */

/* A sequence's length and shapes are known while planning, so it is just a list of views. */
typedef struct ph_sequence {
    phasor_type type;
    int64_t count;
    const ph_view *const *items;
    int64_t capacity; /* of `items`, if SequenceInsert left room to append to them; else 0 */
} ph_sequence;

int ph_input_count(const ph_lowering *l);
int ph_output_count(const ph_lowering *l);
bool ph_has_input(const ph_lowering *l, int index);
bool ph_wants_output(const ph_lowering *l, int index);

const ph_view *ph_input(ph_lowering *l, int index);
/* NULL if omitted. */
const ph_view *ph_optional_input(ph_lowering *l, int index);
const ph_view *ph_input_of(ph_lowering *l, int index, ph_types allowed);
/* Must have the type of input `like`. */
const ph_view *ph_input_like(ph_lowering *l, int index, int like);
/* In these two, `values` stand for input `index`, which the message names. */
_Noreturn void ph_fail_shape(ph_lowering *l, const ph_view *values, int index, const char *wanted);
const ph_view *ph_require_shape(ph_lowering *l, const ph_view *values, int index, ph_extents shape);
/* The type as the graph has it. A half may arrive as float, even without PH_WIDENS, and 4 bits
 * always arrive as bytes. */
phasor_type ph_input_type(ph_lowering *l, int index);
bool ph_input_is_sequence(ph_lowering *l, int index);
ph_sequence ph_input_sequence(ph_lowering *l, int index);
/* These two leave a sequence that comes from outside the plan unopened, so that a loop over it has
 * one plan, and takes constant time for each item. `position` is an input too. */
ph_extent ph_input_sequence_length(ph_lowering *l, int index);
const ph_view *ph_input_item(ph_lowering *l, int index, int position);

/* Setting an output that the node omits does nothing. */
void ph_output(ph_lowering *l, int index, const ph_view *view);
/* With `type` in the graph, whatever the inputs have. Float stands for a half unrounded. */
void ph_output_as(ph_lowering *l, int index, const ph_view *view, phasor_type type);
void ph_output_sequence(ph_lowering *l, int index, ph_sequence sequence);

/* ---- Values of inputs ----
 * If an input is not constant, the plan is cut before this node, and the rest is planned anew for
 * each value that turns up. So ask only for what decides a shape, and before anything else. */

/* Of any rank; absent if the input is omitted. */
ph_ints ph_input_ints(ph_lowering *l, int index);
ph_doubles ph_input_doubles(ph_lowering *l, int index);
/* Of a tensor with one element. */
int64_t ph_input_int(ph_lowering *l, int index);
double ph_input_double(ph_lowering *l, int index);

/* The same for integers that may follow a length, or that differ from run to run. One plan then
 * serves them all. */
typedef struct ph_extent_list {
    int64_t count;
    const ph_extent *values; /* NULL if absent */
} ph_extent_list;

ph_extent_list ph_input_extents(ph_lowering *l, int index);
ph_extent ph_input_extent(ph_lowering *l, int index);
ph_extent_list ph_as_extents(ph_lowering *l, ph_ints numbers);
/* The input as a view that follows from constants and lengths. */
const ph_view *ph_known_input(ph_lowering *l, int index);

/* For a shape that depends on a summary of inputs, such as a count of non-zeros: the results are
 * free lengths. `function` runs on every run, and must not allocate. */
typedef struct ph_measure {
    phasor_status *(*function)(const ph_host_call *call, int64_t *results);
    const void *arguments;
    size_t arguments_size;
    int first_input, input_count; /* of the node; an omitted one has NULL data */
    uint64_t scratch_bytes;
    int result_count; /* at most PH_MAX_RANK */
} ph_measure;

const ph_extent *ph_measure_inputs(ph_lowering *l, const ph_measure *measure);

/* ---- Constants ---- */

/* Copies the elements. For large tables use ph_host, whose results the model caches. */
const ph_view *ph_literal(ph_lowering *l, phasor_type type, const ph_shape *shape,
                          const void *elements);
/* An int64 tensor, such as a shape. Arithmetic on it is done on the extents, and costs no step. */
const ph_view *ph_extent_literal(ph_lowering *l, const ph_shape *shape, const ph_extent *elements);
const ph_view *ph_extent_scalar(ph_lowering *l, phasor_type type, ph_extent value);
const ph_view *ph_scalar(ph_lowering *l, phasor_type type, double value);
const ph_view *ph_int_scalar(ph_lowering *l, phasor_type type, int64_t value);
const ph_view *ph_zeros(ph_lowering *l, phasor_type type, const ph_extents *shape);
/* int64 0, 1 ... count - 1. */
const ph_view *ph_iota(ph_lowering *l, ph_extent count);
/* Of a view with one element that follows from constants and lengths: that, as an integer. */
ph_extent ph_known_extent(ph_lowering *l, const ph_view *x);
/* Has a view that depends only on constants computed once, however large it is. */
const ph_view *ph_kept(ph_lowering *l, const ph_view *x);
/* Whether a view is a constant with just one element, however often repeated; and which. */
bool ph_known_scalar(ph_lowering *l, const ph_view *x, double *value);
/* The elements of a constant, row-major. */
const void *ph_elements(ph_lowering *l, const ph_view *x);
/* Whether indices into an axis of `extent` are known to go in even steps along each of their own
 * axes. If so, gives the first one as an offset, and the steps as strides. */
bool ph_even_indices(ph_lowering *l, const ph_view *indices, ph_extent extent, ph_view *positions);
/* Whether they are (skipped + i) / times: each position so many times, but for the first few. */
bool ph_repeated_indices(ph_lowering *l, const ph_view *indices, int64_t *skipped, int64_t *times);
/* As ph_even_indices, of the whole buffer that they lie in, and whether they are in range or not.
 */
bool ph_even_buffer(ph_lowering *l, const ph_view *indices, ph_view *positions);

/* ---- Views, which cost nothing. Axes may be negative. ----
 * The macros let positions and counts be integers or extents. */

/* Copies if strides cannot express it. */
const ph_view *ph_reshape(ph_lowering *l, const ph_view *x, ph_extents shape);
/* Axis i of the result is axis order[i] of x. */
const ph_view *ph_transpose(ph_lowering *l, const ph_view *x, const int *order);
const ph_view *ph_move_axis(ph_lowering *l, const ph_view *x, int from, int to);
/* `count` elements, at start, start + step... */
const ph_view *ph_slice(ph_lowering *l, const ph_view *x, int axis, ph_extent start,
                        ph_extent count, int64_t step);
#define ph_slice(l, x, axis, start, count, step)                                                   \
    ph_slice(l, x, axis, PH_EXTENT(start), PH_EXTENT(count), step)
const ph_view *ph_reverse(ph_lowering *l, const ph_view *x, int axis);
/* One position, with its axis removed. */
const ph_view *ph_pick(ph_lowering *l, const ph_view *x, int axis, ph_extent position);
#define ph_pick(l, x, axis, position) ph_pick(l, x, axis, PH_EXTENT(position))
/* A new axis of extent 1, which is axis `axis` of the result. */
const ph_view *ph_insert_axis(ph_lowering *l, const ph_view *x, int axis);
/* Replaces an axis by two, [frames, size]: element [f, j] is x[f * hop + j * dilation]. */
const ph_view *ph_frames(ph_lowering *l, const ph_view *x, int axis, ph_extent frames, int64_t hop,
                         ph_extent size, int64_t dilation);
#define ph_frames(l, x, axis, frames, hop, size, dilation)                                         \
    ph_frames(l, x, axis, PH_EXTENT(frames), hop, PH_EXTENT(size), dilation)
/* Where axes `kept` and `dropped` have equal positions. */
const ph_view *ph_diagonal(ph_lowering *l, const ph_view *x, int kept, int dropped);
/* NumPy's rules. */
ph_extents ph_broadcast_shapes(ph_lowering *l, const ph_extents *a, const ph_extents *b);
const ph_view *ph_broadcast(ph_lowering *l, const ph_view *x, ph_extents shape);
/* The same bits as a type of the same size. */
const ph_view *ph_reinterpret(ph_lowering *l, const ph_view *x, phasor_type type);

/* ---- Primitives ----
 * Emit freely: a step on constants is computed once, a repeated or unused one is dropped, and
 * chains of element-wise steps are fused. */

const ph_view *ph_dense(ph_lowering *l, const ph_view *x);

/* These broadcast their operands. */
const ph_view *ph_cast(ph_lowering *l, const ph_view *x, phasor_type type);
const ph_view *ph_unary(ph_lowering *l, ph_map_op op, const ph_view *x);
const ph_view *ph_binary(ph_lowering *l, ph_map_op op, const ph_view *a, const ph_view *b);
/* With b a scalar of a's type. */
const ph_view *ph_with_scalar(ph_lowering *l, ph_map_op op, const ph_view *a, double b);
const ph_view *ph_select(ph_lowering *l, const ph_view *condition, const ph_view *a,
                         const ph_view *b);
/* PH_MAP_QUANTIZE. Operators call ph_quantize. */
const ph_view *ph_to_levels(ph_lowering *l, const ph_view *x, const ph_view *scale,
                            const ph_view *zero, phasor_type type);
/* Halves to float; other types and NULL stay. */
const ph_view *ph_widen(ph_lowering *l, const ph_view *x);

/* `axes` has a bit per axis. They stay, with extent 1. */
const ph_view *ph_reduce(ph_lowering *l, ph_reduce_op op, const ph_view *x, uint32_t axes);
const ph_view *ph_concat(ph_lowering *l, const ph_view *const *pieces, int64_t count, int axis);
/* Each position of an axis so many times in a row. The rank must be below the limit. */
const ph_view *ph_repeat(ph_lowering *l, const ph_view *x, int axis, int64_t times);
/* Amounts for every axis, none negative. `fill` may be NULL. */
const ph_view *ph_pad(ph_lowering *l, const ph_view *x, const ph_extent *before,
                      const ph_extent *after, ph_pad_mode mode, const ph_view *fill);
const ph_view *ph_pad_axis(ph_lowering *l, const ph_view *x, int axis, ph_extent before,
                           ph_extent after, ph_pad_mode mode);
#define ph_pad_axis(l, x, axis, before, after, mode)                                               \
    ph_pad_axis(l, x, axis, PH_EXTENT(before), PH_EXTENT(after), mode)
/* What to add to `length` so that windows find elements up to `reached`. Where that would change
 * with the length's remainder, and `usual` is enough, it is that: then all lengths share a plan. */
ph_extent ph_padding_up_to(ph_extent reached, ph_extent length, int64_t usual);
/* As ONNX's Gather. Constant indices in even steps give a view. */
const ph_view *ph_take(ph_lowering *l, const ph_view *x, const ph_view *indices, int axis);
/* The same, but of a constant table that is dequantised it expands only the rows that it takes. */
const ph_view *ph_look_up(ph_lowering *l, const ph_view *x, const ph_view *indices, int axis);
/* a b + addend for ranks of 2 and more, broadcasting the leading axes. `addend` may be NULL. */
const ph_view *ph_matmul(ph_lowering *l, const ph_view *a, const ph_view *b, const ph_view *addend);
/* PH_FFT along any axis but the last, giving every element of the result. `window` may be NULL. */
const ph_view *ph_fft(ph_lowering *l, const ph_view *x, int axis, ph_fft_kind kind, int64_t length,
                      double scale, const ph_view *window);
const ph_view *ph_overlap_add(ph_lowering *l, const ph_view *frames, int64_t hop, int64_t first,
                              ph_extent length);
/* By overlap-save: x [..., C, L] and filters [..., M, C, K], whose leading axes broadcast to x's,
 * to y [..., M, count], as PH_REFINE defines it. */
const ph_view *ph_fft_correlate(ph_lowering *l, const ph_view *x, const ph_view *filters,
                                ph_refine_params params, ph_extent count);
/* The transform length that it uses. */
int64_t ph_correlation_block(int64_t taps, ph_extent count);

/* Of `count` independent items, how many to take through a chain of steps at a time, so that what
 * passes between the steps stays in cache. */
ph_extent ph_strip_length(ph_lowering *l, ph_extent count, ph_extent bytes_each);

typedef struct ph_result {
    phasor_type type;
    ph_extents shape;
} ph_result;

/* Any primitive. This checks only that the outputs' shapes are valid. */
typedef struct ph_emission {
    ph_primitive primitive;
    const void *params;
    size_t params_size;
    const ph_view *const *inputs;
    int input_count;
    const ph_result *outputs;
    int output_count;
    const ph_extent *extents; /* as in ph_step */
    size_t extent_count;
} ph_emission;

/* Returns the dense outputs. */
const ph_view *const *ph_emit(ph_lowering *l, const ph_emission *emission);

/* For the initialiser of a ph_emission. */
#define PH_PARAMS(value) .params = &(value), .params_size = sizeof(value)
/* Of a struct or an array of nothing but extents. */
#define PH_VARYING(value)                                                                          \
    .extents = (const ph_extent *)&(value), .extent_count = sizeof(value) / (sizeof(ph_extent))
#define PH_PLACES(places, count)                                                                   \
    .extents = (const ph_extent *)(places), .extent_count = (size_t)(count) * (1 + PH_MAX_RANK)
#define PH_INPUTS(...)                                                                             \
    .inputs = (const ph_view *const[]){__VA_ARGS__},                                               \
    .input_count = (int)(sizeof((const void *[]){__VA_ARGS__}) / sizeof(void *))
#define PH_OUTPUT(type_, shape_) .outputs = &(ph_result){(type_), (shape_)}, .output_count = 1

/* Emits PH_HOST. The emission's `params` are the function's arguments: plain data, no padding.
 * The values of its `extents` follow them. */
const ph_view *const *ph_host(ph_lowering *l, ph_host_params host, const ph_emission *emission);

#endif
