/* A scatter that adds at the positions of evenly spaced frames is an overlap-add, and one that
 * reads an inverse transform does that transform itself. */
#include "plan/rewrite/rule.h"

typedef struct frames {
    int64_t size, hop, start;
} frames;

typedef struct question {
    ph_lowering *l;
    const ph_view *indices; /* of rank 1 */
    int64_t extent;
} question;

static const void *find_frames(ph_region *memory, void *argument)
{
    const question *q = argument;
    int64_t count = ph_count(q->indices), size = 1, first, steps[PH_MAX_RANK];
    const void *data = ph_elements(q->l, q->indices);
    int64_t start = ph_load_int(q->indices->type, data, 0);
    if (start < 0 || start >= q->extent)
        return NULL;
    while (size < count && ph_load_int(q->indices->type, data, size) == start + size)
        size++;
    if (size < 2 || count % size ||
        !ph_even_indices(q->l, ph_reshape(q->l, q->indices, PH_SHAPE(count / size, size)),
                         q->extent, &first, steps))
        return NULL;
    frames found = {size, size == count ? size : steps[0], start};
    return found.hop > 0 ? ph_region_copy(memory, &found, sizeof found) : NULL;
}

/* Turns `y` so that its axes are in the order of `strides`, if that makes it dense. */
static const ph_view *in_place_of(ph_lowering *l, const ph_view *y, const int64_t *strides,
                                  const ph_view *output)
{
    ph_view target = {output->buffer, output->type, y->shape, 0, {0}}, ordered;
    for (int axis = 0; axis < y->shape.rank; axis++)
        target.strides[axis] = strides[axis];
    if (!ph_in_memory_order(&target, y, &ordered))
        return NULL;
    return ph_reshape(l, ph_keep_view(l, &ordered), output->shape);
}

const ph_view *ph_find_overlap_add(ph_draft *draft, ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    const ph_scatter_params *scatter = step->params;
    if (step->primitive != PH_SCATTER || scatter->op != PH_SCATTER_ADD || step->input_count != 3)
        return NULL;
    const ph_view *data = step->operands[0], *updates = step->operands[1],
                  *indices = step->operands[2];
    if (!indices->buffer->fixed || !ph_type_in(data->type, PH_REALS) || ph_count(updates) == 0)
        return NULL;

    /* The axes that the scatter walks are batches. The indices must be alike for all of them. */
    ph_shape batch = {0};
    int order[PH_MAX_RANK], rank = updates->shape.rank;
    int64_t strides[PH_MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++) {
        if (updates->shape.dims[axis] == 1 || scatter->walk[axis] == 0)
            continue;
        if (indices->strides[axis] != 0 || batch.rank + 2 == PH_MAX_RANK)
            return NULL;
        indices = ph_slice(l, indices, axis, 0, 1, 1);
        order[batch.rank] = axis;
        strides[batch.rank] = scatter->walk[axis];
        batch.dims[batch.rank++] = updates->shape.dims[axis];
    }
    for (int axis = 0, next = batch.rank; axis < rank; axis++)
        if (updates->shape.dims[axis] == 1 || scatter->walk[axis] == 0)
            order[next++] = axis;
    strides[batch.rank] = scatter->index_strides[0];

    question q = {l, ph_reshape(l, indices, PH_SHAPE(ph_count(indices))),
                  scatter->index_extents[0]};
    ph_hash key = ph_hash_pair(ph_hash_string((ph_hash){0}, "frames"), (uint64_t)q.extent, 0);
    const frames *found = ph_shared(l->planning, ph_hash_view(key, q.indices), find_frames, &q);
    if (!found)
        return NULL;
    ph_append_dim(l, &batch, ph_count(indices) / found->size);
    ph_append_dim(l, &batch, found->size);
    const ph_view *framed = ph_reshape(l, ph_transpose(l, updates, order), batch);
    const ph_view *y =
        in_place_of(l, ph_overlap_add(l, framed, found->hop, -found->start, q.extent), strides,
                    ph_step_output(step, 0));
    double value;
    if (!y || (ph_known_scalar(l, data, &value) && value == 0))
        return y;
    return ph_binary(l, PH_MAP_ADD, data, y);
}

const ph_view *ph_fold_synthesis(ph_draft *draft, ph_step *step)
{
    /* Fewer frames stay in the cache anyway, and a chunk of longer ones does not. */
    enum { LEAST_FRAMES = 32, LONGEST_FRAME = 8192 };
    ph_lowering *l = &draft->lowering;
    const ph_view *read = step->primitive == PH_OVERLAP_ADD ? step->operands[0] : NULL;
    const ph_step *fft = read ? ph_made_by(read, PH_FFT) : NULL;
    if (!fft || l->planning->device || !ph_is_read_once(read) || read->shape.rank == PH_MAX_RANK)
        return NULL;
    ph_synthesize_params params = {*(const ph_fft_params *)fft->params,
                                   *(const ph_overlap_add_params *)step->params};
    const ph_shape *made = &ph_step_output(fft, 0)->shape;
    int samples = read->shape.rank - 1;
    ph_walk walk;
    if (params.fft.kind != PH_FFT_COMPLEX_TO_REAL || ph_dim(read, -1) != params.fft.length ||
        ph_dim(read, -2) < LEAST_FRAMES || params.fft.length > LONGEST_FRAME ||
        !ph_find_walk(read, made, &walk) || ph_only_mover(read, &walk, made->rank - 2) != samples ||
        walk.steps[samples] != 1)
        return NULL;

    const ph_view *x = fft->operands[0];
    ph_view spectra = ph_walk_over(read, &walk, x);
    spectra.shape.dims[samples] = ph_dim(x, -2);
    spectra.strides[samples + 1] = ph_stride(x, -1);
    ph_append_dim(l, &spectra.shape, ph_dim(x, -1));
    const ph_view *inputs[] = {ph_keep_view(l, &spectra), ph_step_input(fft, 1)};
    const ph_view *y = ph_step_output(step, 0);
    ph_inherit(draft, fft);
    return ph_emit(l, &(ph_emission){PH_SYNTHESIZE, PH_PARAMS(params), inputs, 2,
                                     PH_OUTPUT(y->type, y->shape)})[0];
}
