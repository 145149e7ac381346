/* PH_PAD, as a list of copies: x goes to its place, which then grows an axis at a time. */
#include "providers/cpu/cpu.h"
#include "providers/cpu/move/copy.h"

/* Up to this size, filling all of y first costs less than filling narrow borders. */
enum { SMALL_BYTES = 16384 };

static const int64_t no_strides[PH_MAX_RANK];

typedef struct padding {
    ph_planning *planning;
    ph_copies copies;
    const ph_array *y;
    int y_operand;
    ph_patch fill;
    ph_shape written; /* the box of y that is done */
    int64_t corner;   /* its offset */
} padding;

/* Grows the box by `count` on the side of `axis` where `direction` points. The new positions, going
 * outwards, come from `depth` behind the box's face, and move on outwards by `step`. */
static void grow(padding *p, int axis, int64_t direction, int64_t count, int64_t depth,
                 int64_t step, bool constant)
{
    int64_t stride = p->y->strides[axis], outwards = direction * stride;
    int64_t face = p->corner + (direction > 0 ? (p->written.dims[axis] - 1) * stride : 0);
    /* Both patches run in the order of y's own positions. */
    int64_t first = direction > 0 ? 0 : count - 1;
    ph_array source = *p->y;
    source.strides[axis] = step * stride;
    ph_patch from = {p->y_operand, face + (first * step - depth) * outwards, source.strides};
    ph_shape shape = p->written;
    shape.dims[axis] = count;
    ph_add_copy(p->planning, &p->copies, p->y->type, &shape, constant ? p->fill : from,
                (ph_patch){p->y_operand, face + (first + 1) * outwards, p->y->strides});
    p->written.dims[axis] += count;
    if (direction < 0)
        p->corner -= count * stride;
}

/* `n` is the extent of x. */
static void pad_side(padding *p, ph_pad_mode mode, int axis, int64_t direction, int64_t count,
                     int64_t n)
{
    if (count == 0)
        return;
    if (mode == PH_PAD_CONSTANT || mode == PH_PAD_EDGE || n == 1) {
        grow(p, axis, direction, count, 0, 0, mode == PH_PAD_CONSTANT);
        return;
    }
    int64_t period = mode == PH_PAD_WRAP ? n : 2 * (n - 1);
    if (mode == PH_PAD_REFLECT) {
        int64_t mirrored = ph_min(count, n - 1);
        grow(p, axis, direction, mirrored, 1, -1, false);
        count -= mirrored;
    }
    /* The rest repeats whole periods, twice as many each time. */
    while (count > 0) {
        int64_t shift = p->written.dims[axis] / period * period, repeated = ph_min(count, shift);
        grow(p, axis, direction, repeated, shift - 1, 1, false);
        count -= repeated;
    }
}

static ph_kernel prepare_pad(ph_planning *planning, const ph_bound_step *step)
{
    const ph_pad_params *params = step->params;
    const ph_array *x = ph_bound_input(step, 0), *y = ph_bound_output(step, 0);
    padding p = {.planning = planning,
                 .y = y,
                 .y_operand = step->input_count,
                 .fill = {ph_bound_input(step, 1) ? 1 : PH_ZEROS, 0, no_strides},
                 .written = x->shape};
    int rank = y->shape.rank;
    bool narrow_borders = rank > 1 && ph_array_dim(x, -1) != ph_array_dim(y, -1) &&
                          ph_array_count(y) > ph_array_dim(y, -1);
    bool fills_all = ph_array_count(x) == 0 || (params->mode == PH_PAD_CONSTANT && narrow_borders &&
                                                ph_array_bytes(y) <= SMALL_BYTES);
    if (fills_all)
        ph_add_copy(planning, &p.copies, y->type, &y->shape, p.fill,
                    (ph_patch){p.y_operand, 0, y->strides});
    for (int axis = 0; axis < rank; axis++)
        p.corner += params->before[axis] * y->strides[axis];
    ph_add_copy(planning, &p.copies, y->type, &x->shape, (ph_patch){0, 0, x->strides},
                (ph_patch){p.y_operand, p.corner, y->strides});
    for (int axis = rank - 1; axis >= 0 && !fills_all; axis--) {
        int64_t n = ph_array_dim(x, axis), before = params->before[axis];
        pad_side(&p, (ph_pad_mode)params->mode, axis, -1, before, n);
        pad_side(&p, (ph_pad_mode)params->mode, axis, 1, ph_array_dim(y, axis) - n - before, n);
    }
    return (ph_kernel){.name = "pad", .run = ph_run_copies, .state = p.copies.first};
}

const ph_kernel_family ph_cpu_pad = {PH_PAD, ph_takes_any_view, prepare_pad};
