#include "ops/fused/operands.h"

#include "ops/quantize/operands.h"

bool ph_has_input_from(const ph_node *node, int first)
{
    for (int i = first; i < node->input_count; i++)
        if (node->inputs[i].id != PH_NO_VALUE)
            return true;
    return false;
}

const ph_view *ph_ranked_input(ph_lowering *l, int index, int rank)
{
    const ph_view *x = ph_input(l, index);
    if (x->shape.rank != rank)
        ph_fail_shape(l, x, index, ph_region_format(ph_work(l), "rank %d", rank));
    return x;
}

const ph_view *ph_shaped_input(ph_lowering *l, int index, ph_extents shape)
{
    return ph_require_shape(l, ph_input(l, index), index, shape);
}

const ph_view *ph_optional_row(ph_lowering *l, int index, int like, const ph_view *x)
{
    if (!ph_has_input(l, index))
        return NULL;
    (void)ph_input_like(l, index, like);
    return ph_shaped_input(l, index, PH_EXTENTS(x->shape.dims[ph_axis(l, -1, x->shape.rank)]));
}

const ph_view *ph_plus_row(ph_lowering *l, int index, int like, const ph_view *x)
{
    const ph_view *bias = ph_optional_row(l, index, like, x);
    return bias ? ph_binary(l, PH_MAP_ADD, x, bias) : x;
}

static const ph_view *one_or_by_column(ph_lowering *l, int index, const ph_view *levels,
                                       bool allows_columns)
{
    const ph_view *values = ph_input(l, index);
    if (ph_count(values) == 1)
        return ph_reshape(l, values, (ph_extents){0});
    if (!allows_columns)
        ph_fail_shape(l, values, index, "one element");
    return ph_optional_row(l, index, index, levels);
}

ph_quantized ph_quantized_input(ph_lowering *l, int levels, int scale, int zero,
                                bool allows_columns)
{
    ph_quantized x = {.levels = ph_input_of(l, levels, PH_BYTES)};
    (void)ph_scale_input(l, scale, PH_SCALE_TYPES);
    x.scale = one_or_by_column(l, scale, x.levels, allows_columns);
    if (ph_has_input(l, zero)) {
        (void)ph_input_like(l, zero, levels);
        x.zero = one_or_by_column(l, zero, x.levels, allows_columns);
    }
    return x;
}

ph_attention ph_fused_attention(ph_lowering *l, const ph_view *q, const ph_view *k,
                                const ph_view *v)
{
    ph_attention a = ph_plain_attention(l, q, k, v);
    const double scale = ph_attr_float(l, "scale", 0);
    if (scale != 0)
        a.scale = scale;
    return a;
}

const ph_view *ph_attention_bias(ph_lowering *l, int index, ph_extents scores)
{
    if (!ph_has_input(l, index))
        return NULL;
    (void)ph_input_like(l, index, 0);
    const ph_view *bias = ph_ranked_input(l, index, 4);
    for (int axis = 0; axis < 2; axis++)
        if (ph_equal(ph_length(bias, axis), 1))
            scores.dims[axis] = ph_number(1);
    return ph_shaped_input(l, index, scores);
}

const ph_view *ph_position_ids(ph_lowering *l, int index, const ph_view *x)
{
    const bool is_shared = ph_equal(ph_length(ph_ranked_input(l, index, 2), 0), 1);
    return ph_shaped_input(l, index,
                           PH_EXTENTS(is_shared ? ph_number(1) : ph_length(x, 0), ph_length(x, 2)));
}

ph_rotations ph_rotations_from(ph_lowering *l, ph_rotations caches, ph_extent first,
                               ph_extent count)
{
    const ph_extent most = ph_smaller(ph_length(caches.cosines, 0), ph_length(caches.sines, 0));
    PH_REQUIRE(l, !ph_less(first, 0) && !ph_less(ph_sub(most, count), first),
               "%" PRId64 " positions from %" PRId64 " are not among the %" PRId64
               " of cos_cache and sin_cache",
               count.example, first.example, most.example);
    const ph_view *cosines = ph_slice(l, caches.cosines, 0, first, count, 1);
    return (ph_rotations){cosines, ph_slice(l, caches.sines, 0, first, count, 1)};
}
