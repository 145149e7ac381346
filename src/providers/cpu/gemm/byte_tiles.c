#include "providers/cpu/gemm/bytes.h"
#include "simd/vector.h"

#if PH_REAL_BITS == 64
const ph_byte_kernels PH_VARIANT(ph_byte_variant) = {0};
#else
#include "simd/integer.h"

enum { VECTORS = VECTOR_REGISTERS / 8, WIDTH = VECTORS * LANES };

PH_INLINE uvec load_words(const uint32_t *p)
{
    uvec v;
    memcpy(&v, p, sizeof v);
    return v;
}

/* Lanes from `count` on are zero. */
PH_INLINE uvec gather_bytes(const uint8_t *p, int64_t stride, int64_t count)
{
    if (stride == 1 && count == LANES)
        return vload_bytes(p);
    uvec v = {0};
    for (int64_t i = 0; i < count; i++)
        v[i] = p[i * stride];
    return v;
}

static void pack_b(const ph_byte_plan *plan, uint32_t *panel, const uint8_t *b,
                   const uint8_t *zeros, int64_t column)
{
    const ph_product *product = &plan->product;
    ph_strides strides = product->strides[PH_B];
    int64_t zero_stride = product->strides[PH_B_ZERO].column;
    uint32_t flip = plan->flips[PH_B];
    for (int v = 0; v < VECTORS; v++, panel += LANES) {
        /* Columns past the end are never stored, so they may hold anything. */
        int64_t first = ph_min(column + v * LANES, product->n - 1);
        int64_t count = ph_clamp(product->n - column - v * LANES, 0, LANES);
        const uint8_t *columns = b + first * strides.column;
        uvec zero =
            zeros ? gather_bytes(zeros + first * zero_stride, zero_stride, count) : (uvec){0};
        zero ^= flip;
        for (int64_t k = 0; k < product->k; k += 2) {
            int64_t next = ph_min(k + 1, product->k - 1); /* past the end, a holds zeros */
            uvec even =
                (gather_bytes(columns + k * strides.row, strides.column, count) ^ flip) - zero;
            uvec odd =
                (gather_bytes(columns + next * strides.row, strides.column, count) ^ flip) - zero;
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
            uvec pair = (odd & 0xffff) | even << 16;
#else
            uvec pair = (even & 0xffff) | odd << 16;
#endif
            memcpy(panel + k / 2 * WIDTH, &pair, sizeof pair);
        }
    }
}

static void pack_a_row(const ph_byte_plan *plan, uint32_t *to, const uint8_t *a, uint8_t zero_point)
{
    int64_t depth = plan->product.k, stride = plan->product.strides[PH_A].column, k = 0;
    uint16_t flip = plan->flips[PH_A], zero = zero_point ^ flip;
    for (; stride == 1 && depth - k >= 2 * LANES; k += 2 * LANES) {
        pair_vec pairs = (vload_byte_pairs(a + k) ^ flip) - zero;
        memcpy(to + k / 2, &pairs, sizeof pairs);
    }
    for (; k < depth; k += 2) {
        int16_t pair[] = {(int16_t)((a[k * stride] ^ flip) - zero),
                          (int16_t)(k + 1 < depth ? (a[(k + 1) * stride] ^ flip) - zero : 0)};
        memcpy(to + k / 2, pair, sizeof pair);
    }
}

/* A panel's columns of a task's rows. Sums are unsigned, so that they wrap. */
typedef struct strip {
    const ph_byte_plan *plan;
    const uint32_t *a, *b, *addend;
    uint32_t *y;
    int64_t width;
} strip;

static PH_NOINLINE void store_elements(const strip *s, int64_t row, const uint32_t *sums)
{
    const ph_product *product = &s->plan->product;
    ph_strides addend = product->strides[PH_ADDEND], y = product->strides[PH_Y];
    for (int64_t i = 0; i < s->width; i++)
        s->y[row * y.row + i * y.column] =
            sums[i] + (s->addend ? s->addend[row * addend.row + i * addend.column] : 0);
}

