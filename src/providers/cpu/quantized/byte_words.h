/* Packs the factors of a product of bytes, `steps` of k to a word. Only byte_tiles.c includes this.
 */
#ifndef PH_PROVIDERS_CPU_QUANTIZED_BYTE_WORDS_H
#define PH_PROVIDERS_CPU_QUANTIZED_BYTE_WORDS_H

#include "providers/cpu/quantized/byte_finish.h"

enum { PAIRS = 2, QUADS = 4, TOP_BIT = 0x80 };

PH_INLINE uvec add_products(int steps, uvec sums, uvec a, uvec b)
{
#ifdef QUAD_DOTS
    if (steps == QUADS)
        return vadd_quad_dots(sums, a, b);
#endif
    (void)steps;
    return sums + vdot_pairs(a, b);
}

/* How a factor's bytes become those that the instruction takes. */
typedef struct coding {
    uint8_t flip;
    bool is_signed;
} coding;

PH_INLINE coding coding_of(int steps, const ph_byte_plan *plan, ph_role role)
{
    const bool is_signed = steps == QUADS && (role == PH_B || QUADS_OF_A_ARE_SIGNED);
    return (coding){(plan->types[role] == PHASOR_INT8) == is_signed ? 0 : TOP_BIT, is_signed};
}

/* For pairs, in each half of the word. */
PH_INLINE uint32_t coded_zero(int steps, coding code, const char *zeros, int64_t offset)
{
    const uint8_t byte = (zeros ? (uint8_t)zeros[offset] : 0) ^ code.flip;
    return steps == PAIRS   ? byte * 0x10001U
           : code.is_signed ? (uint32_t)((byte ^ TOP_BIT) - TOP_BIT)
                            : byte;
}

/* ---- Lines along k: the rows of a, and the columns of b where its rows are not contiguous ---- */

/* A vector of words, from `left` elements or the first of them. The others are zero. */
PH_INLINE uvec line_words(int steps, const uint8_t *p, int64_t stride, int64_t left, coding code,
                          uint32_t zero)
{
    uint8_t gathered[sizeof(uvec)];
    if (__builtin_expect(stride != 1 || left < steps * LANES, 0)) {
        memset(gathered, (steps == QUADS ? 0 : (uint8_t)zero) ^ code.flip, sizeof gathered);
        left = ph_min(left, (int64_t)steps * LANES);
        if (stride == 1)
            memcpy(gathered, p, (size_t)left);
        for (int64_t i = 0; stride != 1 && i < left; i++)
            gathered[i] = p[i * stride];
        p = gathered;
    }
    return steps == QUADS ? vload_words(p) ^ code.flip * 0x01010101U
                          : (uvec)((vload_byte_pairs(p) ^ code.flip) - (pair_vec)vsplat_word(zero));
}

/* A row's term is what b's zero point must be multiplied by. */
PH_INLINE void pack_a(int steps, const ph_byte_block *block)
{
    const ph_byte_plan *plan = block->plan;
    const ph_strides strides = plan->product.strides[PH_A];
    const int64_t depth = plan->product.k;
    const coding code = coding_of(steps, plan, PH_A);
    for (int64_t row = 0; row < block->rows; row++) {
        const uint8_t *a = (const uint8_t *)block->at[PH_A] + row * strides.row;
        uint32_t *head = block->a_words + row * plan->a_pitch, *words = head + PH_LINE_HEAD;
        const uint32_t zero = coded_zero(steps, code, block->at[PH_A_ZERO],
                                         row * plan->product.strides[PH_A_ZERO].row);
        uvec sums = {0};
        for (int64_t k = 0; k < depth; k += (int64_t)steps * LANES, words += LANES) {
            const uvec next =
                line_words(steps, a + k * strides.column, strides.column, depth - k, code, zero);
            vstore_words(words, next);
            if (steps == QUADS)
                sums = add_products(steps, sums, next, vsplat_word(0x01010101U));
        }
        *words = 0; /* for a loop that takes two at a time */
        head[PH_LINE_ZERO] = zero;
        head[PH_LINE_TERM] = zero * (uint32_t)depth - vsum_words(sums);
    }
}

/* ---- Panels of b. A column's term is its sum. ---- */

PH_INLINE void pack_b_by_columns(int steps, const ph_byte_block *block, int64_t first,
                                 int64_t width)
{
    const ph_byte_rows b = block->b;
    const int64_t depth = block->plan->product.k;
    const coding code = coding_of(steps, block->plan, PH_B);
    for (int64_t column = 0; column < width; column += LANES) {
        uint32_t *head = block->panel + column, *words = head + (ptrdiff_t)PH_LINE_HEAD * WIDTH;
        uvec sums = {0};
        for (int64_t k = 0; k < depth; k += (int64_t)steps * LANES) {
            vec square[LANES];
            for (int i = 0; i < LANES; i++) {
                const int64_t line = first + ph_min(column + i, width - 1);
                square[i] = (vec)line_words(
                    steps, b.first + line * b.column_stride + k * b.channel_pitch, b.channel_pitch,
                    depth - k, code, head[PH_LINE_ZERO * WIDTH + i]);
            }
            vtranspose(square);
            PH_UNROLL
            for (int i = 0; i < LANES; i++, words += WIDTH) {
                vstore_words(words, (uvec)square[i]);
                if (steps == QUADS)
                    sums = add_products(steps, sums, vsplat_word(0x01010101U), (uvec)square[i]);
            }
        }
        vstore_words(head + (ptrdiff_t)PH_LINE_TERM * WIDTH, sums);
    }
}

