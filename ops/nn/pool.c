/* Pooling, over windows and over whole maps, and LRN, which pools over channels. */
#include "ops/nn/pool.h"

#include <math.h>

#include "ops/ops.h"
#include "ops/tensor/operands.h"

static ph_pool_params pool_params(ph_pool_op op, const ph_sliding *s)
{
    ph_pool_params params = {.op = op, .window = s->window};
    for (int i = 0; i < s->rank; i++) {
        params.taps[i] = s->taps[i];
        params.end_pads[i] = s->end_pads[i];
    }
    return params;
}

static const ph_view *pool(ph_lowering *l, ph_pool_op op, const ph_view *x, const ph_sliding *s)
{
    ph_pool_params params = pool_params(op, s);
    return ph_emit(l, &(ph_emission){PH_POOL, PH_PARAMS(params), PH_INPUTS(x),
                                     PH_OUTPUT(x->type, s->output)})[0];
}

typedef struct argmax_arguments {
    ph_pool_params pool;
    int64_t column_major;
} argmax_arguments;

typedef struct argmax_search {
    const ph_tensor *x;
    const ph_pool_params *pool;
    int64_t position[PH_MAX_SPATIAL]; /* of the output */
    int64_t index;                    /* of the best element so far, or -1 */
    double value;
} argmax_search;

/* The first NaN wins, or else the first of the largest. */
static void search_window(argmax_search *search, int axis, int64_t index)
{
    const ph_tensor *x = search->x;
    if (axis + 2 == x->shape.rank) {
        double value = ph_load_double(x->type, x->data, index);
        if (search->index < 0 || (!(value <= search->value) && !isnan(search->value))) {
            search->index = index;
            search->value = value;
        }
        return;
    }
    const ph_window *window = &search->pool->window;
    int64_t extent = x->shape.dims[axis + 2], step = window->dilations[axis];
    int64_t start = search->position[axis] * window->strides[axis] - window->pads[axis];
    int64_t end = ph_min(start + search->pool->taps[axis] * step, extent);
    for (int64_t i = start + ph_ceil_div(ph_max(-start, 0), step) * step; i < end; i += step)
        search_window(search, axis + 1, index * extent + i);
}

/* The same element's index when each map is stored with its first axis fastest. */
static int64_t column_major_index(const ph_shape *shape, int64_t index)
{
    int64_t within = 0;
    for (int axis = shape->rank - 1; axis >= 2; axis--) {
        within = within * shape->dims[axis] + index % shape->dims[axis];
        index /= shape->dims[axis];
    }
    return index * ph_shape_product(shape, 2, shape->rank) + within;
}

static phasor_status *find_maxima(const ph_host_call *call)
{
    const argmax_arguments *arguments = call->arguments;
    const ph_shape *shape = &call->output_shapes[0].shape;
    int64_t *indices = call->outputs[0];
    bool has_long_windows = false;
    for (int axis = 0; axis < shape->rank - 2; axis++)
        has_long_windows |= arguments->pool.taps[axis] > 8;
    for (int64_t i = 0, count = ph_shape_count(shape); i < count; i++) {
        PH_TRY(has_long_windows ? ph_check_stop(call->stop) : ph_pace(call->stop, i));
        argmax_search search = {.x = call->inputs, .pool = &arguments->pool, .index = -1};
        int64_t map = i;
        for (int axis = shape->rank - 1; axis >= 2; axis--) {
            search.position[axis - 2] = map % shape->dims[axis];
            map /= shape->dims[axis];
        }
        search_window(&search, 0, map);
        bool transposed = arguments->column_major && search.index >= 0;
        indices[i] = transposed ? column_major_index(&search.x->shape, search.index) : search.index;
    }
    return NULL;
}

const ph_view *ph_max_pool(ph_lowering *l, const ph_view *x, const ph_sliding *s)
{
    if (!ph_type_in(x->type, PH_BYTES))
        return pool(l, PH_POOL_MAX, x, s);
    const ph_view *maxima = pool(l, PH_POOL_MAX, ph_cast(l, x, PHASOR_FLOAT32), s);
    double lowest = x->type == PHASOR_INT8 ? INT8_MIN : 0; /* for a window of only padding */
    return ph_cast(l, ph_with_scalar(l, PH_MAP_MAX, maxima, lowest), x->type);
}

static void lower_max_pool(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    ph_sliding s = ph_pool_sliding(l, x);
    ph_output(l, 0, ph_max_pool(l, x, &s));
    if (!ph_wants_output(l, 1))
        return;
    argmax_arguments arguments = {pool_params(PH_POOL_MAX, &s), ph_attr_int(l, "storage_order", 0)};
    ph_output(l, 1,
              ph_host(l, (ph_host_params){.name = "pool-indices", .function = find_maxima},
                      &(ph_emission){PH_PARAMS(arguments), PH_INPUTS(x),
                                     PH_OUTPUT(PHASOR_INT64, s.output)})[0]);
}

static void lower_max_unpool(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0), *indices = ph_input_of(l, 1, PH_INDICES);
    ph_extents shape =
        ph_has_input(l, 2) ? ph_listed_shape(l, ph_input_extents(l, 2)) : ph_unpooled_shape(l, x);
    PH_REQUIRE(l, ph_extents_equal(&indices->shape, &x->shape),
               "the indices have shape %s, but the input %s", PH_SHAPE_OF(indices), PH_SHAPE_OF(x));
    const ph_view *y = ph_zeros(l, x->type, &shape);
    PH_REQUIRE(l, shape.rank == x->shape.rank && (!ph_is_empty(y) || ph_is_empty(x)),
               "the input %s cannot be unpooled to %s", PH_SHAPE_OF(x), PH_SHAPE_OF(y));
    const int64_t op = PH_SCATTER_REPLACE;
    const ph_scatter_walk walk = {.index_extents = {ph_size(y)}, .index_strides = {ph_number(1)}};
    if (!ph_is_empty(x))
        y = ph_emit(l, &(ph_emission){PH_SCATTER, PH_PARAMS(op), PH_INPUTS(y, x, indices),
                                      PH_OUTPUT(x->type, shape), PH_VARYING(walk)})[0];
    ph_output(l, 0, y);
}

