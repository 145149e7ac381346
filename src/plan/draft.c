#include "plan/draft.h"

#include <stdlib.h>

static ph_region *work_of(ph_draft *draft)
{
    return ph_work(&draft->lowering);
}

ph_storage *ph_storage_of(ph_draft *draft, ph_buffer *buffer)
{
    if (!buffer->storage)
        buffer->storage = PH_NEW(work_of(draft), ph_storage);
    return buffer->storage;
}

ph_buffer *ph_outermost(ph_buffer *buffer, ph_extent *offset)
{
    ph_buffer *outer = buffer;
    *offset = ph_number(0);
    for (; outer->storage->host; outer = outer->storage->host)
        *offset = ph_add(*offset, outer->storage->offset);
    return outer;
}

static void push_inputs(ph_draft *draft, const ph_step *step)
{
    for (int i = step->input_count - 1; i >= 0; i--)
        if (step->operands[i])
            PH_APPEND(work_of(draft), draft->stack, step->operands[i]->buffer);
}

static void note_reader(ph_draft *draft, ph_step *step, int input)
{
    const ph_view *view = step->operands[input];
    if (!ph_producer(view))
        return;
    ph_readers *readers = &ph_storage_of(draft, view->buffer)->readers;
    PH_APPEND(work_of(draft), *readers, (ph_reader){step, input, step->operands});
}

static void note_readers(ph_draft *draft, ph_step *step)
{
    for (int i = 0; i < step->input_count; i++)
        note_reader(draft, step, i);
}

ph_readers ph_readers_of(ph_buffer *buffer)
{
    ph_readers *readers = &buffer->storage->readers;
    size_t kept = 0;
    for (size_t i = 0; i < readers->count; i++) {
        ph_reader reader = readers->items[i];
        if (reader.step->operands == reader.operands && ph_is_live(reader.step) &&
            ph_read_view(reader)->buffer == buffer)
            readers->items[kept++] = reader;
    }
    readers->count = kept;
    return kept == (size_t)buffer->storage->uses ? *readers : (ph_readers){0};
}

/* Counts a use more or less of each buffer on the stack. A step that this brings to life, or
 * kills, passes the change on to its inputs. */
static void count_uses(ph_draft *draft, int change)
{
    while (draft->stack.count) {
        ph_buffer *buffer = draft->stack.items[--draft->stack.count];
        ph_step *producer = buffer->constant ? NULL : buffer->producer;
        bool was_live = producer && ph_is_live(producer);
        ph_storage_of(draft, buffer)->uses += change;
        if (producer)
            producer->uses += change;
        if (!producer || ph_is_live(producer) == was_live)
            continue;
        push_inputs(draft, producer);
        if (!was_live)
            note_readers(draft, producer);
    }
}

const ph_view *ph_draft_new_copy(ph_draft *draft, const ph_view *view, ph_hash id)
{
    ph_lowering *l = &draft->lowering;
    const ph_view *operands[] = {view, ph_new_tensor(l, view->type, &view->shape, id)};
    ph_step copy = {.primitive = PH_COPY,
                    .input_count = 1,
                    .output_count = 1,
                    .operands = ph_region_copy(ph_work(l), operands, sizeof operands),
                    .node = view->buffer->producer ? view->buffer->producer->node : NULL,
                    .order = l->step_count++};
    operands[1]->buffer->producer = ph_region_copy(ph_work(l), &copy, sizeof copy);
    return operands[1];
}

void ph_draft_export(ph_draft *draft, const ph_view *view, size_t crossing, ph_side side,
                     unsigned needs)
{
    if (ph_is_empty(view))
        return;
    ph_lowering *l = &draft->lowering;
    ph_buffer *buffer =
        ph_draft_new_copy(draft, view, ph_hash_pair((ph_hash){0}, crossing, 1))->buffer;
    *ph_storage_of(draft, buffer) =
        (ph_storage){.home = PH_HOME_EXPORT, .crossing = crossing, .needs = needs, .side = side};
    PH_APPEND(ph_work(l), draft->exports, buffer);
    PH_APPEND(ph_work(l), draft->stack, buffer);
    count_uses(draft, 1);
}

