#include "base/half.h"
#include "providers/cpu/quantized/packed.h"
#include "simd/convert.h"

/* In bytes. Here and below, the type is a constant. */
PH_INLINE int64_t offset_of(phasor_type type, int64_t i)
{
    return type == PHASOR_INT4 || type == PHASOR_UINT4   ? i >> 1
           : type == PHASOR_INT8 || type == PHASOR_UINT8 ? i
                                                         : 2 * i;
}

PH_INLINE float number_at(phasor_type type, const void *p, int64_t i)
{
    if (type == PHASOR_UINT8)
        return ((const uint8_t *)p)[i];
    if (type == PHASOR_INT8)
        return ((const int8_t *)p)[i];
    if (type == PHASOR_FLOAT16)
        return ph_float16_to_float(((const uint16_t *)p)[i]);
    if (type == PHASOR_BFLOAT16)
        return ph_bfloat16_to_float(((const uint16_t *)p)[i]);
    const int nibble = ((const uint8_t *)p)[i / 2] >> i % 2 * 4 & 15;
    return (float)(type == PHASOR_INT4 ? (nibble ^ 8) - 8 : nibble);
}

#if LANES > 1
/* Each in the top bits of its lane. */
PH_INLINE uvec load_nibbles(const uint8_t *p)
{
    uint32_t words[2] = {0};
    memcpy(words, p, LANES / 2);
    const uvec first = {words[0], words[1]};
#define ITS_WORD(i) ((i) / 8)
    const uvec spread = VSHUFFLE(first, first, ITS_WORD);
#undef ITS_WORD
    return spread << (uvec)(28 - (vlane_index() & 7) * 4);
}
#endif

PH_INLINE vec levels_at(phasor_type type, const uint8_t *p, int64_t i)
{
#if LANES > 1 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    if (type == PHASOR_UINT4)
        return __builtin_convertvector((ivec)(load_nibbles(p + (i >> 1)) >> 28), vec);
    if (type == PHASOR_INT4)
        return __builtin_convertvector((ivec)load_nibbles(p + (i >> 1)) >> 28, vec);
#endif
#ifdef CONVERTS_FLOAT16
    if (type == PHASOR_FLOAT16)
        return vload_float16(p + 2 * i);
#endif
    if (type == PHASOR_BFLOAT16)
        return (vec)((uvec)vload_narrow_ints(p + 2 * i) << 16);
    if (type == PHASOR_UINT8)
        return __builtin_convertvector(vload_uint8(p + i), vec);
    if (type == PHASOR_INT8)
        return __builtin_convertvector((vload_uint8(p + i) ^ 0x80) - 0x80, vec);
    vec levels = {0};
    for (int lane = 0; lane < LANES; lane++)
        levels[lane] = number_at(type, p, i + lane);
    return levels;
}

PH_INLINE float scale_at(const ph_packed_weights *w, const float *scales, int64_t block,
                         int64_t column)
{
    return scales ? scales[block * w->scale.row + column * w->scale.column] : 1;
}

PH_INLINE float zero_at(const ph_packed_weights *w, const void *zeros, int64_t block,
                        int64_t column)
{
    const int64_t i = block * w->zero.row + column * w->zero.column;
    if (!zeros || w->zero_type == PHASOR_FLOAT32)
        return zeros ? ((const float *)zeros)[i] : 0;
    return w->zero_type == PHASOR_UINT8 ? number_at(PHASOR_UINT8, zeros, i)
                                        : number_at(PHASOR_INT8, zeros, i);
}

/* What becomes of the weights. `use` is a constant. */
typedef struct sink {
    enum { STORES, DOTS, ACCUMULATES } use;
    float *to;      /* but for DOTS */
    const float *a; /* but for STORES; ACCUMULATES takes one element */
    vec sums[2];
} sink;

PH_INLINE void take_vector(sink *s, int64_t i, vec weights, int half)
{
    if (s->use == DOTS)
        s->sums[half] = vfma(weights, vload(s->a + i), s->sums[half]);
    else if (s->use == STORES)
        vstore(s->to + i, weights);
    else
        vstore(s->to + i, vfma(weights, vsplat(*s->a), vload(s->to + i)));
}

PH_INLINE void take_number(sink *s, int64_t i, float weight)
{
    if (s->use == DOTS)
        s->sums[0] += (vec){weight * s->a[i]};
    else
        s->to[i] = s->use == STORES ? weight : s->to[i] + weight * *s->a;
}

/* Levels `first` up to `end` of a line. `step` is 1, or 0 for one scale and zero point. */
PH_INLINE void expand_run(phasor_type type, const uint8_t *line, int64_t first, int64_t end,
                          const float *scale, const float *zero, int step, sink *s)
{
    enum { AHEAD = 2048 };
    const vec one_scale = vsplat(*scale), one_zero = vsplat(*zero);
#define WEIGHTS(i)                                                                                 \
    ((levels_at(type, line, i) - (step ? vload(zero + (i)) : one_zero)) *                          \
     (step ? vload(scale + (i)) : one_scale))
    int64_t i = first;
    for (; end - i >= 2 * LANES; i += 2 * LANES) {
        __builtin_prefetch(line + offset_of(type, i) + AHEAD);
        take_vector(s, i, WEIGHTS(i), 0);
        take_vector(s, i + LANES, WEIGHTS(i + LANES), 1);
    }
    if (end - i >= LANES) {
        take_vector(s, i, WEIGHTS(i), 0);
        i += LANES;
    }
#undef WEIGHTS
    for (; i < end; i++)
        take_number(s, i, (number_at(type, line, i) - zero[i * step]) * scale[i * step]);
}

