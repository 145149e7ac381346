/* DequantizePacked, whose formats are GGUF's blocks. An element is
 * (scale * run's scale) * level + minimum, where a run is a part of the block. */
#include <math.h>
#include <string.h>

#include "base/half.h"
#include "lower/lower.h"

/* Numbers of `bits` each, from byte `at` of a block. `width` bytes in a row give up their lowest
 * bits, then their next, and so on. */
typedef struct field {
    uint8_t at, bits, width;
} field;

/* A number that may have its high bits elsewhere. One of 8 bits is signed. */
typedef struct code {
    field low, high;
    uint8_t zero;
} code;

typedef enum variety {
    PLAIN,
    OFFSET,        /* the scale is followed by a minimum */
    FLOAT_SCALE,   /* the others are float16 */
    SIGNS,         /* a level is -1 or 1 */
    UNEVEN_LEVELS, /* from a table */
    FLOAT4,        /* levels of E2M1, and an exponent for a scale */
    RUN_MINIMA,    /* each run has a second code, which a second scale turns into what it lacks */
    SIX_BIT_MINIMA /* the same, with all 16 codes in 12 bytes */
} variety;

typedef struct format {
    char name[sizeof "gguf:iq4_nl"];
    uint16_t elements, bytes;
    uint8_t variety, scale_at;
    code level;
    uint8_t run; /* its length; 0 if there are none */
    code run_scale;
} format;

static const format formats[] = {
    {"gguf:q1_0", 128, 18, SIGNS, .level = {.low = {2, 1, 1}}},
    {"gguf:q2_0", 64, 18, .level = {{2, 2, 1}, .zero = 1}},
    {"gguf:q4_0", 32, 18, .level = {{2, 4, 16}, .zero = 8}},
    {"gguf:q4_1", 32, 20, OFFSET, .level = {.low = {4, 4, 16}}},
    {"gguf:q5_0", 32, 22, .level = {{6, 4, 16}, {2, 1, 1}, 16}},
    {"gguf:q5_1", 32, 24, OFFSET, .level = {{8, 4, 16}, {4, 1, 1}, 0}},
    {"gguf:q8_0", 32, 34, .level = {.low = {2, 8, 1}}},
    {"gguf:q8_1", 32, 36, .level = {.low = {4, 8, 1}}},
    {"gguf:q2_k", 256, 84, RUN_MINIMA, 80, {.low = {16, 2, 32}}, 16, {.low = {0, 4, 16}}},
    {"gguf:q3_k",
     256,
     110,
     PLAIN,
     108,
     {{32, 2, 32}, {0, 1, 32}, 4},
     16,
     .run_scale = {{96, 4, 8}, {104, 2, 4}, 32}},
    {"gguf:q4_k", 256, 144, SIX_BIT_MINIMA, .level = {.low = {16, 4, 32}}, 32},
    {"gguf:q5_k", 256, 176, SIX_BIT_MINIMA, .level = {{48, 4, 32}, {16, 1, 32}, 0}, 32},
    {"gguf:q6_k", 256, 210, PLAIN, 208, {{0, 4, 64}, {128, 2, 32}, 32}, 16, {.low = {192, 8, 1}}},
    {"gguf:q8_k", 256, 292, FLOAT_SCALE, .level = {.low = {4, 8, 1}}},
    {"gguf:tq2_0", 256, 66, PLAIN, 64, .level = {{0, 2, 32}, .zero = 1}},
    {"gguf:iq4_nl", 32, 18, UNEVEN_LEVELS, .level = {.low = {2, 4, 16}}},
    {"gguf:iq4_xs",
     256,
     136,
     UNEVEN_LEVELS,
     0,
     {.low = {8, 4, 16}},
     32,
     {{4, 4, 1}, {2, 2, 1}, 32}},
    {"gguf:mxfp4", 32, 17, FLOAT4, .level = {.low = {1, 4, 16}}},
};

static int read_field(field f, const uint8_t *block, int index)
{
    const int per_byte = 8 / f.bits, pass = index / f.width;
    const uint8_t byte = block[f.at + pass / per_byte * f.width + index % f.width];
    return byte >> (pass % per_byte * f.bits) & ((1 << f.bits) - 1);
}

static int read_code(code c, const uint8_t *block, int index)
{
    const int low = read_field(c.low, block, index);
    if (c.low.bits == 8)
        return (low ^ 128) - 128;
    return (c.high.bits ? read_field(c.high, block, index) << c.low.bits | low : low) - c.zero;
}

