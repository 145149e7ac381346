/* Packs the factors of a product of bytes, `steps` of k to a word. Only byte_tiles.c includes this.
 */
#ifndef PH_PROVIDERS_CPU_GEMM_BYTE_PACK_H
#define PH_PROVIDERS_CPU_GEMM_BYTE_PACK_H

#include "providers/cpu/gemm/bytes.h"
#include "simd/integer.h"

enum { VECTORS = VECTOR_REGISTERS / 8, WIDTH = VECTORS * LANES };

PH_INLINE uvec load_words(const uint32_t *p)
{
    uvec v;
    memcpy(&v, p, sizeof v);
    return v;
}

PH_INLINE void store_words(uint32_t *p, uvec v)
{
    memcpy(p, &v, sizeof v);
}

PH_INLINE uvec add_products(int steps, uvec sums, uvec a, uvec b)
{
#ifdef PH_TRUE_AVX512
    if (steps == 4)
        return vadd_quad_dots(sums, a, b);
#endif
    (void)steps;
    return sums + vdot_pairs(a, b);
}

PH_INLINE uvec ones(int steps)
{
    return (uvec){0} + (steps == 4 ? 0x01010101U : 0x00010001U);
}

/* A flipped byte as a number. */
PH_INLINE int value_of(ph_role role, uint8_t byte, uint8_t flip)
{
    return role == PH_A ? byte ^ flip : (byte ^ flip ^ 0x80) - 0x80;
}

/* Of a line with `left` elements to go; past its end there are zeros. */
PH_INLINE uint32_t word_at(int steps, ph_role role, const uint8_t *p, int64_t stride, int64_t left,
                           uint8_t flip)
{
    union {
        uint32_t word;
        uint8_t quad[4];
        int16_t pair[2];
    } packed = {0};
    if (steps == 4 && stride == 1 && left >= 4) {
        memcpy(&packed, p, sizeof packed);
        return packed.word ^ flip * 0x01010101U;
    }
    for (int i = 0; i < steps && i < left; i++) {
        if (steps == 4)
            packed.quad[i] = p[i * stride] ^ flip;
        else
            packed.pair[i] = (int16_t)value_of(role, p[i * stride], flip);
    }
    return packed.word;
}

/* Packs as many columns of b's contiguous rows as vectors can take, and returns how many. */
PH_INLINE int64_t interleave_rows(int steps, const ph_byte_plan *plan, uint32_t *words,
                                  const uint8_t *b, int64_t width)
{
    int64_t depth = plan->product.k, pitch = plan->product.strides[PH_B].row;
    uint8_t flip = plan->flips[PH_B];
#ifdef PH_TRUE_AVX512
    if (steps == 4) {
        for (int64_t k = 0; k < depth; k += 4, words += WIDTH) {
            uvec rows[4], quads[4];
            PH_UNROLL
            for (int i = 0; i < 4; i++)
                rows[i] = k + i < depth ? vload_flipped_bytes(b + (k + i) * pitch, width, flip)
                                        : (uvec){0};
            vinterleave_bytes(rows, quads);
            memcpy(words, quads, sizeof quads);
        }
        return WIDTH;
    }
#endif
    (void)steps;
    width &= -LANES;
    for (int64_t k = 0; k < depth; k += 2, words += WIDTH)
        for (int64_t column = 0; column < width; column += LANES) {
            uvec halves[2] = {0};
            PH_UNROLL
            for (int i = 0; i < 2; i++)
                if (k + i < depth)
                    halves[i] = (vload_bytes(b + (k + i) * pitch + column) ^ (flip ^ 0x80U)) - 0x80;
            const int low = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
            store_words(words + column, (halves[low] & 0xffff) | halves[!low] << 16);
        }
    return width;
}

/* A column's term is what a's zero point must be multiplied by. */
PH_INLINE void pack_panel(int steps, const ph_byte_plan *plan, uint32_t *panel, const uint8_t *b,
                          const uint8_t *zeros, int64_t first)
{
    const ph_product *product = &plan->product;
    const ph_strides strides = product->strides[PH_B];
    const int64_t width = ph_min(product->n - first, WIDTH), depth = product->k;
    const int64_t count = plan->words, zero_stride = product->strides[PH_B_ZERO].column;
    const uint8_t flip = plan->flips[PH_B];
    uint32_t *words = panel + (ptrdiff_t)PH_LINE_HEAD * WIDTH;
    b += first * strides.column;
    int64_t column = strides.column == 1 ? interleave_rows(steps, plan, words, b, width) : 0;
    for (; column < ph_round_up(width, LANES); column++)
        for (int64_t w = 0, k = 0; w < count; w++, k += steps)
            words[w * WIDTH + column] =
                column < width ? word_at(steps, PH_B, b + column * strides.column + k * strides.row,
                                         strides.row, depth - k, flip)
                               : 0;
    for (column = 0; column < WIDTH; column++) {
        uint8_t zero = zeros && column < width ? zeros[(first + column) * zero_stride] : 0;
        panel[PH_LINE_ZERO * WIDTH + column] = (uint32_t)value_of(PH_B, zero, flip);
    }
    for (column = 0; column < width; column += LANES) {
        uvec sums[4] = {0};
        int64_t w = 0;
        for (; count - w >= 4; w += 4) {
            PH_UNROLL
            for (int i = 0; i < 4; i++)
                sums[i] = add_products(steps, sums[i], ones(steps),
                                       load_words(words + (w + i) * WIDTH + column));
        }
        for (; w < count; w++)
            sums[0] =
                add_products(steps, sums[0], ones(steps), load_words(words + w * WIDTH + column));
        store_words(panel + PH_LINE_TERM * WIDTH + column,
                    load_words(panel + PH_LINE_ZERO * WIDTH + column) * (uint32_t)depth -
                        (sums[0] + sums[1] + sums[2] + sums[3]));
    }
}

/* A vector's worth of a row of a, which has `left` elements to go. */
PH_INLINE uvec row_words(int steps, const uint8_t *a, int64_t stride, int64_t left, uint8_t flip)
{
#ifdef PH_TRUE_AVX512
    if (steps == 4 && stride == 1)
        return vload_flipped_bytes(a, ph_min(left, sizeof(uvec)), flip);
#endif
    if (steps == 2 && stride == 1 && left >= 2 * LANES)
        return (uvec)(vload_byte_pairs(a) ^ flip);
    uint32_t words[LANES] = {0};
    for (int64_t w = 0, k = 0; w < LANES && k < left; w++, k += steps)
        words[w] = word_at(steps, PH_A, a + k * stride, stride, left - k, flip);
    return load_words(words);
}

/* `words` follow the head. A row's term is what b's zero point must be multiplied by. */
PH_INLINE void pack_row(int steps, const ph_byte_plan *plan, uint32_t *words, const uint8_t *a,
                        uint8_t zero)
{
    const int64_t depth = plan->product.k;
    const int64_t stride = depth == 1 ? 1 : plan->product.strides[PH_A].column;
    const uint8_t flip = plan->flips[PH_A];
    uvec sums = {0};
    for (int64_t w = 0, k = 0; k < depth; w += LANES, k += (int64_t)steps * LANES) {
        uvec next = row_words(steps, a + k * stride, stride, depth - k, flip);
        store_words(words + w, next);
        sums = add_products(steps, sums, next, ones(steps));
    }
    words[PH_LINE_ZERO - PH_LINE_HEAD] = (uint32_t)value_of(PH_A, zero, flip);
    words[PH_LINE_TERM - PH_LINE_HEAD] = 0 - vsum_words(sums);
}

#endif
