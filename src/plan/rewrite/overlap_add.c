/* A scatter that adds at the positions of evenly spaced frames is an overlap-add, and one that
 * reads an inverse transform does that transform itself. */
#include "plan/rewrite/rule.h"

typedef struct frames {
    int64_t size, hop, start;
} frames;

typedef struct question {
    ph_lowering *l;
    const ph_view *indices; /* of rank 1 */
} question;

/* Of indices that are the same at every length. */
static const void *scan_frames(ph_region *memory, void *argument)
{
    const question *q = argument;
    int64_t count = ph_count(q->indices), size = 1;
    const void *data = ph_elements(q->l, q->indices);
    int64_t start = ph_load_int(q->indices->type, data, 0);
    if (start < 0 || start > PH_MAX_ELEMENTS)
        return NULL;
    while (size < count && ph_load_int(q->indices->type, data, size) == start + size)
        size++;
    ph_view positions;
    if (size < 2 || count % size ||
        !ph_even_indices(q->l, ph_reshape(q->l, q->indices, PH_EXTENTS(count / size, size)),
                         ph_number(PH_MAX_ELEMENTS), &positions))
        return NULL;
    frames found = {size, size == count ? size : ph_pin(positions.strides[0]), start};
    return ph_region_copy(memory, &found, sizeof found);
}

static bool find_frames(ph_lowering *l, const ph_view *indices, frames *found)
{
    ph_view all;
    if (ph_is_dense(indices) && ph_equal(ph_byte_size(indices), indices->buffer->size) &&
        ph_even_buffer(l, indices, &all)) {
        ph_coalesce(&all, 1);
        if (all.shape.rank == 1 && ph_follows_length(ph_size(&all)) &&
            ph_equal(all.strides[0], 1)) {
            *found = (frames){1, 1, ph_pin(all.offset)};
            return true;
        }
        if (all.shape.rank == 2 && ph_equal(all.strides[1], 1)) {
            *found = (frames){ph_dim(&all, 1), ph_pin(all.strides[0]), ph_pin(all.offset)};
            return true;
        }
    }
    /* It is worth a plan for each length. */
    question q = {l, ph_reshape(l, indices, PH_EXTENTS(ph_count(indices)))};
    if (indices->buffer->varies)
        (void)ph_first_element(l, q.indices);
    const frames *scanned =
        ph_shared(l->planning, ph_hash_view(ph_hash_string((ph_hash){0}, "frames"), q.indices),
                  scan_frames, &q);
    if (scanned)
        *found = *scanned;
    return scanned;
}

/* Turns `y` so that its axes are in the order of `strides`, if that makes it dense. */
static const ph_view *in_place_of(ph_lowering *l, const ph_view *y, const ph_extent *strides,
                                  const ph_view *output)
{
    ph_view target = {output->buffer, output->type, .shape = y->shape}, ordered;
    for (int axis = 0; axis < y->shape.rank; axis++)
        target.strides[axis] = strides[axis];
    if (!ph_in_memory_order(&target, y, &ordered))
        return NULL;
    return ph_reshape(l, ph_keep_view(l, &ordered), output->shape);
}

static bool is_batch(const ph_step *scatter, int axis)
{
    return !ph_equal(ph_length(scatter->operands[1], axis), 1) &&
           !ph_equal(((const ph_scatter_walk *)scatter->extents)->walk[axis], 0);
}

const ph_view *ph_find_overlap_add(ph_draft *draft, ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    const ph_scatter_walk *scatter = (const ph_scatter_walk *)step->extents;
    if (step->primitive != PH_SCATTER || *(const int64_t *)step->params != PH_SCATTER_ADD ||
        step->input_count != 3)
        return NULL;
    const ph_view *data = step->operands[0], *updates = step->operands[1],
                  *indices = step->operands[2];
    if (!indices->buffer->fixed || !ph_type_in(data->type, PH_REALS) || ph_is_empty(updates))
        return NULL;

    /* The axes that the scatter walks are batches. The indices must be alike for all of them. */
    ph_extents batch = {0};
    int order[PH_MAX_RANK], rank = updates->shape.rank;
    ph_extent strides[PH_MAX_RANK] = {0};
    for (int axis = 0; axis < rank; axis++) {
        if (!is_batch(step, axis))
            continue;
        if (ph_moves_along(indices, axis) || batch.rank + 2 == PH_MAX_RANK)
            return NULL;
        indices = ph_slice(l, indices, axis, 0, 1, 1);
        order[batch.rank] = axis;
        strides[batch.rank] = scatter->walk[axis];
        batch.dims[batch.rank++] = updates->shape.dims[axis];
    }
    for (int axis = 0, next = batch.rank; axis < rank; axis++)
        if (!is_batch(step, axis))
            order[next++] = axis;
    strides[batch.rank] = scatter->index_strides[0];

    frames found;
    if (!find_frames(l, indices, &found) || found.hop <= 0 || found.start < 0)
        return NULL;
    const ph_extent length = scatter->index_extents[0],
                    count = ph_div(ph_size(indices), found.size);
    if (ph_less(length, ph_add(ph_mul(ph_sub(count, 1), found.hop), found.start + found.size)))
        return NULL;
    ph_append_dim(l, &batch, count);
    ph_append_dim(l, &batch, ph_number(found.size));
    const ph_view *framed = ph_reshape(l, ph_transpose(l, updates, order), batch);
    const ph_view *y = in_place_of(l, ph_overlap_add(l, framed, found.hop, -found.start, length),
                                   strides, ph_step_output(step, 0));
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
    if (!fft || ph_is_for_device(l) || !ph_is_read_once(read) || read->shape.rank == PH_MAX_RANK)
        return NULL;
    ph_synthesize_params params = {*(const ph_fft_params *)fft->params,
                                   *(const ph_overlap_add_params *)step->params};
    const ph_extents *made = &ph_step_output(fft, 0)->shape;
    int samples = read->shape.rank - 1;
    ph_walk walk;
    if (params.fft.kind != PH_FFT_COMPLEX_TO_REAL ||
        !ph_equal(ph_length(read, -1), params.fft.length) ||
        ph_less(ph_length(read, -2), LEAST_FRAMES) || params.fft.length > LONGEST_FRAME ||
        !ph_find_walk(read, made, &walk) || ph_only_mover(read, &walk, made->rank - 2) != samples ||
        !ph_equal(walk.steps[samples], 1))
        return NULL;

    const ph_view *x = fft->operands[0];
    ph_view spectra = ph_walk_over(read, &walk, x);
    spectra.shape.dims[samples] = ph_length(x, -2);
    spectra.strides[samples + 1] = ph_stride(x, -1);
    ph_append_dim(l, &spectra.shape, ph_length(x, -1));
    const ph_view *inputs[] = {ph_keep_view(l, &spectra), ph_step_input(fft, 1)};
    const ph_view *y = ph_step_output(step, 0);
    ph_inherit(draft, fft);
    return ph_emit(l, &(ph_emission){PH_SYNTHESIZE, PH_PARAMS(params), inputs, 2,
                                     PH_OUTPUT(y->type, y->shape)})[0];
}
