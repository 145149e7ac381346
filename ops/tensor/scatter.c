/* Operators that store elements by index. */
#include <math.h>

#include "ops/tensor/operands.h"

enum { DATA, INDICES, UPDATES };

/* A reduction that we make out of sums. */
enum { SCATTER_MEAN = PH_SCATTER_MAX + 1 };

static int reduction(ph_lowering *l)
{
    int op = ph_attr_choice(l, "reduction", PH_CHOICES("none", "add", "mul", "min", "max", "mean"));
    if (op == SCATTER_MEAN)
        (void)ph_input_of(l, DATA, PH_NUMBERS);
    if (ph_input_type(l, DATA) != PHASOR_BOOL)
        return op;
    return op == PH_SCATTER_ADD ? PH_SCATTER_MAX : op == PH_SCATTER_MUL ? PH_SCATTER_MIN : op;
}

static ph_extent dense_stride(const ph_view *x, int axis)
{
    return ph_extents_product(&x->shape, axis + 1, x->shape.rank);
}

typedef struct targets {
    int64_t op;
    ph_scatter_walk walk;
    const ph_view *const *indices;
    int depth;
} targets;

static const ph_view *scatter(ph_lowering *l, const targets *to, const ph_view *x,
                              const ph_view *updates)
{
    const ph_view *operands[2 + PH_MAX_RANK] = {x, updates};
    for (int i = 0; i < to->depth; i++)
        operands[2 + i] = to->indices[i];
    return ph_emit(l, &(ph_emission){PH_SCATTER, PH_PARAMS(to->op), operands, 2 + to->depth,
                                     PH_OUTPUT(x->type, x->shape), PH_VARYING(to->walk)})[0];
}

/* Scatters both operands after `op` with a scalar, as `type`. */
static const ph_view *scatter_mapped(ph_lowering *l, const targets *to, const ph_view *x,
                                     const ph_view *updates, ph_map_op op, double scalar,
                                     phasor_type type)
{
    return scatter(l, to, ph_cast(l, ph_with_scalar(l, op, x, scalar), type),
                   ph_cast(l, ph_with_scalar(l, op, updates, scalar), type));
}

/* Rounded down. The two halves of each number are summed apart, so that nothing overflows. */
static const ph_view *integer_mean(ph_lowering *l, const targets *to, const ph_view *x,
                                   const ph_view *updates, const ph_view *counts)
{
    phasor_type wide = x->type == PHASOR_UINT64 ? PHASOR_UINT64 : PHASOR_INT64;
    x = ph_cast(l, x, wide);
    updates = ph_cast(l, updates, wide);
    const ph_view *high = scatter_mapped(l, to, x, updates, PH_MAP_SHIFT_RIGHT, 32, PHASOR_INT64);
    const ph_view *low = scatter_mapped(l, to, x, updates, PH_MAP_AND, UINT32_MAX, PHASOR_INT64);
    const ph_view *carried = ph_binary(l, PH_MAP_MOD, high, counts);
    high = ph_binary(l, PH_MAP_DIV, ph_binary(l, PH_MAP_SUB, high, carried), counts);
    low = ph_binary(l, PH_MAP_ADD, low, ph_with_scalar(l, PH_MAP_SHIFT_LEFT, carried, 32));
    return ph_binary(l, PH_MAP_ADD, ph_with_scalar(l, PH_MAP_SHIFT_LEFT, high, 32),
                     ph_binary(l, PH_MAP_DIV, low, counts));
}

static const ph_view *real_mean(ph_lowering *l, const targets *to, const ph_view *x,
                                const ph_view *updates, const ph_view *counts)
{
    counts = ph_cast(l, counts, PHASOR_FLOAT64);
    const ph_view *sums =
        scatter(l, to, ph_cast(l, x, PHASOR_FLOAT64), ph_cast(l, updates, PHASOR_FLOAT64));
    const ph_view *means = ph_binary(l, PH_MAP_DIV, sums, counts);
    if (x->type != PHASOR_FLOAT64)
        return means;
    /* Doubles have no wider type, so where their sum overflows, smaller ones are summed. */
    const ph_view *small = scatter_mapped(l, to, x, updates, PH_MAP_MUL, 0x1p-64, PHASOR_FLOAT64);
    small = ph_with_scalar(l, PH_MAP_MUL, ph_binary(l, PH_MAP_DIV, small, counts), 0x1p64);
    return ph_select(l, ph_with_scalar(l, PH_MAP_LESS, ph_unary(l, PH_MAP_ABS, sums), INFINITY),
                     means, small);
}

