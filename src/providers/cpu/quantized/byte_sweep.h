/* A few rows of a use each weight once, so b is best read in the order in which it lies, with the
 * sums in memory. Only byte_tiles.c includes this. */
#ifndef PH_PROVIDERS_CPU_QUANTIZED_BYTE_SWEEP_H
#define PH_PROVIDERS_CPU_QUANTIZED_BYTE_SWEEP_H

#include "providers/cpu/quantized/byte_words.h"

enum { FEW_ROWS = 4, SWEPT_WORDS = VECTOR_REGISTERS / 8, SWEEP_ROOM = 6 * 1024 };

typedef struct sweeping {
    uint32_t *panels; /* [count, PH_LINE_HEAD + rows, WIDTH] */
    int64_t first, count, rows, a_pitch;
    uintptr_t ahead; /* from a row of b to one that will soon be wanted */
    coding code;
} sweeping;

PH_INLINE void add_to_row(int steps, uint32_t *sums, const uint32_t *a,
                          uvec words[SWEPT_WORDS][VECTORS])
{
    uvec totals[VECTORS];
    PH_UNROLL
    for (ptrdiff_t v = 0; v < VECTORS; v++) {
        totals[v] = vload_words(sums + v * LANES);
        PH_UNROLL
        for (int w = 0; w < SWEPT_WORDS; w++)
            totals[v] =
                add_products(steps, totals[v], vsplat_word(a ? a[w] : 0x01010101U), words[w][v]);
    }
    PH_UNROLL
    for (ptrdiff_t v = 0; v < VECTORS; v++)
        vstore_words(sums + v * LANES, totals[v]);
}

/* Adds some words of depth to every panel. */
PH_INLINE void sweep_rows(int steps, const sweeping s, const uint8_t *const *rows,
                          const uint8_t *end, const uint32_t *a)
{
    uint32_t *panel = s.panels;
    for (int64_t column = s.first; column < s.first + s.count * WIDTH; column += WIDTH) {
        uvec words[SWEPT_WORDS][VECTORS];
        PH_UNROLL
        for (int i = 0; i < SWEPT_WORDS * steps; i++)
            fetch(rows[i], s.ahead + (uintptr_t)column);
        PH_UNROLL
        for (ptrdiff_t w = 0; w < SWEPT_WORDS; w++)
            interleave_rows(steps, rows + w * steps, column, end, s.code, panel, false, words[w]);
        if (steps == QUADS)
            add_to_row(steps, panel + (ptrdiff_t)PH_LINE_TERM * WIDTH, NULL, words);
        panel += (ptrdiff_t)PH_LINE_HEAD * WIDTH;
        for (int64_t row = 0; row < s.rows; row++, panel += WIDTH)
            add_to_row(steps, panel, a + row * s.a_pitch, words);
    }
}

/* Between a row of columns and the order of words that were not interleaved in order. */
PH_INLINE void reorder(uint32_t *row, bool deals)
{
#ifdef QUAD_DOTS
    enum { GROUP = 4 };
    uint32_t before[WIDTH];
    memcpy(before, row, sizeof before);
    PH_UNROLL
    for (ptrdiff_t i = 0; i < WIDTH / GROUP; i++) {
        const ptrdiff_t own = i * GROUP, dealt = i % VECTORS * LANES + i / VECTORS * GROUP;
        memcpy(row + (deals ? dealt : own), before + (deals ? own : dealt), GROUP * sizeof *row);
    }
#else
    (void)row, (void)deals;
#endif
}

PH_INLINE void sweep(int steps, const ph_byte_block *block, int64_t first, int64_t count,
                     uint32_t *panels)
{
    enum { AHEAD = 4096 };
    const int64_t panel_words = (PH_LINE_HEAD + block->rows) * WIDTH,
                  depth = (int64_t)SWEPT_WORDS * steps;
    const sweeping s = {
        panels,
        first,
        count,
        block->rows,
        block->plan->a_pitch,
        (uintptr_t)(ph_round_up(AHEAD / (count * WIDTH) + 1, depth) * block->b.channel_pitch),
        coding_of(steps, block->plan, PH_B)};
    row_cursor cursor = {block->b, 0, block->plan->product.k};
    const uint8_t *end = cursor.rows.end;
    memset(panels, 0, (size_t)(count * panel_words) * sizeof *panels);
    for (int64_t i = 0; i < count; i++) {
        pack_b_zeros(steps, block, first + i * WIDTH,
                     ph_min(block->columns - first - i * WIDTH, WIDTH), panels + i * panel_words);
        if (steps == PAIRS)
            reorder(panels + i * panel_words, true);
    }
    for (const uint32_t *a = block->a_words + PH_LINE_HEAD; cursor.left > 0; a += SWEPT_WORDS) {
        const uint8_t *rows[SWEPT_WORDS * QUADS];
        PH_UNROLL
        for (int i = 0; i < depth; i++)
            rows[i] = next_row(&cursor);
        if (cursor.left >= 0 &&
            ph_min(end - rows[0], end - rows[depth - 1]) >= first + count * WIDTH)
            sweep_rows(steps, s, rows, NULL, a);
        else
            sweep_rows(steps, s, rows, end, a);
    }
    for (int64_t i = 0; i < count; i++)
        for (int64_t row = PH_LINE_TERM; row < PH_LINE_HEAD + s.rows; row++)
            reorder(panels + i * panel_words + row * WIDTH, false);
}

#endif