PH_INLINE void run_tile(const strip *s, int rows, int64_t row)
{
    const ph_byte_plan *plan = s->plan;
    int64_t pitch = plan->a_pitch;
    const uint32_t *a = s->a + row * pitch, *b = s->b;
    uvec sums[PH_BYTE_TILE_ROWS * VECTORS];
    PH_UNROLL
    for (int i = 0; i < rows * VECTORS; i++)
        sums[i] = (uvec){0};
    for (int64_t left = plan->pairs; left > 0; left--, a++, b += WIDTH) {
        PH_UNROLL
        for (int i = 0; i < rows * VECTORS; i++)
            sums[i] +=
                vdot_pairs((uvec){0} + a[i / VECTORS * pitch], load_words(b + i % VECTORS * LANES));
    }
    ph_strides addend = plan->product.strides[PH_ADDEND], y = plan->product.strides[PH_Y];
    bool is_direct = s->width == WIDTH && y.column == 1 && (uint64_t)addend.column <= 1;
    PH_UNROLL
    for (int r = 0; r < rows; r++) {
        uint32_t stage[WIDTH], *to = is_direct ? s->y + (row + r) * y.row : stage;
        PH_UNROLL
        for (int v = 0; v < VECTORS; v++) {
            uvec sum = sums[r * VECTORS + v];
            if (is_direct && s->addend) {
                const uint32_t *extra = s->addend + (row + r) * addend.row;
                sum += addend.column ? load_words(extra + v * LANES) : (uvec){0} + *extra;
            }
            memcpy(to + v * LANES, &sum, sizeof sum);
        }
        if (!is_direct)
            store_elements(s, row + r, stage);
    }
}

static void run_strip(const strip *s, int64_t rows)
{
    int64_t row = 0;
    for (; rows - row >= PH_BYTE_TILE_ROWS; row += PH_BYTE_TILE_ROWS)
        run_tile(s, PH_BYTE_TILE_ROWS, row);
    for (; row < rows; row++)
        run_tile(s, 1, row);
}

/* Element [row, column] of an operand, or NULL. */
static void *locate(const ph_product_job *job, const int64_t *offsets, ph_role role, int64_t row,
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

static void run_task(void *context, size_t task, int thread)
{
    const ph_product_job *job = context;
    const ph_byte_plan *plan = job->plan;
    uint32_t *panel = ph_thread_scratch(job->run, 0, plan->scratch_bytes, thread);
    uint32_t *a = panel + plan->panel_bytes / sizeof *panel;
    ph_product_task part = ph_product_task_at(&plan->product, task);
    for (int64_t matrix = part.matrices.first; matrix < part.matrices.end; matrix++) {
        int64_t offsets[PH_ROLES];
        ph_product_offsets(&plan->product, matrix, offsets);
        for (int64_t row = part.rows.first; row < part.rows.end; row++) {
            const uint8_t *zero = locate(job, offsets, PH_A_ZERO, row, 0);
            pack_a_row(plan, a + (row - part.rows.first) * plan->a_pitch,
                       locate(job, offsets, PH_A, row, 0), zero ? *zero : 0);
        }
        for (int64_t column = part.columns.first; column < part.columns.end; column += WIDTH) {
            if (!plan->b)
                pack_b(plan, panel, locate(job, offsets, PH_B, 0, 0),
                       locate(job, offsets, PH_B_ZERO, 0, 0), column);
            strip s = {plan,
                       a,
                       plan->b ? plan->b + offsets[PH_B] + column * plan->pairs : panel,
                       locate(job, offsets, PH_ADDEND, part.rows.first, column),
                       locate(job, offsets, PH_Y, part.rows.first, column),
                       ph_min(part.columns.end - column, WIDTH)};
            run_strip(&s, part.rows.end - part.rows.first);
        }
    }
}

static phasor_status *run_product(const void *state, void *const *operands, const ph_run *run)
{
    const ph_byte_plan *plan = state;
    return ph_run_tasks(run, (size_t)plan->product.tasks, run_task,
                        &(ph_product_job){plan, operands, run});
}

const ph_byte_kernels PH_VARIANT(ph_byte_variant) = {LANES, WIDTH, run_product, pack_b};
#endif