typedef struct row_cursor {
    ph_byte_rows rows;
    int64_t tap, left;
} row_cursor;

/* NULL beyond the last. */
PH_INLINE const uint8_t *next_row(row_cursor *c)
{
    if (__builtin_expect(c->left-- <= 0, 0))
        return NULL;
    const uint8_t *row = c->rows.first + c->rows.taps[c->tap];
    if (++c->tap == c->rows.tap_count) {
        c->tap = 0;
        c->rows.first += c->rows.channel_pitch;
    }
    return row;
}

/* The place may lie outside b, and the row be NULL. */
PH_INLINE void fetch(const uint8_t *row, uintptr_t ahead)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    __builtin_prefetch((const void *)((uintptr_t)row + ahead), 0, 2);
}

/* WIDTH bytes that may be read. For no row, they are such as add nothing to a sum. No `end` says
 * that neither needs thought. */
PH_INLINE const uint8_t *readable(const uint8_t *row, int64_t column, const uint8_t *end,
                                  coding code, uint8_t spare[WIDTH])
{
    if (__builtin_expect(!end || (row && end - row - column >= WIDTH), 1))
        return row + column;
    memset(spare, code.flip, WIDTH);
    return row ? memcpy(spare, row + column, (size_t)(end - row - column)) : spare;
}

/* A word for each column of a panel, from `steps` rows. The zero points are in the words' order. */
PH_INLINE void interleave_rows(int steps, const uint8_t *const *rows, int64_t column,
                               const uint8_t *end, coding code, const uint32_t *zeros,
                               bool in_order, uvec words[VECTORS])
{
    uint8_t spares[PAIRS][WIDTH];
#ifdef QUAD_DOTS
    uvec bytes[QUADS] = {0};
    PH_UNROLL
    for (int i = 0; i < steps; i++)
        bytes[i * QUADS / steps] =
            vload_words(readable(rows[i], column, end, code, spares[0])) ^ code.flip * 0x01010101U;
    vinterleave_bytes(bytes, in_order, words);
#else
    (void)in_order;
    const uint8_t *even = readable(rows[0], column, end, code, spares[0]),
                  *odd = readable(rows[1], column, end, code, spares[1]);
    PH_UNROLL
    for (ptrdiff_t v = 0; v < VECTORS; v++)
        words[v] = (uvec)(vinterleave_widened(even + v * LANES, odd + v * LANES) ^ code.flip);
#endif
    PH_UNROLL
    for (ptrdiff_t v = 0; v < VECTORS; v++)
        if (steps == PAIRS)
            words[v] = (uvec)((pair_vec)words[v] - (pair_vec)vload_words(zeros + v * LANES));
}

PH_INLINE void pack_b_by_rows(int steps, const ph_byte_block *block, int64_t first)
{
    const coding code = coding_of(steps, block->plan, PH_B);
    row_cursor cursor = {block->b, 0, block->plan->product.k};
    uint32_t *const head = block->panel;
    uvec sums[VECTORS] = {0}, packed[VECTORS];
    for (uint32_t *words = head + (ptrdiff_t)PH_LINE_HEAD * WIDTH; cursor.left > 0;
         words += WIDTH) {
        const uint8_t *rows[QUADS];
        PH_UNROLL
        for (int i = 0; i < steps; i++) {
            rows[i] = next_row(&cursor);
            fetch(rows[i], (uintptr_t)first + (uintptr_t)2 * WIDTH);
        }
        interleave_rows(steps, rows, first, cursor.rows.end, code,
                        head + (ptrdiff_t)PH_LINE_ZERO * WIDTH, true, packed);
        PH_UNROLL
        for (ptrdiff_t v = 0; v < VECTORS; v++) {
            vstore_words(words + v * LANES, packed[v]);
            if (steps == QUADS)
                sums[v] = add_products(steps, sums[v], vsplat_word(0x01010101U), packed[v]);
        }
    }
    PH_UNROLL
    for (ptrdiff_t v = 0; v < VECTORS; v++)
        vstore_words(head + (ptrdiff_t)PH_LINE_TERM * WIDTH + v * LANES, sums[v]);
}

PH_INLINE void pack_b_zeros(int steps, const ph_byte_block *block, int64_t first, int64_t width,
                            uint32_t *zeros)
{
    const coding code = coding_of(steps, block->plan, PH_B);
    const int64_t stride = block->plan->product.strides[PH_B_ZERO].column;
    for (ptrdiff_t v = 0; v < VECTORS; v++)
        vstore_words(zeros + v * LANES,
                     vsplat_word(coded_zero(steps, code, block->at[PH_B_ZERO], 0)));
    for (int64_t column = 0; stride && column < width; column++)
        zeros[column] = coded_zero(steps, code, block->at[PH_B_ZERO], (first + column) * stride);
}

PH_INLINE void pack_b(int steps, const ph_byte_block *block, int64_t first, int64_t width)
{
    pack_b_zeros(steps, block, first, width, block->panel + (ptrdiff_t)PH_LINE_ZERO * WIDTH);
    if (block->b.column_stride == 1)
        pack_b_by_rows(steps, block, first);
    else
        pack_b_by_columns(steps, block, first, width);
}

#endif
