#include "providers/cpu/quantized/byte_finish.h"

#include "simd/quantize.h"

/* A run of a row: either a whole panel of an operand whose elements are adjacent or the same, or
 * `count` lanes at any stride. */
typedef struct run {
    int vectors; /* a constant, so that the values live in registers */
    int64_t count;
} run;

#define EACH_VECTOR(v)                                                                             \
    PH_UNROLL                                                                                      \
    for (ptrdiff_t v = 0; (v) < along.vectors; (v)++)

/* An operand, from the first of the sums on. */
typedef struct place {
    char *at;
    int64_t row_bytes, stride;
} place;

PH_INLINE place place_of(const ph_byte_block *block, ph_role role, int64_t size, int64_t row,
                         int64_t column)
{
    const ph_strides strides = block->plan->product.strides[role];
    char *at = block->at[role];
    return (place){at ? at + (row * strides.row + column * strides.column) * size : NULL,
                   strides.row * size, strides.column};
}

PH_INLINE void load(run along, place from, int64_t row, vec *values)
{
    const real *p = (const real *)(from.at + row * from.row_bytes);
    if (from.stride == 0) {
        uint32_t word;
        memcpy(&word, p, sizeof word);
        EACH_VECTOR (v)
            values[v] = (vec)vsplat_word(word);
    } else if (along.vectors == VECTORS || (from.stride == 1 && along.count == LANES)) {
        EACH_VECTOR (v)
            values[v] = vload(p + v * LANES);
    } else if (from.stride == 1) {
        values[0] = vload_first(p, (size_t)along.count);
    } else {
        uint32_t words[LANES] = {0};
        for (int64_t i = 0; i < along.count; i++)
            memcpy(&words[i], p + i * from.stride, sizeof words[i]);
        values[0] = (vec)vload_words(words);
    }
}

PH_INLINE void store(run along, place to, int64_t row, bool as_bytes, const vec *values)
{
    char *p = to.at + row * to.row_bytes;
    if (along.vectors == VECTORS || (to.stride == 1 && along.count == LANES)) {
        EACH_VECTOR (v) {
            if (as_bytes)
                vstore_uint8(p + v * LANES, (ivec)values[v]);
            else
                vstore((real *)p + v * LANES, values[v]);
        }
        return;
    }
    if (to.stride == 1) {
        if (as_bytes)
            vstore_first_uint8(p, (ivec)values[0], (size_t)along.count);
        else
            vstore_first((real *)p, values[0], (size_t)along.count);
        return;
    }
    uint32_t words[LANES];
    vstore_words(words, (uvec)values[0]);
    for (int64_t i = 0; i < along.count; i++) {
        if (as_bytes)
            ((uint8_t *)p)[i * to.stride] = (uint8_t)words[i];
        else
            memcpy((real *)p + i * to.stride, &words[i], sizeof words[i]);
    }
}

/* There are more rows than the processor can follow by itself. */
PH_INLINE void fetch_next(run along, place from, int64_t row)
{
    if (along.vectors < VECTORS || !from.at)
        return;
    PH_UNROLL
    for (size_t i = 0; i < WIDTH * sizeof(real); i += PH_ALIGNMENT)
        __builtin_prefetch(from.at + row * from.row_bytes + WIDTH * sizeof(real) + i, 0, 2);
}

PH_INLINE void add_floats(run along, place from, int64_t row, vec *values)
{
    vec terms[VECTORS];
    load(along, from, row, terms);
    EACH_VECTOR (v)
        values[v] += terms[v];
}

/* Adds a line's zero point times the terms of the lines that cross it. */
PH_INLINE void add_zero_points(run along, const uint32_t *a_head, const uint32_t *b_head,
                               const uvec *column_parts, bool a_varies, bool b_varies, uvec *sums)
{
    if (a_varies) {
        EACH_VECTOR (v)
            sums[v] -= vload_words(b_head + (ptrdiff_t)PH_LINE_TERM * WIDTH + v * LANES) *
                       a_head[PH_LINE_ZERO];
    } else {
        EACH_VECTOR (v)
            sums[v] -= column_parts[v];
    }
    if (b_varies) {
        EACH_VECTOR (v)
            sums[v] += vload_words(b_head + (ptrdiff_t)PH_LINE_ZERO * WIDTH + v * LANES) *
                       a_head[PH_LINE_TERM];
    } else {
        EACH_VECTOR (v)
            sums[v] += b_head[(ptrdiff_t)PH_LINE_ZERO * WIDTH] * a_head[PH_LINE_TERM];
    }
}

