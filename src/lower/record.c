/* Recording steps. Here a repeated step is merged with its twin, and a step on constants is marked
 * to be computed once. */
#include <string.h>

#include "lower/context.h"

enum {
    /* A plan may keep any result up to this size. */
    SMALL_BYTES = 256 << 10,
    /* And tables that an operator or arithmetic makes from next to nothing, such as filters. */
    TABLE_BYTES = 16 << 20,
    /* And what is about as large as the weights that it comes from, dequantised or joined. */
    GROWTH = 32,
    /* What depends on lengths is kept by each session, up to this size. */
    SETTLED_BYTES = 16 << 20
};

/* Shapes turn on dimensions of 0 and 1, so a formula for one is never those. */
static void settle(ph_extents *shape)
{
    for (ph_extent *dim = shape->dims; dim < shape->dims + shape->rank; dim++)
        if (dim->formula && (ph_less(*dim, 2) || ph_is_number(*dim)))
            *dim = ph_number(ph_pin(*dim));
}

const ph_view *ph_new_tensor(ph_lowering *l, phasor_type type, const ph_extents *shape, ph_hash id)
{
    static const int64_t nothing[1];
    ph_check_shape(l, shape);
    ph_view *view = PH_NEW(ph_work(l), ph_view);
    ph_buffer *buffer = view->buffer = PH_NEW(ph_work(l), ph_buffer);
    view->type = type;
    view->shape.rank = shape->rank;
    memcpy(view->shape.dims, shape->dims, (size_t)shape->rank * sizeof(ph_extent));
    settle(&view->shape);
    ph_dense_strides(&view->shape, view->strides);
    if (ph_is_empty(view)) {
        *buffer = (ph_buffer){.fixed = true, .constant = true, .is_lasting = true, .data = nothing};
    } else {
        buffer->id = id;
        buffer->size = ph_byte_size(view);
        buffer->bytes = (uint64_t)buffer->size.example;
    }
    return view;
}

const ph_view *ph_keep_view(ph_lowering *l, const ph_view *view)
{
    ph_view *kept = ph_region_copy(ph_work(l), view, sizeof *view);
    settle(&kept->shape);
    return ph_is_empty(kept) ? ph_new_tensor(l, kept->type, &kept->shape, (ph_hash){0}) : kept;
}

static bool is_random(const ph_emission *e)
{
    return e->primitive == PH_HOST && ((const ph_host_params *)e->params)->is_random;
}

static ph_hash fingerprint(const ph_lowering *l, const ph_emission *e)
{
    ph_hash hash = ph_hash_pair(ph_secret_seed(), e->primitive, is_random(e) ? l->step_count : 0);
    hash = ph_hash_bytes(hash, e->params, e->params_size);
    hash = ph_hash_extents(hash, e->extents, e->extent_count);
    for (int i = 0; i < e->input_count; i++)
        hash = ph_hash_view(hash, e->inputs[i]);
    for (int i = 0; i < e->output_count; i++) {
        const ph_result *output = &e->outputs[i];
        hash = ph_hash_pair(hash, output->type, (uint64_t)output->shape.rank);
        hash = ph_hash_extents(hash, output->shape.dims, (size_t)output->shape.rank);
    }
    return hash;
}

/* What a step's outputs inherit from its inputs. */
static ph_buffer inherited(const ph_lowering *l, const ph_step *step, bool is_repeatable)
{
    ph_buffer all = {.fixed = is_repeatable};
    bool is_kept = is_repeatable;
    for (int i = 0; i < step->input_count; i++) {
        if (!step->operands[i])
            continue;
        const ph_buffer *input = step->operands[i]->buffer;
        all.fixed &= input->fixed;
        all.varies |= input->varies;
        is_kept &= input->constant || input->settled;
        if (input->source_bytes > all.source_bytes)
            all.source_bytes = input->source_bytes;
    }
    if (!all.fixed)
        return (ph_buffer){0};
    ph_extent size = {0};
    for (int i = 0; i < step->output_count; i++)
        size = ph_add(size, ph_step_output(step, i)->buffer->size);
    all.varies = all.varies || ph_step_varies(step);
    if (all.varies) {
        all.settled = is_kept && !ph_is_streamed(l) && ph_less(size, SETTLED_BYTES);
        return all;
    }
    const uint64_t bytes = (uint64_t)ph_pin(size);
    bool is_table =
        (step->primitive == PH_HOST || step->primitive == PH_MAP) && bytes <= TABLE_BYTES;
    if (is_table && all.source_bytes < bytes / GROWTH * 2)
        all.source_bytes = bytes / GROWTH * 2;
    all.constant = is_kept && (bytes <= SMALL_BYTES || bytes / GROWTH <= all.source_bytes);
    return all;
}

static ph_step *new_step(ph_lowering *l, const ph_emission *e, ph_hash hash)
{
    ph_region *work = ph_work(l);
    ph_step *step = PH_NEW(work, ph_step);
    *step = (ph_step){
        .primitive = e->primitive,
        .params = ph_region_copy(work, e->params, e->params_size),
        .params_size = e->params_size,
        .extents = ph_region_copy(work, e->extents, e->extent_count * sizeof(ph_extent)),
        .extent_count = e->extent_count,
        .input_count = e->input_count,
        .output_count = e->output_count,
        .operands = ph_region_alloc(work, (e->input_count + e->output_count) * sizeof(void *)),
        .node = l->node,
        .rewrites = l->rewrites,
        .order = l->step_count,
    };
    for (int i = 0; i < e->input_count; i++)
        step->operands[i] = e->inputs[i];
    for (int i = 0; i < e->output_count; i++)
        step->operands[e->input_count + i] = ph_new_tensor(
            l, e->outputs[i].type, &e->outputs[i].shape, ph_hash_pair(hash, (uint64_t)i, 0));
    return step;
}

const ph_view *const *ph_record_step(ph_lowering *l, const ph_emission *emission)
{
    ph_hash hash = fingerprint(l, emission);
    const ph_view **outputs = ph_table_get(&l->emitted, hash);
    if (outputs)
        return outputs;

    ph_step *step = new_step(l, emission, hash);
    outputs = step->operands + step->input_count;
    ph_buffer kind = inherited(l, step, !is_random(emission));
    for (int i = 0; i < step->output_count; i++) {
        ph_buffer *buffer = outputs[i]->buffer;
        if (!buffer->bytes)
            continue;
        kind.id = buffer->id;
        kind.bytes = buffer->bytes;
        kind.size = buffer->size;
        kind.producer = step;
        *buffer = kind;
    }
    l->step_count++;
    if (l->merges_twins || kind.constant)
        ph_table_put(&l->emitted, ph_work(l), hash, outputs);
    return outputs;
}

const ph_view *const *ph_host(ph_lowering *l, ph_host_params host, const ph_emission *emission)
{
    ph_emission call = *emission;
    call.primitive = PH_HOST;
    call.params_size = sizeof host + emission->params_size;
    char *params = ph_region_alloc(ph_work(l), call.params_size);
    memcpy(params, &host, sizeof host);
    if (emission->params_size)
        memcpy(params + sizeof host, emission->params, emission->params_size);
    call.params = params;
    return ph_record_step(l, &call);
}