void ph_draft_replace(ph_draft *draft, ph_step *step, const ph_emission *emission,
                      const ph_view *output)
{
    const ph_step before = *step;
    int count = emission->input_count + step->output_count;
    step->primitive = emission->primitive;
    step->params = ph_region_copy(work_of(draft), emission->params, emission->params_size);
    step->params_size = emission->params_size;
    step->extents = ph_region_copy(work_of(draft), emission->extents,
                                   emission->extent_count * sizeof(ph_extent));
    step->extent_count = emission->extent_count;
    step->input_count = emission->input_count;
    step->rewrites |= draft->lowering.rewrites;
    step->operands = ph_region_alloc(work_of(draft), count * sizeof(void *));
    for (int i = 0; i < count; i++)
        step->operands[i] = i < step->input_count ? emission->inputs[i]
                                                  : ph_step_output(&before, i - step->input_count);
    if (output)
        step->operands[step->input_count] = output;
    note_readers(draft, step);
    push_inputs(draft, step);
    count_uses(draft, 1);
    push_inputs(draft, &before);
    count_uses(draft, -1);
}

void ph_draft_set_input(ph_draft *draft, ph_step *step, int index, const ph_view *view)
{
    ph_buffer *before = step->operands[index]->buffer;
    step->operands[index] = view;
    if (view->buffer != before)
        note_reader(draft, step, index);
    PH_APPEND(work_of(draft), draft->stack, view->buffer);
    count_uses(draft, 1);
    PH_APPEND(work_of(draft), draft->stack, before);
    count_uses(draft, -1);
}

static void push_unlisted_inputs(ph_draft *draft, const ph_step *step)
{
    for (int i = step->input_count - 1; i >= 0; i--) {
        ph_buffer *buffer = step->operands[i] ? step->operands[i]->buffer : NULL;
        if (buffer && !buffer->constant && buffer->producer &&
            buffer->producer->visit != draft->visit)
            PH_APPEND(work_of(draft), draft->stack, buffer);
    }
}

/* Appends the steps behind the buffers on the stack, producers first. */
static void list_stack(ph_draft *draft)
{
    const unsigned opened = draft->visit - 1, listed = draft->visit;
    while (draft->stack.count) {
        const ph_buffer *top = draft->stack.items[draft->stack.count - 1];
        ph_step *step = top->constant ? NULL : top->producer;
        if (step && step->visit < opened) {
            step->visit = opened;
            push_unlisted_inputs(draft, step);
            continue;
        }
        if (step && step->visit == opened) {
            step->visit = listed;
            PH_APPEND(work_of(draft), draft->steps, step);
        }
        draft->stack.count--;
    }
}

static int by_order(const void *a, const void *b)
{
    size_t first = (*(ph_step *const *)a)->order, second = (*(ph_step *const *)b)->order;
    return (first > second) - (first < second);
}

static ph_buffer *a_result_of(const ph_step *step)
{
    int output = 0;
    while (ph_step_output(step, output)->buffer->producer != step)
        output++;
    return ph_step_output(step, output)->buffer;
}

void ph_draft_schedule(ph_draft *draft)
{
    draft->visit += 2;
    draft->steps.count = 0;
    for (size_t i = 0; i < draft->exports.count; i++)
        PH_APPEND(work_of(draft), draft->stack, draft->exports.items[i]);
    list_stack(draft);
    if (!draft->steps.count)
        return;

    /* Again, from each live step in the graph's order. A rewrite's steps come late in that order,
     * and so are listed just before the step that reads them. */
    qsort(draft->steps.items, draft->steps.count, sizeof(void *), by_order);
    while (draft->steps.count)
        PH_APPEND(work_of(draft), draft->stack,
                  a_result_of(draft->steps.items[--draft->steps.count]));
    draft->visit += 2;
    list_stack(draft);
}