PH_INLINE void expand_along_k(phasor_type type, const ph_packed_weights w, void *const *operands,
                              ph_span columns, const float *a, float *to)
{
    const uint8_t *levels = operands[PH_B];
    const void *scales = operands[PH_PACKED_SCALE], *zeros = operands[PH_PACKED_ZERO];
    for (int64_t n = columns.first; n < columns.end; n++) {
        sink s = {a ? DOTS : STORES, to, a, {{0}}};
        for (int64_t block = 0, k = 0; k < w.depth; block++, k += w.block_size) {
            const float scale = scale_at(&w, scales, block, n), zero = zero_at(&w, zeros, block, n);
            expand_run(type, levels + n * w.line_bytes, k, ph_min(k + w.block_size, w.depth),
                       &scale, &zero, 0, &s);
        }
        if (a)
            *to = vsum(s.sums[0] + s.sums[1]);
        to += a ? 1 : w.expanded_pitch;
    }
}

PH_INLINE bool is_half(phasor_type type)
{
    return type == PHASOR_FLOAT16 || type == PHASOR_BFLOAT16;
}

/* Adds SOME_ROWS lines, each times its element of `a`, with one load and store of the sums. Halves
 * must have no scale or zero point. */
enum { SOME_ROWS = 4 };

PH_INLINE void add_rows(phasor_type type, const uint8_t *line, int64_t line_bytes, int64_t count,
                        const float *scale, const float *zero, const float *a, float *sums)
{
    for (int r = 2 * SOME_ROWS; r < 3 * SOME_ROWS; r++)
        for (int64_t i = 0; i < offset_of(type, count); i += PH_ALIGNMENT)
            __builtin_prefetch(line + r * line_bytes + i);
    vec factors[SOME_ROWS];
    PH_UNROLL
    for (int r = 0; r < SOME_ROWS; r++)
        factors[r] = vsplat(a[r]);
    for (int64_t i = 0; i < count; i += LANES) {
        vec sum = vload(sums + i);
        PH_UNROLL
        for (int r = 0; r < SOME_ROWS; r++) {
            const vec levels = levels_at(type, line + r * line_bytes, i);
            sum = vfma(is_half(type) ? levels : (levels - vload(zero + i)) * vload(scale + i),
                       factors[r], sum);
        }
        vstore(sums + i, sum);
    }
}

PH_INLINE void expand_along_n(phasor_type type, const ph_packed_weights w, void *const *operands,
                              ph_span columns, const float *a, float *to)
{
    const uint8_t *levels = (const uint8_t *)operands[PH_B] + offset_of(type, columns.first);
    const int64_t count = columns.end - columns.first;
    float scale[PH_MOST_PACKED_COLUMNS], zero[PH_MOST_PACKED_COLUMNS];
    const bool takes_several =
        a && count % LANES == 0 &&
        (!is_half(type) || (!operands[PH_PACKED_SCALE] && !operands[PH_PACKED_ZERO]));
    if (a)
        memset(to, 0, (size_t)count * sizeof *to);
    for (int64_t block = 0, k = 0; k < w.depth; block++) {
        for (int64_t i = 0; i < ph_max(count, 1); i++) {
            scale[i] = scale_at(&w, operands[PH_PACKED_SCALE], block, columns.first + i);
            zero[i] = zero_at(&w, operands[PH_PACKED_ZERO], block, columns.first + i);
        }
        const int64_t end = ph_min(k + w.block_size, w.depth);
        for (; takes_several && end - k >= SOME_ROWS; k += SOME_ROWS)
            add_rows(type, levels + k * w.line_bytes, w.line_bytes, count, scale, zero, a + k, to);
        for (; k < end; k++) {
            const float factor = a ? a[k] : 0;
            sink s = {a ? ACCUMULATES : STORES, a ? to : to + k * w.expanded_pitch, &factor, {{0}}};
            expand_run(type, levels + k * w.line_bytes, 0, count, scale, zero, 1, &s);
        }
    }
}

PH_INLINE void expand_as(phasor_type type, const ph_packed_weights *w, void *const *operands,
                         ph_span columns, const float *a, float *to)
{
    if (w->runs_along_n && a)
        expand_along_n(type, *w, operands, columns, a, to);
    else if (w->runs_along_n)
        expand_along_n(type, *w, operands, columns, NULL, to);
    else if (a)
        expand_along_k(type, *w, operands, columns, a, to);
    else
        expand_along_k(type, *w, operands, columns, NULL, to);
}

static void expand(const ph_packed_weights *w, void *const *operands, ph_span columns,
                   const float *a, float *to)
{
    if (w->type == PHASOR_FLOAT16)
        expand_as(PHASOR_FLOAT16, w, operands, columns, a, to);
    else if (w->type == PHASOR_BFLOAT16)
        expand_as(PHASOR_BFLOAT16, w, operands, columns, a, to);
    else if (w->type == PHASOR_UINT4)
        expand_as(PHASOR_UINT4, w, operands, columns, a, to);
    else if (w->type == PHASOR_INT4)
        expand_as(PHASOR_INT4, w, operands, columns, a, to);
    else if (w->type == PHASOR_UINT8)
        expand_as(PHASOR_UINT8, w, operands, columns, a, to);
    else
        expand_as(PHASOR_INT8, w, operands, columns, a, to);
}

const ph_packed_loops PH_VARIANT(ph_packed_variant) = {expand};