/* ONNX does not say whether what `ceil_mode` adds counts as padding. PyTorch and ONNX Runtime leave
 * it out. ONNX's own test counts it, in a dilated window, which PyTorch cannot write. */
static void count_overhang_if_dilated(ph_sliding *s)
{
    bool is_dilated = false;
    for (int i = 0; i < s->rank; i++)
        is_dilated |= s->window.dilations[i] > 1 && s->taps[i] > 1;
    for (int i = 0; i < s->rank && is_dilated; i++)
        s->end_pads[i] += s->window.strides[i] - 1;
}

const ph_view *ph_average_pool(ph_lowering *l, const ph_view *x)
{
    ph_sliding s = ph_pool_sliding(l, x);
    ph_pool_op op = ph_attr_int(l, "count_include_pad", 0) ? PH_POOL_PADDED_MEAN : PH_POOL_MEAN;
    if (op == PH_POOL_PADDED_MEAN)
        count_overhang_if_dilated(&s);
    return pool(l, op, x, &s);
}

static void lower_average_pool(ph_lowering *l)
{
    ph_output(l, 0, ph_average_pool(l, ph_input(l, 0)));
}

uint32_t ph_spatial_axes(ph_lowering *l, const ph_view *x)
{
    PH_REQUIRE(l, x->shape.rank >= 2, "the input is %s, but needs a batch and a channel axis",
               PH_SHAPE_OF(x));
    return ((1U << x->shape.rank) - 1) & ~3U;
}

static void lower_global_pool(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    ph_output(l, 0, ph_reduce(l, (ph_reduce_op)ph_variant(l), x, ph_spatial_axes(l, x)));
}

static const ph_view *power(ph_lowering *l, const ph_view *x, double exponent)
{
    if (exponent == 1)
        return x;
    if (exponent == 2)
        return ph_binary(l, PH_MAP_MUL, x, x);
    return exponent == 0.5 ? ph_unary(l, PH_MAP_SQRT, x)
                           : ph_with_scalar(l, PH_MAP_POW, x, exponent);
}

enum { WINDOWED, GLOBAL };

static void lower_lp_pool(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0), *sums;
    int64_t p = ph_attr_int(l, "p", 2);
    PH_REQUIRE(l, p > 0, "p is %" PRId64 ", but must be positive", p);
    const ph_view *powers = power(l, ph_unary(l, PH_MAP_ABS, x), (double)p);
    if (ph_variant(l) == GLOBAL) {
        sums = ph_reduce(l, PH_REDUCE_SUM, powers, ph_spatial_axes(l, x));
    } else {
        ph_sliding s = ph_pool_sliding(l, x);
        sums = pool(l, PH_POOL_SUM, powers, &s);
    }
    ph_output(l, 0, power(l, sums, 1 / (double)p));
}

static void lower_lrn(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    ph_spatial_axes(l, x);
    int64_t size = ph_required_attr(l, "size", PH_ATTRIBUTE_INT)->i;
    PH_REQUIRE(l, size > 0 && size <= PH_MAX_ELEMENTS,
               "size is %" PRId64 ", but must be from 1 to 2^48", size);
    ph_sliding s = {
        .rank = 2,
        .window = {.strides = {1, 1}, .dilations = {1, 1}, .pads = {(size - 1) / 2}},
        .taps = {size, 1},
        .end_pads = {size / 2},
        .output = PH_EXTENTS(ph_length(x, 0), 1, ph_length(x, 1),
                             ph_extents_product(&x->shape, 2, x->shape.rank)),
    };
    const ph_view *energy = pool(l, PH_POOL_SUM, ph_reshape(l, power(l, x, 2), s.output), &s);
    energy = ph_with_scalar(l, PH_MAP_MUL, ph_reshape(l, energy, x->shape),
                            ph_attr_float(l, "alpha", 1e-4) / (double)size);
    energy = ph_with_scalar(l, PH_MAP_ADD, energy, ph_attr_float(l, "bias", 1));
    ph_output(l, 0, ph_binary(l, PH_MAP_DIV, x, power(l, energy, ph_attr_float(l, "beta", 0.75))));
}

const ph_operator ph_pool_operators[] = {
    {"MaxPool", 1, 1, 1, 2, PH_FLOATS | PH_BYTES, PH_WIDENS, .lower = lower_max_pool},
    {"MaxUnpool", 9, 2, 3, 1, PH_FLOATS, .lower = lower_max_unpool},
    {"AveragePool", 1, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = lower_average_pool},
    {"LpPool", 2, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = lower_lp_pool, .variant = WINDOWED},
    {"GlobalLpPool", 2, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = lower_lp_pool, .variant = GLOBAL},
    {"GlobalMaxPool", 1, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = lower_global_pool,
     .variant = PH_REDUCE_MAX},
    {"GlobalAveragePool", 1, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = lower_global_pool,
     .variant = PH_REDUCE_MEAN},
    {"LRN", 1, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = lower_lrn},
    {0},
};
