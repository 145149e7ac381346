/* Random operators. A host function draws uniform numbers, and vectorised maps shape them. */
#include <string.h>

#include "ops/tensor/operands.h"

typedef struct source {
    uint64_t has_seed, seed;
    uint64_t digits; /* binary ones: few enough that no result rounds up to 1 */
} source;

/* SplitMix64: a strong mix of a counter. */
static inline uint64_t next_bits(uint64_t *counter)
{
    uint64_t bits = *counter += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static phasor_status *draw_floats(const ph_host_call *call, int64_t count, uint64_t counter,
                                  uint64_t digits)
{
    float *y = call->outputs[0];
    uint64_t mask = ((uint64_t)1 << digits) - 1;
    float unit = 1 / (float)(mask + 1);
    for (int64_t i = 0; i < count; i += 2) {
        PH_TRY(ph_pace(call->stop, i / 2));
        uint64_t bits = next_bits(&counter);
        y[i] = (float)(int32_t)(bits & mask) * unit;
        if (i + 1 < count)
            y[i + 1] = (float)(int32_t)(bits >> 32 & mask) * unit;
    }
    return NULL;
}

static phasor_status *draw(const ph_host_call *call)
{
    const source *from = call->arguments;
    uint64_t seed = from->has_seed ? from->seed : call->seed;
    uint64_t counter = ph_hash_pair((ph_hash){0}, seed, (*call->draws)++).low;
    int64_t count = ph_shape_count(&call->output_shapes[0].shape);
    if (call->output_shapes[0].type == PHASOR_FLOAT32)
        return draw_floats(call, count, counter, from->digits);
    double *y = call->outputs[0];
    for (int64_t i = 0; i < count; i++) {
        PH_TRY(ph_pace(call->stop, i));
        y[i] = (double)(int64_t)(next_bits(&counter) >> 11) * 0x1p-53;
    }
    return NULL;
}

static phasor_type working_type(phasor_type type)
{
    return type == PHASOR_FLOAT64 ? type : PHASOR_FLOAT32;
}

/* In [0, 1) also once cast to `type`; halves come as float. */
static const ph_view *unit_uniform(ph_lowering *l, phasor_type type, ph_extents shape)
{
    source from = {.has_seed = ph_has_attr(l, "seed"),
                   .digits = type == PHASOR_BFLOAT16  ? 8
                             : type == PHASOR_FLOAT16 ? 11
                                                      : 24};
    double seed = ph_attr_float(l, "seed", 0);
    memcpy(&from.seed, &seed, sizeof seed);
    return ph_host(l, (ph_host_params){"random", draw, .is_random = true},
                   &(ph_emission){PH_PARAMS(from), PH_OUTPUT(working_type(type), shape)})[0];
}

static ph_extents with_two_first(ph_lowering *l, const ph_extents *shape)
{
    ph_extents both = PH_EXTENTS(2);
    for (int axis = 0; axis < shape->rank; axis++)
        ph_append_dim(l, &both, shape->dims[axis]);
    return both;
}

/* Box and Muller's method, which makes two numbers out of two. */
static const ph_view *unit_normal(ph_lowering *l, phasor_type type, ph_extents shape)
{
    ph_extent count = ph_volume(&shape);
    /* An endless signal has no second half. */
    const ph_view *pairs = unit_uniform(l, working_type(type),
                                        ph_is_endless(l) ? with_two_first(l, &shape)
                                                         : PH_EXTENTS(2, ph_div_up(count, 2)));
    const ph_view *radius =
        ph_binary(l, PH_MAP_SUB, ph_scalar(l, pairs->type, 1), ph_pick(l, pairs, 0, 0));
    radius = ph_with_scalar(l, PH_MAP_MUL, ph_unary(l, PH_MAP_LOG, radius), -2);
    radius = ph_unary(l, PH_MAP_SQRT, radius);
    const ph_view *angle = ph_with_scalar(l, PH_MAP_MUL, ph_pick(l, pairs, 0, 1), 2 * PH_PI);
    const ph_view *halves[] = {ph_binary(l, PH_MAP_MUL, radius, ph_unary(l, PH_MAP_COS, angle)),
                               ph_binary(l, PH_MAP_MUL, radius, ph_unary(l, PH_MAP_SIN, angle))};
    if (ph_is_endless(l))
        return halves[0];
    return ph_reshape(l, ph_slice(l, ph_concat(l, halves, 2, 0), 0, 0, count, 1), shape);
}

/* From the input of the "Like" forms, and else from attributes. */
static ph_result wanted_output(ph_lowering *l)
{
    ph_result wanted = {.type = PHASOR_FLOAT32};
    if (ph_has_input(l, 0)) {
        wanted.type = ph_input_type(l, 0);
        wanted.shape = ph_input(l, 0)->shape;
    } else {
        ph_required_attr(l, "shape", PH_ATTRIBUTE_INTS);
        wanted.shape = ph_listed_shape(l, ph_as_extents(l, ph_attr_ints(l, "shape")));
    }
    wanted.type = ph_attr_type(l, "dtype", wanted.type);
    PH_REQUIRE(l, ph_type_in(wanted.type, PH_FLOATS), "the result must be a float, not %s",
               phasor_type_name(wanted.type));
    return wanted;
}

static void output_scaled(ph_lowering *l, const ph_view *y, double scale, double offset,
                          phasor_type type)
{
    if (scale != 1)
        y = ph_with_scalar(l, PH_MAP_MUL, y, scale);
    ph_output_as(l, 0, offset != 0 ? ph_with_scalar(l, PH_MAP_ADD, y, offset) : y, type);
}

static void uniform(ph_lowering *l)
{
    ph_result wanted = wanted_output(l);
    double low = ph_attr_float(l, "low", 0), high = ph_attr_float(l, "high", 1);
    output_scaled(l, unit_uniform(l, wanted.type, wanted.shape), high - low, low, wanted.type);
}

static void normal(ph_lowering *l)
{
    ph_result wanted = wanted_output(l);
    output_scaled(l, unit_normal(l, wanted.type, wanted.shape), ph_attr_float(l, "scale", 1),
                  ph_attr_float(l, "mean", 0), wanted.type);
}

static void bernoulli(ph_lowering *l)
{
    const ph_view *chance = ph_widen(l, ph_input(l, 0));
    const ph_view *drawn = unit_uniform(l, chance->type, chance->shape);
    ph_output_as(l, 0, ph_binary(l, PH_MAP_LESS, drawn, chance),
                 ph_attr_type(l, "dtype", ph_input_type(l, 0)));
}

const ph_operator ph_random_operators[] = {
    {"RandomUniform", 1, 0, 0, 1, PH_FLOATS, PH_RANDOM, .lower = uniform},
    {"RandomUniformLike", 1, 1, 1, 1, PH_ANY_TYPE, PH_RANDOM, .lower = uniform},
    {"RandomNormal", 1, 0, 0, 1, PH_FLOATS, PH_RANDOM, .lower = normal},
    {"RandomNormalLike", 1, 1, 1, 1, PH_ANY_TYPE, PH_RANDOM, .lower = normal},
    {"Bernoulli", 15, 1, 1, 1, PH_FLOATS, PH_RANDOM, .lower = bernoulli},
    {0},
};
