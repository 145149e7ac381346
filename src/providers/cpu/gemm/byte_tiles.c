#include "providers/cpu/gemm/bytes.h"
#include "simd/vector.h"

#if PH_REAL_BITS == 64
const ph_byte_kernels PH_VARIANT(ph_byte_variant) = {0};
#else
#include "providers/cpu/gemm/byte_pack.h"

/* Some columns of a panel, for a task's rows. Sums are unsigned, so that they wrap. */
typedef struct strip {
    const ph_byte_plan *plan;
    const uint32_t *a, *b, *addend; /* a is at its words, and b at its head */
    uint32_t *y;
    int64_t rows, width;
    bool is_plain; /* y is whole adjacent vectors, and the addend is the same along a row */
} strip;

PH_INLINE uvec load_addend(const uint32_t *p, int64_t stride, int64_t count)
{
    if (stride == 0)
        return (uvec){0} + *p;
    if (stride == 1 && count == LANES)
        return load_words(p);
    uint32_t words[LANES] = {0};
    for (int64_t i = 0; i < count; i++)
        words[i] = p[i * stride];
    return load_words(words);
}

/* What the zero points add to a vector of sums. */
PH_INLINE uvec correction(const uint32_t *a, const uint32_t *b)
{
    return load_words(b + PH_LINE_TERM * WIDTH) * a[PH_LINE_ZERO - PH_LINE_HEAD] +
           load_words(b + PH_LINE_ZERO * WIDTH) * a[PH_LINE_TERM - PH_LINE_HEAD];
}

/* For any strides and width. `sums` is [rows][VECTORS]. */
static PH_NOINLINE void finish(const strip *s, const uvec *sums, int64_t row, int64_t rows)
{
    const ph_strides addend = s->plan->product.strides[PH_ADDEND],
                     y = s->plan->product.strides[PH_Y];
    const int64_t pitch = s->plan->a_pitch;
    const strip at = *s;
    for (int64_t column = 0; column < at.width; column += LANES, sums++) {
        const int64_t count = ph_min(at.width - column, LANES);
        for (int64_t r = row; r < row + rows; r++) {
            uvec sum = sums[(r - row) * VECTORS] + correction(at.a + r * pitch, at.b + column);
            if (at.addend)
                sum += load_addend(at.addend + r * addend.row + column * addend.column,
                                   addend.column, count);
            uint32_t *to = at.y + r * y.row + column * y.column, words[LANES];
            if (y.column == 1 && count == LANES) {
                store_words(to, sum);
                continue;
            }
            store_words(words, sum);
            for (int64_t i = 0; i < count; i++)
                to[i * y.column] = words[i];
        }
    }
}

