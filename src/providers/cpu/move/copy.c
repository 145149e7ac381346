/* PH_COPY and PH_ASSEMBLE. */
#include "providers/cpu/move/copy.h"

#include "providers/cpu/cpu.h"

enum { FROM, TO };

/* In elements. Where a move reads or writes each cache line in several visits, its tile fits L1. */
enum { STREAMED_TILE = 1 << 15, CACHED_TILE = 1 << 12, TRANSPOSED_LENGTH = 128 };

typedef struct ph_copy {
    struct ph_copy *next;
    int source, target;
    int64_t source_offset, target_offset; /* in bytes */
    ph_tiles tiles;
    ph_move move;
} copy;

/* A contiguous run that fits in a word, such as a complex number, becomes one element. */
static int64_t widen_elements(ph_nest *nest, int64_t size)
{
    const ph_nest_axis *inner = &nest->axes[0];
    int64_t bytes = inner->extent * size;
    if (inner->strides[FROM] != size || inner->strides[TO] != size || bytes > 8 ||
        (bytes & (bytes - 1)))
        return size;
    nest->axes[0].extent = 1;
    ph_nest_simplify(nest, PH_KEEP_ORDER);
    return bytes;
}

static ph_cut cut_copy(ph_nest *nest, int64_t size)
{
    int across = ph_nest_find(nest, 1, FROM, size);
    if (across > 0 && nest->axes[0].strides[FROM] != size && nest->axes[0].strides[FROM] != 0) {
        ph_nest_move_in(nest, across, 1);
        int64_t length = ph_max(TRANSPOSED_LENGTH, CACHED_TILE / nest->axes[1].extent & ~15);
        return ph_cut_nest(nest, length, CACHED_TILE);
    }
    return ph_cut_nest(nest, STREAMED_TILE, nest->axes[0].extent < 8 ? CACHED_TILE : STREAMED_TILE);
}

void ph_add_copy(ph_planning *planning, ph_copies *copies, phasor_type type, const ph_shape *shape,
                 ph_patch from, ph_patch to)
{
    if (ph_shape_count(shape) == 0)
        return;
    int64_t size = (int64_t)phasor_type_size(type);
    copy *added = PH_NEW(planning->plan, copy);
    added->source = from.operand;
    added->target = to.operand;
    added->source_offset = from.offset * size;
    added->target_offset = to.offset * size;

    ph_nest nest;
    ph_nest_init(&nest, shape, 2);
    ph_nest_set(&nest, FROM, from.strides, (size_t)size);
    ph_nest_set(&nest, TO, to.strides, (size_t)size);
    ph_nest_simplify(&nest, TO);
    size = widen_elements(&nest, size);
    ph_cut cut = cut_copy(&nest, size);

    added->move = (ph_move){.source = FROM, .target = TO, .size = (uint8_t)size};
    for (int axis = 0; axis < PH_TILE_RANK; axis++) {
        added->move.from[axis] = nest.axes[axis].strides[FROM];
        added->move.to[axis] = nest.axes[axis].strides[TO];
    }
    ph_tile_fn *function = ph_choose_move(&added->move, &cut, planning->processor.isa);
    added->tiles =
        ph_plan_tiles(planning->plan, &nest, &cut, (ph_tile_work){function, &added->move, 1, 0});
    *(copies->last ? &copies->last->next : &copies->first) = added;
    copies->last = added;
}

phasor_status *ph_run_copies(const void *state, void *const *operands, const ph_run *run)
{
    int64_t zero = 0;
    for (const copy *c = state; c; c = c->next) {
        char *from = c->source == PH_ZEROS ? (char *)&zero : operands[c->source];
        void *at[] = {from + c->source_offset, (char *)operands[c->target] + c->target_offset};
        PH_TRY(ph_run_tiles(&c->tiles, at, run));
    }
    return NULL;
}

static ph_kernel prepare_copy(ph_planning *planning, const ph_bound_step *step)
{
    const ph_array *x = ph_bound_input(step, 0), *y = ph_bound_output(step, 0);
    ph_copies copies = {0};
    ph_add_copy(planning, &copies, y->type, &y->shape, (ph_patch){0, 0, x->strides},
                (ph_patch){1, 0, y->strides});
    return (ph_kernel){.name = "copy", .run = ph_run_copies, .state = copies.first};
}

static ph_kernel prepare_assemble(ph_planning *planning, const ph_bound_step *step)
{
    const ph_placement *placements = step->params;
    ph_copies copies = {0};
    for (int i = 0; i < step->input_count; i++) {
        const ph_array *piece = ph_bound_input(step, i);
        if (piece)
            ph_add_copy(planning, &copies, piece->type, &piece->shape,
                        (ph_patch){i, 0, piece->strides},
                        (ph_patch){step->input_count, placements[i].offset, placements[i].strides});
    }
    return (ph_kernel){.name = "assemble", .run = ph_run_copies, .state = copies.first};
}

const ph_kernel_family ph_cpu_copy = {PH_COPY, ph_takes_any_view, prepare_copy};
const ph_kernel_family ph_cpu_assemble = {PH_ASSEMBLE, ph_takes_any_input, prepare_assemble};
