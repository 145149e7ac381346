/* Recording steps. Here a repeated step is merged with its twin, and a step on constants is marked
 * to be computed once. */
#include <string.h>

#include "lower/context.h"

enum {
    /* A plan may keep any result up to this size. */
    SMALL_BYTES = 256 << 10,
    /* And tables that an operator makes from nothing, such as filter banks. */
    TABLE_BYTES = 16 << 20,
    /* And what is about as large as the weights that it comes from, dequantised or joined. */
    GROWTH = 32
};

const ph_view *ph_new_tensor(ph_lowering *l, phasor_type type, const ph_shape *shape, ph_hash id)
{
    static const int64_t nothing[1];
    ph_check_shape(l, shape);
    ph_buffer *buffer = PH_NEW(ph_work(l), ph_buffer);
    ph_view view = ph_dense_view(buffer, type, shape);
    if (ph_count(&view))
        *buffer = (ph_buffer){.id = id, .bytes = ph_bytes(&view)};
    else
        *buffer = (ph_buffer){.fixed = true, .constant = true, .data = nothing};
    return ph_region_copy(ph_work(l), &view, sizeof view);
}

const ph_view *ph_keep_view(ph_lowering *l, const ph_view *view)
{
    if (ph_count(view) == 0)
        return ph_new_tensor(l, view->type, &view->shape, (ph_hash){0});
    return ph_region_copy(ph_work(l), view, sizeof *view);
}

static bool is_random(const ph_emission *e)
{
    return e->primitive == PH_HOST && ((const ph_host_params *)e->params)->is_random;
}

static ph_hash fingerprint(const ph_lowering *l, const ph_emission *e)
{
    ph_hash hash = ph_hash_pair(ph_secret_seed(), e->primitive, is_random(e) ? l->step_count : 0);
    hash = ph_hash_bytes(hash, e->params, e->params_size);
    for (int i = 0; i < e->input_count; i++)
        hash = ph_hash_view(hash, e->inputs[i]);
    for (int i = 0; i < e->output_count; i++) {
        const ph_tensor *output = &e->outputs[i];
        hash = ph_hash_pair(hash, output->type, (uint64_t)output->shape.rank);
        hash =
            ph_hash_bytes(hash, output->shape.dims, (size_t)output->shape.rank * sizeof(int64_t));
    }
    return hash;
}

/* What a step's outputs inherit from its inputs. */
static ph_buffer inherited(const ph_emission *e, size_t output_bytes)
{
    ph_buffer all = {.fixed = !is_random(e), .constant = !is_random(e)};
    for (int i = 0; i < e->input_count; i++) {
        if (!e->inputs[i])
            continue;
        const ph_buffer *input = e->inputs[i]->buffer;
        all.fixed &= input->fixed;
        all.constant &= input->constant;
        if (input->source_bytes > all.source_bytes)
            all.source_bytes = input->source_bytes;
    }
    bool is_table = e->primitive == PH_HOST && output_bytes <= TABLE_BYTES;
    if (is_table && all.source_bytes < output_bytes / GROWTH * 2)
        all.source_bytes = output_bytes / GROWTH * 2;
    all.constant &= output_bytes <= SMALL_BYTES || output_bytes / GROWTH <= all.source_bytes;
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
        .input_count = e->input_count,
        .output_count = e->output_count,
        .operands =
            ph_region_alloc(work, (size_t)(e->input_count + e->output_count) * sizeof(void *)),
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

const ph_view *const *ph_emit(ph_lowering *l, const ph_emission *emission)
{
    ph_hash hash = fingerprint(l, emission);
    const ph_view **outputs = ph_table_get(&l->emitted, hash);
    if (outputs)
        return outputs;

    ph_step *step = new_step(l, emission, hash);
    outputs = step->operands + step->input_count;
    size_t bytes = 0;
    for (int i = 0; i < step->output_count; i++)
        bytes += outputs[i]->buffer->bytes;
    ph_buffer kind = inherited(emission, bytes);
    for (int i = 0; i < step->output_count; i++) {
        ph_buffer *buffer = outputs[i]->buffer;
        if (!buffer->bytes)
            continue;
        kind.id = buffer->id;
        kind.bytes = buffer->bytes;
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
    return ph_emit(l, &call);
}