/* `rows` and `vectors` are constants, so that the sums live in registers. */
PH_INLINE void run_tile(int steps, const strip *s, int rows, int vectors, int64_t row)
{
    const int64_t pitch = s->plan->a_pitch;
    const uint32_t *a = s->a + row * pitch, *b = s->b + (ptrdiff_t)PH_LINE_HEAD * WIDTH;
    uvec sums[PH_BYTE_TILE_ROWS * VECTORS], results[PH_BYTE_TILE_ROWS * VECTORS];
    PH_UNROLL
    for (int i = 0; i < rows * vectors; i++)
        sums[i] = (uvec){0};
    for (int64_t left = s->plan->words; left > 0; left--, a++, b += WIDTH) {
        PH_UNROLL
        for (int i = 0; i < rows * vectors; i++)
            sums[i] = add_products(steps, sums[i], (uvec){0} + a[i / vectors * pitch],
                                   load_words(b + (ptrdiff_t)(i % vectors) * LANES));
    }
    if (s->is_plain) {
        const ph_strides *strides = s->plan->product.strides;
        const int64_t y_row = strides[PH_Y].row, addend_row = strides[PH_ADDEND].row;
        const strip at = *s;
        PH_UNROLL
        for (int r = 0; r < rows; r++) {
            const uint32_t bias = at.addend ? at.addend[(row + r) * addend_row] : 0;
            PH_UNROLL
            for (int v = 0; v < vectors; v++)
                results[v] = sums[r * vectors + v] + bias +
                             correction(at.a + (row + r) * pitch, at.b + (ptrdiff_t)v * LANES);
            PH_UNROLL
            for (int v = 0; v < vectors; v++)
                store_words(at.y + (row + r) * y_row + (ptrdiff_t)v * LANES, results[v]);
        }
        return;
    }
    PH_UNROLL
    for (int i = 0; i < rows * vectors; i++)
        results[i / vectors * VECTORS + i % vectors] = sums[i];
    finish(s, results, row, rows);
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

/* Element [row, column] of an operand, or NULL. */
PH_INLINE void *locate(const ph_product_job *job, const int64_t *offsets, ph_role role, int64_t row,
                       int64_t column)
{
    const ph_product *product = &((const ph_byte_plan *)job->plan)->product;
    ph_strides strides = product->strides[role];
    int64_t size = role == PH_ADDEND || role == PH_Y ? sizeof(uint32_t) : 1;
    if (product->operands[role] < 0)
        return NULL;
    return (char *)job->operands[product->operands[role]] +
           (offsets[role] + row * strides.row + column * strides.column) * size;
}

/* What differs between the two kinds of word, each a function of its own to keep its registers. */
typedef struct word_loops {
    void (*pack_panel)(const ph_byte_plan *plan, uint32_t *panel, const uint8_t *b,
                       const uint8_t *zeros, int64_t column);
    void (*pack_row)(const ph_byte_plan *plan, uint32_t *words, const uint8_t *a, uint8_t zero);
    void (*wide_strip)(const strip *s), (*narrow_strip)(const strip *s);
} word_loops;

static void run_matrix(const word_loops *loops, const ph_product_job *job, ph_product_task part,
                       const int64_t *offsets, uint32_t *scratch)
{
    const ph_byte_plan *plan = job->plan;
    uint32_t *a = scratch + (plan->panel_bytes + PH_ALIGNMENT) / sizeof *scratch;
    for (int64_t row = part.rows.first; row < part.rows.end; row++) {
        const uint8_t *zero = locate(job, offsets, PH_A_ZERO, row, 0);
        loops->pack_row(plan, a + (row - part.rows.first) * plan->a_pitch,
                        locate(job, offsets, PH_A, row, 0), zero ? *zero : 0);
    }
    for (int64_t first = part.columns.first; first < part.columns.end; first += WIDTH) {
        const uint32_t *panel = scratch;
        if (plan->b)
            panel = plan->b + offsets[PH_B] + first * (PH_LINE_HEAD + plan->words);
        else
            loops->pack_panel(plan, scratch, locate(job, offsets, PH_B, 0, 0),
                              locate(job, offsets, PH_B_ZERO, 0, 0), first);
        int64_t end = ph_min(first + WIDTH, part.columns.end);
        int64_t step = end - first > WIDTH - LANES ? WIDTH : LANES;
        for (int64_t column = first; column < end; column += step) {
            const strip s = {plan,
                             a,
                             panel + (column - first),
                             locate(job, offsets, PH_ADDEND, part.rows.first, column),
                             locate(job, offsets, PH_Y, part.rows.first, column),
                             part.rows.end - part.rows.first,
                             ph_min(end - column, step),
                             end - column >= step && plan->product.strides[PH_Y].column == 1 &&
                                 plan->product.strides[PH_ADDEND].column == 0};
            (step == WIDTH ? loops->wide_strip : loops->narrow_strip)(&s);
        }
    }
}

typedef struct byte_job {
    ph_product_job all;
    const word_loops *loops;
} byte_job;

static void run_task(void *context, size_t task, int thread)
{
    const byte_job *job = context;
    const ph_byte_plan *plan = job->all.plan;
    ph_product_task part = ph_product_task_at(&plan->product, task);
    for (int64_t matrix = part.matrices.first; matrix < part.matrices.end; matrix++) {
        int64_t offsets[PH_ROLES];
        ph_product_offsets(&plan->product, matrix, offsets);
        run_matrix(job->loops, &job->all, part, offsets,
                   ph_thread_scratch(job->all.run, 0, plan->scratch_bytes, thread));
    }
}

#define DEFINE_WORDS(name, steps)                                                                  \
    static void name##_panel(const ph_byte_plan *plan, uint32_t *panel, const uint8_t *b,          \
                             const uint8_t *zeros, int64_t column)                                 \
    {                                                                                              \
        pack_panel(steps, plan, panel, b, zeros, column);                                          \
    }                                                                                              \
    static void name##_row(const ph_byte_plan *plan, uint32_t *words, const uint8_t *a,            \
                           uint8_t zero)                                                           \
    {                                                                                              \
        pack_row(steps, plan, words, a, zero);                                                     \
    }                                                                                              \
    static void name##_wide(const strip *s)                                                        \
    {                                                                                              \
        run_strip(steps, s, VECTORS);                                                              \
    }                                                                                              \
    static void name##_narrow(const strip *s)                                                      \
    {                                                                                              \
        run_strip(steps, s, 1);                                                                    \
    }                                                                                              \
    static phasor_status *name##_run(const void *state, void *const *operands, const ph_run *run)  \
    {                                                                                              \
        static const word_loops loops = {name##_panel, name##_row, name##_wide, name##_narrow};    \
        const ph_byte_plan *plan = state;                                                          \
        return ph_run_tasks(run, (size_t)plan->product.tasks, run_task,                            \
                            &(byte_job){{plan, operands, run}, &loops});                           \
    }                                                                                              \
    struct ph_expects_a_semicolon

#ifdef PH_TRUE_AVX512
DEFINE_WORDS(quads, 4);
static const ph_byte_kernels quads = {LANES, WIDTH, 4, quads_run, quads_panel, NULL};
#define WITH_VNNI (&quads)
#else
#define WITH_VNNI NULL
#endif

DEFINE_WORDS(pairs, 2);
const ph_byte_kernels PH_VARIANT(ph_byte_variant) = {LANES,     WIDTH,       2,
                                                     pairs_run, pairs_panel, WITH_VNNI};
#endif
