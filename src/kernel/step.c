#include "kernel/step.h"

#include <string.h>

/* For what a kernel cannot look into while it is prepared. */
static ph_buffer *run_time_buffer(ph_region *region, const ph_buffer *buffer)
{
    return ph_region_copy(region, &(ph_buffer){.id = buffer->id}, sizeof *buffer);
}

bool ph_step_varies(const ph_step *step)
{
    for (int i = 0; i < ph_operand_count(step); i++)
        if (step->operands[i] && ph_has_formulas(step->operands[i]))
            return true;
    for (size_t i = 0; i < step->extent_count; i++)
        if (!ph_is_number(step->extents[i]))
            return true;
    return false;
}

ph_bound_step ph_bind_step(const ph_step *step, const int64_t *values, ph_step_room *room,
                           ph_region *region)
{
    const size_t count = (size_t)ph_operand_count(step);
    ph_bound_step bound = {
        step->primitive,
        step->params,
        step->params_size + step->extent_count * sizeof(int64_t),
        step->input_count,
        step->output_count,
        count <= PH_USUAL_OPERANDS ? room->operands : PH_NEW_ARRAY(region, const ph_array *, count),
        step->node};
    for (size_t i = 0; i < count; i++) {
        const ph_view *view = step->operands[i];
        bound.operands[i] = NULL;
        if (!view)
            continue;
        ph_array *array = i < PH_USUAL_OPERANDS ? &room->arrays[i] : PH_NEW(region, ph_array);
        ph_bind_view(view, values, array);
        if (view->buffer->constant && !ph_is_constant(view))
            array->buffer = run_time_buffer(region, view->buffer);
        bound.operands[i] = array;
    }
    if (step->extent_count == 0)
        return bound;
    char *params = ph_region_alloc(region, bound.params_size);
    if (step->params_size)
        memcpy(params, step->params, step->params_size);
    for (size_t i = 0; i < step->extent_count; i++) {
        int64_t value = ph_value_at(step->extents[i], values);
        memcpy(params + step->params_size + i * sizeof value, &value, sizeof value);
    }
    bound.params = params;
    return bound;
}

/* ---- Copying ---- */

/* A smaller constant is kept as it is, rather than as the steps that make it. */
enum { MOST_COPIED_BYTES = 512 };

static ph_extent copied_extent(ph_step_copier *c, ph_extent extent)
{
    return c->sheet ? ph_sheet_enter(c->sheet, c->to, extent) : ph_number(extent.example);
}

static ph_buffer *copied_buffer(ph_step_copier *c, const ph_buffer *buffer, bool is_constant)
{
    ph_hash key = ph_hash_pair((ph_hash){0}, (uintptr_t)buffer, is_constant);
    ph_buffer *copy = ph_table_get(&c->copies, key);
    if (copy)
        return copy;
    copy = run_time_buffer(c->to, buffer);
    ph_table_put(&c->copies, c->work, key, copy);
    if (!is_constant)
        return copy;
    *copy = (ph_buffer){buffer->id,
                        buffer->bytes,
                        buffer->constant,
                        buffer->data,
                        .is_shared = c->sheet != NULL,
                        .source_bytes = buffer->source_bytes};
    if (buffer->producer && (!buffer->data || buffer->bytes > MOST_COPIED_BYTES)) {
        copy->data = NULL;
        copy->producer = buffer->producer;
        PH_APPEND(c->work, c->unfinished, copy);
    } else if (!buffer->is_lasting) {
        copy->data = ph_region_copy(c->to, buffer->data, buffer->bytes);
    }
    copy->is_lasting = copy->data;
    return copy;
}

/* With `is_recipe`, it makes a constant, and all of its buffers are needed. */
static ph_step *copied_step(ph_step_copier *c, const ph_step *step, bool is_recipe)
{
    ph_step *copy = ph_region_copy(c->to, step, sizeof *step);
    copy->params = ph_region_copy(c->to, step->params, step->params_size);
    ph_extent *extents = PH_NEW_ARRAY(c->to, ph_extent, step->extent_count);
    for (size_t i = 0; i < step->extent_count; i++)
        extents[i] = copied_extent(c, step->extents[i]);
    copy->extents = extents;
    copy->operands = PH_NEW_ARRAY(c->to, const ph_view *, ph_operand_count(step));
    for (int i = 0; i < ph_operand_count(step); i++) {
        if (!step->operands[i])
            continue;
        ph_view *view = ph_region_copy(c->to, step->operands[i], sizeof *view);
        view->buffer = copied_buffer(c, view->buffer, is_recipe || ph_is_constant(view));
        view->offset = copied_extent(c, view->offset);
        for (int axis = 0; axis < view->shape.rank; axis++) {
            view->shape.dims[axis] = copied_extent(c, view->shape.dims[axis]);
            view->strides[axis] = copied_extent(c, view->strides[axis]);
        }
        copy->operands[i] = view;
    }
    return copy;
}

/* By a list of our own, since a chain of constants may be as long as the graph. */
static void copy_recipes(ph_step_copier *c)
{
    while (c->unfinished.count) {
        ph_buffer *buffer = c->unfinished.items[--c->unfinished.count];
        buffer->producer = copied_step(c, buffer->producer, true);
    }
}

const ph_step *ph_copy_step(ph_step_copier *copier, const ph_step *step)
{
    const ph_step *copy = copied_step(copier, step, false);
    copy_recipes(copier);
    return copy;
}

ph_buffer *ph_copy_constant(ph_step_copier *copier, const ph_buffer *buffer)
{
    ph_buffer *copy = copied_buffer(copier, buffer, true);
    copy_recipes(copier);
    return copy;
}