PH_INLINE void finish(run along, const ph_byte_block *block, const ph_byte_sums part,
                      int64_t column)
{
    const ph_byte_plan *plan = block->plan;
    const phasor_type type = plan->types[PH_Y];
    const bool gives_bytes = ph_type_in(type, PH_BYTES),
               adds_integers = plan->types[PH_ADDEND] == PHASOR_INT32;
    const bool a_varies = plan->product.strides[PH_A_ZERO].row,
               b_varies = plan->product.strides[PH_B_ZERO].column;
    const int64_t first = part.column + column, a_pitch = plan->a_pitch;
    const place addend = place_of(block, PH_ADDEND, sizeof(real), part.row, first),
                scale = place_of(block, PH_SCALE, sizeof(real), part.row, first),
                residual = place_of(block, PH_RESIDUAL, sizeof(real), part.row, first),
                y = place_of(block, PH_Y, gives_bytes ? 1 : sizeof(real), part.row, first);
    if (!y.at)
        __builtin_unreachable();
    const uint32_t *a_head = block->a_words + part.row * a_pitch, *b_head = part.b_head + column;
    const ph_activation_kind activation = (ph_activation_kind)plan->activation.kind;
    const vec low = vsplat((real)plan->activation.low), high = vsplat((real)plan->activation.high);
    const real slope = (real)plan->activation.slope, fitted = block->fitted_scale;
    const bool has_unit_scale = plan->y_scale == 1;
    const quantizer q =
        quantizer_of(vsplat(plan->y_scale), vsplat(plan->y_zero), type == PHASOR_INT8);
    uvec column_parts[VECTORS], sums[VECTORS];
    vec values[VECTORS], others[VECTORS];
    EACH_VECTOR (v)
        column_parts[v] = vload_words(b_head + (ptrdiff_t)PH_LINE_TERM * WIDTH + v * LANES) *
                          a_head[PH_LINE_ZERO];

    for (int64_t row = 0; row < part.rows; row++, a_head += a_pitch) {
        if (!gives_bytes) {
            fetch_next(along, y, row);
            fetch_next(along, residual, row);
        }
        EACH_VECTOR (v)
            sums[v] = vload_words(part.sums + row * WIDTH + column + v * LANES);
        if (part.lack_zero_points)
            add_zero_points(along, a_head, b_head, column_parts, a_varies, b_varies, sums);
        if (adds_integers) {
            load(along, addend, row, others);
            EACH_VECTOR (v)
                sums[v] += (uvec)others[v];
        }
        if (type == PHASOR_INT32) {
            EACH_VECTOR (v)
                values[v] = (vec)sums[v];
            store(along, y, row, false, values);
            continue;
        }
        EACH_VECTOR (v)
            values[v] = __builtin_convertvector((ivec)sums[v], vec);
        if (scale.at && scale.stride) {
            load(along, scale, row, others);
            EACH_VECTOR (v)
                values[v] *= others[v] * fitted;
        } else {
            const real factor =
                scale.at ? *(const real *)(scale.at + row * scale.row_bytes) * fitted : fitted;
            EACH_VECTOR (v)
                values[v] *= factor;
        }
        if (addend.at && !adds_integers)
            add_floats(along, addend, row, values);
        if (residual.at)
            add_floats(along, residual, row, values);
        if (activation == PH_ACTIVATION_CLAMP) {
            EACH_VECTOR (v)
                values[v] = vmin(high, vmax(low, values[v]));
        } else if (activation == PH_ACTIVATION_LEAKY) {
            EACH_VECTOR (v)
                values[v] = vselect((ivec)(values[v] < 0), values[v] * slope, values[v]);
        }
        if (!gives_bytes) {
            store(along, y, row, false, values);
        } else if (along.vectors == VECTORS) {
            vstore_levels(y.at + row * y.row_bytes, &q, values, has_unit_scale);
        } else {
            values[0] = (vec)vquantize(&q, values[0]);
            store(along, y, row, true, values);
        }
    }
}

void PH_VARIANT(ph_finish_byte_sums)(const ph_byte_block *block, const ph_byte_sums *part)
{
    const ph_strides *strides = block->plan->product.strides;
    const int64_t any_stride =
        strides[PH_ADDEND].column | strides[PH_SCALE].column | strides[PH_RESIDUAL].column;
    if (part->width == WIDTH && strides[PH_Y].column == 1 && (any_stride | 1) == 1) {
        finish((run){VECTORS, WIDTH}, block, *part, 0);
        return;
    }
    for (int64_t column = 0; column < part->width; column += LANES)
        finish((run){1, ph_min(part->width - column, LANES)}, block, *part, column);
}
