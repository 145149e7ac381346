/* Removes copies and pieces of a PH_ASSEMBLE, by having their sources made in the right place. */
#include "lower/geometry.h"
#include "plan/rewrite/placement.h"
#include "plan/rewrite/rewrite.h"

/* Hosts nest no deeper, so that finding an address stays cheap in a long chain of joins. */
enum { DEEPEST_NESTING = 64 };

static int nesting_of(const ph_buffer *buffer)
{
    int depth = 0;
    for (; buffer->storage->host; buffer = buffer->storage->host)
        depth++;
    return depth;
}

/* NOLINTBEGIN(clang-analyzer-core.NullDereference): no copy or piece has an omitted operand */
static bool may_move(const ph_view *source, const ph_view *target)
{
    const ph_storage *storage = source->buffer->storage;
    /* A constant may yet be evaluated from a fixed buffer, by its producer as it stands. */
    return ph_producer(source) && !source->buffer->fixed && storage->home == PH_HOME_PLAN &&
           !storage->host &&
           ph_lies_on_device(source->buffer) == ph_lies_on_device(target->buffer) &&
           nesting_of(target->buffer) < DEEPEST_NESTING;
}

static void house(ph_buffer *guest, const ph_view *place, bool is_overwritten)
{
    guest->storage->host = place->buffer;
    guest->storage->offset = ph_mul(place->offset, (int64_t)phasor_type_size(place->type));
    guest->storage->is_overwritten = is_overwritten;
    guest->producer->rewrites |= ph_rewrite_bit(PH_REWRITE_WRITE_IN_PLACE);
}

static bool redirect(ph_draft *draft, ph_buffer *source, const ph_view *place)
{
    ph_step *producer = source->producer;
    int operand = producer->input_count;
    while (producer->operands[operand]->buffer != source)
        operand++;
    const ph_view *output = producer->operands[operand];
    ph_view moved;
    if (producer->primitive == PH_ASSEMBLE || output->type != place->type ||
        !ph_try_reshape(place, &output->shape, &moved))
        return false;
    ph_step_room room;
    ph_bound_step example = ph_bind_step(producer, NULL, &room, ph_work(&draft->lowering));
    ph_array proposed;
    ph_bind_view(&moved, NULL, &proposed);
    if (!ph_placed_takes_view(draft->lowering.planning, producer, &example, operand, &proposed))
        return false;
    producer->operands[operand] = ph_keep_view(&draft->lowering, &moved);
    producer->rewrites |= ph_rewrite_bit(PH_REWRITE_WRITE_IN_PLACE);
    return true;
}

/* Tries to have `source` appear at `target` without the step at `time` copying it. */
static bool make_in_place(ph_draft *draft, const ph_view *source, const ph_view *target,
                          size_t time, bool is_overwritten)
{
    ph_view place;
    if (!may_move(source, target) || !ph_in_memory_order(source, target, &place))
        return false;
    const ph_storage *storage = source->buffer->storage;
    is_overwritten |= target->buffer->storage->is_overwritten;
    if (is_overwritten && storage->last_read > time)
        return false;
    if (ph_is_dense(&place)) {
        house(source->buffer, &place, is_overwritten);
        return true;
    }
    return storage->uses == 1 && redirect(draft, source->buffer, &place);
}

/* An export that starts with the whole of an import is made by adding to that. The machine sees to
 * it, and where the two are one cache it copies nothing. */
static bool grow(ph_draft *draft, ph_step *step, const ph_view *piece, const ph_view *target)
{
    ph_extent within;
    ph_buffer *whole = ph_outermost(target->buffer, &within);
    if (!ph_may_rewrite(draft, PH_REWRITE_GROW_IN_PLACE) || draft->lowering.planning->device ||
        whole->storage->home != PH_HOME_EXPORT || whole->storage->start ||
        target->buffer->storage->is_overwritten || piece->buffer->storage->home != PH_HOME_IMPORT ||
        !ph_same(ph_add(within, target->offset), 0) || !ph_same(piece->offset, 0) ||
        !ph_is_dense(piece) || !ph_is_dense(target) ||
        !ph_same(ph_byte_size(piece), piece->buffer->size))
        return false;
    whole->storage->start = piece->buffer;
    step->rewrites |= ph_rewrite_bit(PH_REWRITE_GROW_IN_PLACE);
    return true;
}

static bool is_read_again(const ph_step *step, int input)
{
    for (int i = 0; i < step->input_count; i++)
        if (i != input && step->operands[i]->buffer == step->operands[input]->buffer)
            return true;
    return false;
}
/* NOLINTEND(clang-analyzer-core.NullDereference) */

static void drop_placed_pieces(ph_draft *draft, ph_step *step, size_t time)
{
    const ph_view *output = ph_step_output(step, 0);
    ph_place *places = ph_region_copy(ph_work(&draft->lowering), step->extents,
                                      step->extent_count * sizeof(ph_extent));
    /* Where pieces overlap, the first is the tensor that the others update. */
    bool updates = !ph_pieces_are_disjoint(step);
    bool may_update_in_place = updates && !is_read_again(step, 0);
    int kept = 0;
    ph_step *heir = NULL;
    for (int i = 0; i < step->input_count; i++) {
        const ph_view *piece = step->operands[i];
        ph_view target = ph_piece_target(step, i);
        if ((!updates || (i == 0 && may_update_in_place)) &&
            make_in_place(draft, piece, &target, time, updates)) {
            heir = piece->buffer->producer;
            continue;
        }
        if (!updates && grow(draft, step, piece, &target))
            continue;
        places[kept] = places[i];
        step->operands[kept++] = piece;
    }
    /* So that a profile still tells how the step went. */
    if (heir && !kept)
        heir->rewrites |= step->rewrites & (ph_rewrite_bit(PH_REWRITE_COUNT) - 1);
    step->operands[kept] = output;
    step->input_count = kept;
    step->extents = (const ph_extent *)places;
    step->extent_count = (size_t)kept * sizeof *places / sizeof(ph_extent);
}

void ph_write_in_place(ph_draft *draft)
{
    ph_step **steps = draft->steps.items;
    if (!ph_may_rewrite(draft, PH_REWRITE_WRITE_IN_PLACE))
        return;
    draft->lowering.algebra.reason = ph_rewrite_name(PH_REWRITE_WRITE_IN_PLACE);
    for (size_t time = 0; time < draft->steps.count; time++)
        for (int i = 0; i < steps[time]->input_count; i++)
            if (steps[time]->operands[i])
                steps[time]->operands[i]->buffer->storage->last_read = time;

    /* Backwards, so that a result goes straight to the end of a chain of copies. */
    for (size_t time = draft->steps.count; time-- > 0;) {
        ph_step *step = steps[time];
        if (step->primitive == PH_ASSEMBLE)
            drop_placed_pieces(draft, step, time);
        if (step->primitive == PH_COPY
                ? make_in_place(draft, step->operands[0], step->operands[1], time, false)
                : step->primitive == PH_ASSEMBLE && step->input_count == 0)
            steps[time] = NULL;
    }
    size_t kept = 0;
    for (size_t time = 0; time < draft->steps.count; time++)
        if (steps[time])
            steps[kept++] = steps[time];
    draft->steps.count = kept;
}
