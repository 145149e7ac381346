/* Multiplies a block of bytes, a panel of b at a time. */
#include "providers/cpu/quantized/byte_sweep.h"

enum {
    TILE_VECTORS = VECTOR_REGISTERS / 8,
    GROUP_ROWS = 8 * PH_BYTE_TILE_ROWS /* whose sums are finished together */
};

/* Some vectors of a panel's columns, and some rows. */
typedef struct strip {
    const uint32_t *a, *b;
    uint32_t *sums;
    int64_t a_pitch, words, rows;
} strip;

/* `rows` and `vectors` are constants, so that the sums live in registers. */
PH_INLINE void run_tile(int steps, const strip *s, int rows, int vectors, int64_t row)
{
    const int64_t pitch = s->a_pitch;
    const uint32_t *a = s->a + row * pitch, *b = s->b;
    uint32_t *results = s->sums + row * WIDTH;
    uvec sums[PH_BYTE_TILE_ROWS * TILE_VECTORS];
    PH_UNROLL
    for (int i = 0; i < rows * vectors; i++)
        sums[i] = (uvec){0};
    for (int64_t left = s->words; left > 0; left--, a++, b += WIDTH) {
        PH_UNROLL
        for (int i = 0; i < rows * vectors; i++)
            sums[i] = add_products(steps, sums[i], vsplat_word(a[i / vectors * pitch]),
                                   vload_words(b + (ptrdiff_t)(i % vectors) * LANES));
    }
    PH_UNROLL
    for (int i = 0; i < rows * vectors; i++)
        vstore_words(results + (ptrdiff_t)(i / vectors) * WIDTH + (ptrdiff_t)(i % vectors) * LANES,
                     sums[i]);
}

PH_INLINE void run_strip(int steps, const strip *s, int vectors)
{
    int64_t row = 0;
    for (; s->rows - row >= PH_BYTE_TILE_ROWS; row += PH_BYTE_TILE_ROWS)
        run_tile(steps, s, PH_BYTE_TILE_ROWS, vectors, row);
    for (; s->rows - row >= 2; row += 2)
        run_tile(steps, s, 2, vectors, row);
    if (row < s->rows)
        run_tile(steps, s, 1, vectors, row);
}

/* What differs between the two kinds of word, each a function of its own to keep its registers. */
typedef struct word_loops {
    int steps;
    void (*pack_b)(const ph_byte_block *block, int64_t first, int64_t width);
    void (*strips[3])(const strip *s); /* of 1, 2 and TILE_VECTORS vectors */
    void (*sweep)(const ph_byte_block *block, int64_t first, int64_t count, uint32_t *panels);
} word_loops;

static void multiply_few_rows(const word_loops *loops, const ph_byte_block *block)
{
    _Alignas(uvec) uint32_t panels[SWEEP_ROOM];
    const int64_t panel_words = (PH_LINE_HEAD + block->rows) * WIDTH,
                  all = ph_ceil_div(block->columns, WIDTH);
    const int64_t most = ph_ceil_div(all, ph_ceil_div(all, SWEEP_ROOM / panel_words));
    for (int64_t i = 0; i < all; i++) {
        const uint32_t *head = panels + i % most * panel_words;
        if (i % most == 0)
            loops->sweep(block, i * WIDTH, ph_min(all - i, most), panels);
        PH_VARIANT(ph_finish_byte_sums)
        (block,
         &(ph_byte_sums){head, head + (ptrdiff_t)PH_LINE_HEAD * WIDTH, 0, block->rows, i * WIDTH,
                         ph_min(block->columns - i * WIDTH, WIDTH), loops->steps == QUADS});
    }
}

static void multiply_many_rows(const word_loops *loops, const ph_byte_block *block)
{
    const ph_byte_plan *plan = block->plan;
    _Alignas(uvec) uint32_t sums[GROUP_ROWS * WIDTH];
    for (int64_t first = 0; first < block->columns; first += WIDTH) {
        const int64_t width = ph_min(block->columns - first, WIDTH);
        loops->pack_b(block, first, width);
        for (int64_t row = 0; row < block->rows; row += GROUP_ROWS) {
            const int64_t rows = ph_min(block->rows - row, GROUP_ROWS);
            for (int64_t column = 0; column < width;) {
                const int64_t left = ph_ceil_div(width - column, LANES);
                const int kind = left >= TILE_VECTORS ? 2 : left >= 2;
                const strip s = {block->a_words + row * plan->a_pitch + PH_LINE_HEAD,
                                 block->panel + (ptrdiff_t)PH_LINE_HEAD * WIDTH + column,
                                 sums + column,
                                 plan->a_pitch,
                                 plan->words,
                                 rows};
                loops->strips[kind](&s);
                column += (int64_t)(kind == 2 ? TILE_VECTORS : kind + 1) * LANES;
            }
            PH_VARIANT(ph_finish_byte_sums)
            (block,
             &(ph_byte_sums){block->panel, sums, row, rows, first, width, loops->steps == QUADS});
        }
    }
}

static void multiply(const word_loops *loops, const ph_byte_block *block)
{
    const bool sweeps =
        block->rows <= FEW_ROWS && block->b.column_stride == 1 && block->b.tap_count == 1;
    (sweeps ? multiply_few_rows : multiply_many_rows)(loops, block);
}

#define DEFINE_WORDS(name, steps)                                                                  \
    static void name##_a(const ph_byte_block *block)                                               \
    {                                                                                              \
        pack_a(steps, block);                                                                      \
    }                                                                                              \
    static void name##_b(const ph_byte_block *block, int64_t first, int64_t width)                 \
    {                                                                                              \
        pack_b(steps, block, first, width);                                                        \
    }                                                                                              \
    static void name##_wide(const strip *s)                                                        \
    {                                                                                              \
        run_strip(steps, s, TILE_VECTORS);                                                         \
    }                                                                                              \
    static void name##_middling(const strip *s)                                                    \
    {                                                                                              \
        run_strip(steps, s, 2);                                                                    \
    }                                                                                              \
    static void name##_narrow(const strip *s)                                                      \
    {                                                                                              \
        run_strip(steps, s, 1);                                                                    \
    }                                                                                              \
    static void name##_sweep(const ph_byte_block *block, int64_t first, int64_t count,             \
                             uint32_t *panels)                                                     \
    {                                                                                              \
        sweep(steps, block, first, count, panels);                                                 \
    }                                                                                              \
    static void name##_multiply(const ph_byte_block *block)                                        \
    {                                                                                              \
        static const word_loops loops = {                                                          \
            steps,                                                                                 \
            name##_b,                                                                              \
            {name##_narrow, TILE_VECTORS > 2 ? name##_middling : name##_wide, name##_wide},        \
            name##_sweep};                                                                         \
        multiply(&loops, block);                                                                   \
    }                                                                                              \
    struct ph_expects_a_semicolon

#ifdef QUAD_DOTS
DEFINE_WORDS(quads, QUADS);
static const ph_byte_kernels quads = {LANES, WIDTH, QUADS, quads_a, quads_multiply, NULL};
#define WITH_DOTS (&quads)
#else
#define WITH_DOTS NULL
#endif

DEFINE_WORDS(pairs, PAIRS);
const ph_byte_kernels PH_VARIANT(ph_byte_variant) = {LANES,   WIDTH,          PAIRS,
                                                     pairs_a, pairs_multiply, WITH_DOTS};