static void output_scattered(ph_lowering *l, targets to)
{
    const ph_view *x = ph_input(l, DATA), *updates = ph_input_like(l, UPDATES, DATA), *y;

    PH_REQUIRE(l, !ph_is_empty(x) || ph_is_empty(updates),
               "every index is out of range for data of shape %s", PH_SHAPE_OF(x));
    if (ph_is_empty(updates)) {
        y = x;
    } else if (to.op == PH_SCATTER_REPLACE) {
        y = scatter(l, &to, x, updates);
    } else if (to.op != SCATTER_MEAN) {
        y = scatter(l, &to, ph_widen(l, x), ph_widen(l, updates));
    } else {
        to.op = PH_SCATTER_ADD;
        const ph_view *one = ph_int_scalar(l, PHASOR_INT64, 1);
        const ph_view *counts =
            scatter(l, &to, ph_broadcast(l, one, x->shape), ph_broadcast(l, one, updates->shape));
        y = (ph_type_in(x->type, PH_FLOATS) ? real_mean : integer_mean)(l, &to, x, updates, counts);
    }
    ph_output_as(l, 0, y, ph_input_type(l, DATA));
}

static void scatter_elements(ph_lowering *l)
{
    const ph_view *x = ph_input(l, DATA), *indices = ph_input_of(l, INDICES, PH_INDICES);
    const ph_view *updates = ph_input(l, UPDATES);
    int axis = ph_axis(l, ph_attr_int(l, "axis", 0), x->shape.rank);
    ph_check_element_indices(l, x, indices, axis);
    PH_REQUIRE(l, ph_extents_equal(&indices->shape, &updates->shape),
               "the indices have shape %s, but the updates %s", PH_SHAPE_OF(indices),
               PH_SHAPE_OF(updates));
    targets to = {reduction(l),
                  {.index_extents = {ph_length(x, axis)}, .index_strides = {dense_stride(x, axis)}},
                  &indices,
                  1};
    for (int other = 0; other < x->shape.rank; other++)
        to.walk.walk[other] = other == axis ? ph_number(0) : dense_stride(x, other);
    output_scattered(l, to);
}

/* Where the updates go, if the indices are known, step evenly, and only ever rise. */
static bool place_updates(ph_lowering *l, const targets *to, ph_place *place)
{
    const ph_extents *shape = &ph_input(l, UPDATES)->shape;
    for (int axis = 0; axis < shape->rank; axis++)
        place->strides[axis] = to->walk.walk[axis];
    for (int i = 0; i < to->depth; i++) {
        const ph_extent stride = to->walk.index_strides[i];
        ph_view positions;
        if (!ph_even_indices(l, to->indices[i], to->walk.index_extents[i], &positions))
            return false;
        place->offset = ph_add(place->offset, ph_mul(positions.offset, stride));
        for (int axis = 0; axis < shape->rank; axis++)
            place->strides[axis] =
                ph_add(place->strides[axis], ph_mul(positions.strides[axis], stride));
    }
    ph_extent span = {0};
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        if (ph_less(1, shape->dims[axis]) && !ph_less(span, place->strides[axis]))
            return false;
        span = ph_add(span, ph_mul(ph_sub(shape->dims[axis], 1), place->strides[axis]));
    }
    return true;
}

/* Assignment to a slice, which is how streaming models update their caches, needs no indices. */
static bool assign_slice(ph_lowering *l, const targets *to)
{
    const ph_view *x = ph_input(l, DATA), *updates = ph_input_like(l, UPDATES, DATA);
    ph_place places[2] = {0};
    if (to->op != PH_SCATTER_REPLACE || ph_is_empty(updates) || !place_updates(l, to, &places[1]))
        return false;
    for (int axis = 0; axis < x->shape.rank; axis++)
        places[0].strides[axis] = dense_stride(x, axis);
    ph_emission emission = {PH_ASSEMBLE, PH_INPUTS(x, updates), PH_OUTPUT(x->type, x->shape),
                            PH_PLACES(places, 2)};
    bool covers = ph_equal(ph_size(updates), ph_size(x));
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
    ph_extents shape = indices->shape;
    shape.rank--;
    const ph_view *coordinates[PH_MAX_RANK];
    targets to = {reduction(l), .indices = coordinates, .depth = depth};
    for (int axis = 0; axis < depth; axis++) {
        to.walk.index_extents[axis] = ph_length(x, axis);
        to.walk.index_strides[axis] = dense_stride(x, axis);
    }
    for (int axis = depth; axis < x->shape.rank; axis++) {
        ph_append_dim(l, &shape, ph_length(x, axis));
        to.walk.walk[shape.rank - 1] = dense_stride(x, axis);
    }
    PH_REQUIRE(l, ph_extents_equal(&shape, &updates->shape),
               "the updates have shape %s, but data %s and indices %s need %s",
               PH_SHAPE_OF(updates), PH_SHAPE_OF(x), PH_SHAPE_OF(indices),
               ph_extents_text(&shape).text);
    for (int i = 0; i < depth; i++)
        coordinates[i] = ph_broadcast_leading(l, ph_pick(l, indices, -1, i), shape);
    if (!assign_slice(l, &to))
        output_scattered(l, to);
}

const ph_operator ph_scatter_operators[] = {
    {"Scatter", 9, 3, 3, 1, PH_ANY_TYPE, .lower = scatter_elements},
    {"ScatterElements", 11, 3, 3, 1, PH_ANY_TYPE, .lower = scatter_elements},
    {"ScatterND", 11, 3, 3, 1, PH_ANY_TYPE, .lower = scatter_nd},
    {0},
};
