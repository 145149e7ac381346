/* TensorScatter: new positions written into a cache of fixed size. */
#include "ops/tensor/operands.h"

enum { CACHE, UPDATE, STARTS };

typedef struct cache_layout {
    int64_t capacity, is_circular;
} cache_layout;

/* starts [batch] -> the place of each position of the update [batch, 1, length]. */
static phasor_status *list_places(const ph_host_call *call)
{
    const cache_layout *cache = call->arguments;
    const int64_t *dims = call->output_shapes[0].shape.dims, length = dims[2];
    int64_t *places = call->outputs[0];
    for (int64_t row = 0; row < dims[0]; row++) {
        int64_t start = ph_load_int(call->inputs[0].type, call->inputs[0].data, row);
        if (cache->is_circular)
            start = start % cache->capacity + cache->capacity;
        else if (start < 0 || start > cache->capacity - length)
            return ph_error(PHASOR_INVALID_ARGUMENT,
                            "%" PRId64 " positions from %" PRId64 " do not fit a cache of %" PRId64,
                            length, start, cache->capacity);
        for (int64_t i = 0; i < length; i++) {
            PH_TRY(ph_pace(call->stop, row * length + i));
            *places++ = (start + i) % cache->capacity;
        }
    }
    return NULL;
}

static const ph_view *written_at(ph_lowering *l, const ph_view *x, const ph_view *update,
                                 const ph_view *starts, int axis)
{
    const int64_t batch = ph_dim(x, 0), length = ph_dim(update, axis);
    const int64_t outer = ph_pin(ph_extents_product(&x->shape, 1, axis));
    const int64_t inner = ph_pin(ph_extents_product(&x->shape, axis + 1, x->shape.rank));
    cache_layout cache = {ph_dim(x, axis),
                          ph_attr_choice(l, "mode", PH_CHOICES("linear", "circular"))};
    const ph_view *places =
        ph_host(l, (ph_host_params){"cache-places", .function = list_places},
                &(ph_emission){PH_PARAMS(cache), PH_INPUTS(starts),
                               PH_OUTPUT(PHASOR_INT64, PH_EXTENTS(batch, 1, length))})[0];
    update = ph_reshape(l, update, PH_EXTENTS(batch, outer, length, inner));
    const int64_t op = PH_SCATTER_REPLACE, plane = cache.capacity * inner;
    const ph_scatter_walk to = {
        .walk = {ph_number(outer * plane), ph_number(plane), ph_number(0), ph_number(1)},
        .index_extents = {ph_number(cache.capacity)},
        .index_strides = {ph_number(inner)}};
    return ph_emit(
        l, &(ph_emission){PH_SCATTER, PH_PARAMS(op),
                          PH_INPUTS(x, update, ph_broadcast_leading(l, places, update->shape)),
                          PH_OUTPUT(x->type, x->shape), PH_VARYING(to)})[0];
}

static void lower_tensor_scatter(ph_lowering *l)
{
    const ph_view *x = ph_input(l, CACHE), *update = ph_input_like(l, UPDATE, CACHE);
    int axis = ph_axis(l, ph_attr_int(l, "axis", -2), x->shape.rank);
    PH_REQUIRE(l, axis > 0, "axis 0 is the batch, and cannot be the sequence");
    ph_extents widened = update->shape;
    widened.dims[axis] = ph_length(x, axis);
    PH_REQUIRE(l, ph_extents_equal(&widened, &x->shape) && ph_dim(update, axis) <= ph_dim(x, axis),
               "the update %s does not fit the cache %s along axis %d", PH_SHAPE_OF(update),
               PH_SHAPE_OF(x), axis);
    const ph_view *starts = ph_has_input(l, STARTS)
                                ? ph_input_of(l, STARTS, PH_INDICES)
                                : ph_zeros(l, PHASOR_INT64, &PH_EXTENTS(ph_length(x, 0)));
    PH_REQUIRE(l, ph_extents_equal(&starts->shape, &PH_EXTENTS(ph_length(x, 0))),
               "write_indices has shape %s, but the batch is %" PRId64, PH_SHAPE_OF(starts),
               ph_dim(x, 0));
    ph_output(l, 0, ph_count(update) ? written_at(l, x, update, starts, axis) : x);
}

const ph_operator ph_tensor_scatter_operators[] = {
    {"TensorScatter", 24, 2, 3, 1, PH_STORED_TYPES, .lower = lower_tensor_scatter},
    {0},
};