/* The runs' scales, and then their minima. */
static float run_code(const format *f, const uint8_t *block, int index)
{
    if (f->variety != SIX_BIT_MINIMA)
        return (float)read_code(f->run_scale, block, index);
    const int is_minimum = index / 8, place = index % 4, shared = block[4 + 4 * is_minimum + place];
    if (index % 8 < 4)
        return (float)(shared & 63);
    return (float)(shared >> 6 << 4 | (block[12 + place] >> 4 * is_minimum & 15));
}

static float half_at(const uint8_t *bytes)
{
    return ph_float16_to_float((uint16_t)(bytes[0] | bytes[1] << 8));
}

static float block_scale(const format *f, const uint8_t *block)
{
    if (f->variety == FLOAT4)
        return ldexpf(1, block[0] - 128);
    if (f->variety != FLOAT_SCALE)
        return half_at(block + f->scale_at);
    float scale;
    memcpy(&scale, block, sizeof scale);
    return scale;
}

static int level(const format *f, const uint8_t *block, int index)
{
    static const int16_t uneven[] = {-127, -104, -83, -65, -49, -35, -22, -10,
                                     1,    13,   25,  38,  53,  69,  89,  113};
    static const uint8_t doubled_e2m1[] = {0, 1, 2, 3, 4, 6, 8, 12};
    const int number = read_code(f->level, block, index);
    if (f->variety == FLOAT4)
        return doubled_e2m1[number & 7] * (number & 8 ? -1 : 1);
    return f->variety == UNEVEN_LEVELS ? uneven[number & 15]
           : f->variety == SIGNS       ? 2 * number - 1
                                       : number;
}

static void decode_block(const format *f, const uint8_t *block, float *y)
{
    const int length = f->run ? f->run : f->elements, runs = f->elements / length;
    for (int run = 0; run < runs; run++) {
        const float scale = block_scale(f, block) * (f->run ? run_code(f, block, run) : 1);
        float minimum = -0.0F;
        if (f->variety == OFFSET)
            minimum = half_at(block + 2);
        else if (f->variety >= RUN_MINIMA)
            minimum = -half_at(block + f->scale_at + 2) * run_code(f, block, runs + run);
        for (int i = run * length; i < (run + 1) * length; i++)
            y[i] = scale * (float)level(f, block, i) + minimum;
    }
}

static phasor_status *decode(const ph_host_call *call)
{
    const format *f = &formats[*(const int64_t *)call->arguments];
    const uint8_t *x = call->inputs[0].data;
    float *y = call->outputs[0];
    for (int64_t i = 0, count = call->inputs[0].shape.dims[0] / f->bytes; i < count; i++) {
        PH_TRY(ph_pace(call->stop, i));
        decode_block(f, x + i * f->bytes, y + i * f->elements);
    }
    return NULL;
}

/* Its place among the formats, or -1. */
static int64_t find_format(const char *name)
{
    int64_t index = PH_COUNT(formats);
    while (index-- > 0 && strcmp(name, formats[index].name) != 0)
        continue;
    return index;
}

static void lower_dequantize_packed(ph_lowering *l)
{
    const char *name = ph_required_attr(l, "format", PH_ATTRIBUTE_STRING)->s;
    const int64_t index = find_format(name);
    if (index < 0)
        ph_refuse(l, "the format '%.100s' is not supported", name);
    const format *f = &formats[index];
    const ph_attribute *dims = ph_required_attr(l, "shape", PH_ATTRIBUTE_INTS);
    ph_extents shape = {0};
    for (size_t i = 0; i < dims->count; i++)
        ph_append_dim(l, &shape, ph_number(dims->ints[i]));
    ph_check_shape(l, &shape);
    PH_REQUIRE(l, shape.rank > 0 && dims->ints[shape.rank - 1] % f->elements == 0,
               "the shape is %s, but must end in a multiple of %d for %s",
               ph_extents_text(&shape).text, f->elements, name);
    const ph_view *x = ph_input(l, 0);
    const int64_t bytes = ph_pin(ph_volume(&shape)) / f->elements * f->bytes;
    PH_REQUIRE(l, ph_extents_equal(&x->shape, &PH_EXTENTS(bytes)),
               "the input has shape %s, but %s in %s takes [%" PRId64 "]", PH_SHAPE_OF(x),
               ph_extents_text(&shape).text, name, bytes);
    const ph_view *y = ph_host(
        l, (ph_host_params){"gguf-blocks", .function = decode},
        &(ph_emission){PH_PARAMS(index), PH_INPUTS(x), PH_OUTPUT(PHASOR_FLOAT32, shape)})[0];
    ph_output_as(l, 0, y, ph_attr_type(l, "output_dtype", PHASOR_FLOAT32));
}

const ph_operator ph_gguf_operators[] = {
    {"DequantizePacked", 29, 1, 1, 1, PH_TYPE(UINT8), .lower = lower_dequantize_packed}, {0}};
