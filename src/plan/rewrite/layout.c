/* Stores a result with the axis innermost that its readers run along. Transforms and products
 * write any order at no cost, and complex numbers end up as two planes. */
#include <string.h>

#include "plan/rewrite/rule.h"

enum { LEAST_ELEMENTS = 64, NO_PREFERENCE = -1, DISAGREEMENT = -2 };

typedef struct election {
    const ph_extents *shape;
    int innermost;
    int order[PH_MAX_RANK];
} election;

/* The axes that a view stands still on come first, then the others as it nests them. */
static void take_order(election *e, const ph_view *view, const ph_walk *walk)
{
    int next = e->shape->rank;
    uint32_t taken = 0;
    for (int axis = view->shape.rank - 1; axis >= 0; axis--) {
        int d = walk->along[axis];
        if (d >= 0 && !(taken >> d & 1)) {
            taken |= 1U << d;
            e->order[--next] = d;
        }
    }
    for (int d = e->shape->rank - 1; d >= 0; d--)
        if (!(taken >> d & 1))
            e->order[--next] = d;
}

static void vote(election *e, const ph_view *view, bool has_preference)
{
    ph_walk walk;
    if (!ph_find_walk(view, e->shape, &walk)) {
        e->innermost = DISAGREEMENT;
        return;
    }
    int wanted = NO_PREFERENCE;
    for (int axis = 0; has_preference && axis < view->shape.rank; axis++)
        wanted = walk.along[axis] >= 0 ? walk.along[axis] : wanted;
    if (wanted == NO_PREFERENCE || wanted == e->innermost)
        return;
    if (e->innermost == NO_PREFERENCE)
        take_order(e, view, &walk);
    e->innermost = e->innermost == NO_PREFERENCE ? wanted : DISAGREEMENT;
}

static bool calls_for_change(const election *e)
{
    return e->innermost >= 0 &&
           ph_less(1, ph_extents_product(e->shape, e->innermost + 1, e->shape->rank));
}

/* The stride that an axis had before the transforms that made `x`, which are yet to be laid out. */
static ph_extent first_stride(const ph_view *x, int axis)
{
    for (int passes = 0; passes < PH_MAX_RANK; passes++) {
        const ph_step *fft = ph_made_by(x, PH_FFT);
        ph_walk walk;
        if (!fft || !ph_find_walk(x, &ph_step_output(fft, 0)->shape, &walk) || walk.along[axis] < 0)
            break;
        axis = walk.along[axis];
        x = fft->operands[0];
    }
    return x->strides[axis];
}

/* Elects the order that the data had before any transform, and tells whether that is a change. Then
 * a pass along an outer axis loads and stores whole rows of lanes, and transposes nothing. */
static bool follow_input(election *e, const ph_view *x)
{
    bool changes = false;
    int last = x->shape.rank - 1;
    e->order[last] = last;
    for (int axis = 0; axis < last; axis++) {
        int at = axis;
        for (; at > 0 && ph_less(first_stride(x, e->order[at - 1]), first_stride(x, axis)); at--) {
            changes |=
                ph_less(1, x->shape.dims[e->order[at - 1]]) && ph_less(1, x->shape.dims[axis]);
            e->order[at] = e->order[at - 1];
        }
        e->order[at] = axis;
    }
    return changes;
}

/* A dense tensor in the elected order, seen with the original axes. */
static const ph_view *turned_back(ph_lowering *l, const election *e, const ph_view *turned)
{
    int back[PH_MAX_RANK];
    for (int i = 0; i < e->shape->rank; i++)
        back[e->order[i]] = i;
    return ph_transpose(l, turned, back);
}

static const ph_view *reassembled(ph_draft *draft, const ph_step *step, const election *e)
{
    ph_lowering *l = &draft->lowering;
    const ph_view *output = ph_step_output(step, 0);
    ph_view turned = ph_dense_view(NULL, output->type, &ph_transpose(l, output, e->order)->shape);
    const ph_view *tensor = turned_back(l, e, &turned);
    ph_place *places = PH_NEW_ARRAY(ph_work(l), ph_place, step->input_count);
    for (int i = 0; i < step->input_count; i++) {
        ph_view target = ph_piece_target(step, i);
        ph_walk walk;
        if (!ph_find_walk(&target, e->shape, &walk))
            return NULL;
        target = ph_walk_over(&target, &walk, tensor);
        places[i].offset = target.offset;
        memcpy(places[i].strides, target.strides, sizeof target.strides);
    }
    ph_step moved = *step;
    moved.extents = (const ph_extent *)places;
    return ph_emit_like(draft, &moved, NULL, step->operands, step->input_count, &turned.shape);
}

const ph_view *ph_choose_layout(ph_draft *draft, ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    const ph_view *output = ph_step_output(step, 0);
    bool assembles = step->primitive == PH_ASSEMBLE;
    if (!assembles && step->primitive != PH_FFT && step->primitive != PH_GEMM)
        return NULL;
    ph_readers readers = ph_readers_of(output->buffer);
    election e = {&output->shape, NO_PREFERENCE, {0}};
    bool only_transforms_read = readers.count > 0;
    for (size_t i = 0; i < readers.count; i++) {
        ph_primitive reader = readers.items[i].step->primitive;
        bool transforms = reader == PH_FFT || reader == PH_SYNTHESIZE;
        vote(&e, ph_read_view(readers.items[i]),
             !transforms && reader != PH_GEMM && reader != PH_OVERLAP_ADD);
        only_transforms_read &= transforms;
    }
    for (int i = 0; assembles && only_transforms_read && i < step->input_count; i++) {
        ph_view target = ph_piece_target(step, i);
        vote(&e, &target, true);
    }
    bool is_inner_pass =
        step->primitive == PH_FFT && only_transforms_read && e.innermost == NO_PREFERENCE;
    if (!(is_inner_pass ? follow_input(&e, step->operands[0]) : calls_for_change(&e)) ||
        ph_less(ph_size(output), LEAST_ELEMENTS))
        return NULL;

    /* The copy is there only until the step is told to write in its place. */
    const ph_view *turned =
        assembles ? reassembled(draft, step, &e) : ph_dense(l, ph_transpose(l, output, e.order));
    if (!turned)
        return NULL;
    step->rewrites |= l->rewrites;
    readers.items = ph_region_copy(ph_work(l), readers.items, readers.count * sizeof(ph_reader));
    ph_move_readers(draft, readers, turned_back(l, &e, turned));
    return NULL;
}
