/* Operators that store elements by index. */
#include "ops/tensor/operands.h"

enum { DATA, INDICES, UPDATES };

static ph_scatter_op reduction(ph_lowering *l)
{
    ph_scatter_op op =
        ph_attr_choice(l, "reduction", PH_CHOICES("none", "add", "mul", "min", "max"));
    if (ph_input_type(l, DATA) != PHASOR_BOOL)
        return op;
    return op == PH_SCATTER_ADD ? PH_SCATTER_MAX : op == PH_SCATTER_MUL ? PH_SCATTER_MIN : op;
}

static int64_t dense_stride(const ph_view *x, int axis)
{
    return ph_shape_product(&x->shape, axis + 1, x->shape.rank);
}

static void output_scattered(ph_lowering *l, const ph_scatter_params *params,
                             const ph_view *const *indices, int depth)
{
    const ph_view *x = ph_input(l, DATA), *updates = ph_input_like(l, UPDATES, DATA);
    if (ph_count(updates) == 0) {
        ph_output(l, 0, x);
        return;
    }
    PH_REQUIRE(l, ph_count(x) > 0, "every index is out of range for data of shape %s",
               PH_SHAPE_OF(x));
    bool computes = params->op != PH_SCATTER_REPLACE;
    const ph_view *operands[2 + PH_MAX_RANK] = {computes ? ph_widen(l, x) : x,
                                                computes ? ph_widen(l, updates) : updates};
    for (int i = 0; i < depth; i++)
        operands[2 + i] = indices[i];
    ph_emission emission = {PH_SCATTER, PH_PARAMS(*params), .inputs = operands,
                            .input_count = 2 + depth, PH_OUTPUT(operands[0]->type, x->shape)};
    ph_output_as(l, 0, ph_emit(l, &emission)[0], x->type);
}

static void scatter_elements(ph_lowering *l)
{
    const ph_view *x = ph_input(l, DATA), *indices = ph_input_of(l, INDICES, PH_INDICES);
    const ph_view *updates = ph_input(l, UPDATES);
    int axis = ph_axis(l, ph_attr_int(l, "axis", 0), x->shape.rank);
    ph_check_element_indices(l, x, indices, axis);
    PH_REQUIRE(l, ph_shape_equal(&indices->shape, &updates->shape),
               "the indices have shape %s, but the updates %s", PH_SHAPE_OF(indices),
               PH_SHAPE_OF(updates));
    ph_scatter_params params = {.op = reduction(l),
                                .index_extents = {ph_dim(x, axis)},
                                .index_strides = {dense_stride(x, axis)}};
    for (int other = 0; other < x->shape.rank; other++)
        params.walk[other] = other == axis ? 0 : dense_stride(x, other);
    output_scattered(l, &params, &indices, 1);
}

/* Where the updates go, if the indices are constant, step evenly, and only ever rise. */
static bool place_updates(ph_lowering *l, const ph_scatter_params *params,
                          const ph_view *const *coordinates, int depth, ph_placement *place)
{
    const ph_shape *shape = &ph_input(l, UPDATES)->shape;
    for (int axis = 0; axis < shape->rank; axis++)
        place->strides[axis] = params->walk[axis];
    for (int i = 0; i < depth; i++) {
        int64_t first, steps[PH_MAX_RANK];
        if (!ph_even_indices(l, coordinates[i], params->index_extents[i], &first, steps))
            return false;
        place->offset += first * params->index_strides[i];
        for (int axis = 0; axis < shape->rank; axis++)
            place->strides[axis] += steps[axis] * params->index_strides[i];
    }
    int64_t span = 0;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        if (shape->dims[axis] > 1 && place->strides[axis] <= span)
            return false;
        span += (shape->dims[axis] - 1) * place->strides[axis];
    }
    return true;
}

/* Assignment to a slice, which is how streaming models update their caches, needs no indices. */
static bool assign_slice(ph_lowering *l, const ph_scatter_params *params,
                         const ph_view *const *coordinates, int depth)
{
    const ph_view *x = ph_input(l, DATA), *updates = ph_input_like(l, UPDATES, DATA);
    ph_placement places[2] = {0};
    if (params->op != PH_SCATTER_REPLACE || ph_count(updates) == 0 ||
        !place_updates(l, params, coordinates, depth, &places[1]))
        return false;
    for (int axis = 0; axis < x->shape.rank; axis++)
        places[0].strides[axis] = dense_stride(x, axis);
    ph_emission emission = {PH_ASSEMBLE, PH_PARAMS(places), PH_INPUTS(x, updates),
                            PH_OUTPUT(x->type, x->shape)};
    bool covers = ph_count(updates) == ph_count(x);
    ph_output(l, 0, covers ? ph_reshape(l, updates, x->shape) : ph_emit(l, &emission)[0]);
    return true;
}

/* Data [indexed, rest] takes updates [grid, rest] at indices [grid, depth]. */
static void scatter_nd(ph_lowering *l)
{
    const ph_view *x = ph_input(l, DATA), *indices = ph_input_of(l, INDICES, PH_INDICES);
    const ph_view *updates = ph_input(l, UPDATES);
    PH_REQUIRE(l, indices->shape.rank > 0 && ph_dim(indices, -1) <= x->shape.rank,
               "indices of shape %s do not fit data of shape %s", PH_SHAPE_OF(indices),
               PH_SHAPE_OF(x));
    int depth = (int)ph_dim(indices, -1);
    ph_shape shape = indices->shape;
    shape.rank--;
    ph_scatter_params params = {.op = reduction(l)};
    for (int axis = 0; axis < depth; axis++) {
        params.index_extents[axis] = ph_dim(x, axis);
        params.index_strides[axis] = dense_stride(x, axis);
    }
    for (int axis = depth; axis < x->shape.rank; axis++) {
        ph_append_dim(l, &shape, ph_dim(x, axis));
        params.walk[shape.rank - 1] = dense_stride(x, axis);
    }
    PH_REQUIRE(l, ph_shape_equal(&shape, &updates->shape),
               "the updates have shape %s, but data %s and indices %s need %s",
               PH_SHAPE_OF(updates), PH_SHAPE_OF(x), PH_SHAPE_OF(indices),
               ph_shape_text(&shape).text);
    const ph_view *coordinates[PH_MAX_RANK];
    for (int i = 0; i < depth; i++)
        coordinates[i] = ph_broadcast_leading(l, ph_pick(l, indices, -1, i), shape);
    if (!assign_slice(l, &params, coordinates, depth))
        output_scattered(l, &params, coordinates, depth);
}

const ph_operator ph_scatter_operators[] = {
    {"Scatter", 9, 3, 3, 1, PH_ANY_TYPE, .lower = scatter_elements},
    {"ScatterElements", 11, 3, 3, 1, PH_ANY_TYPE, .lower = scatter_elements},
    {"ScatterND", 11, 3, 3, 1, PH_ANY_TYPE, .lower = scatter_nd},
    {0},
};
