/* Walks a product of reals by tasks, cache blocks and strips of tiles. */
#include "providers/cpu/gemm/tiles.h"
#include "providers/cpu/stop.h"

#define tiles PH_VARIANT(ph_gemm_tiles)
#define pack PH_VARIANT(ph_gemm_pack)
#define unpack PH_VARIANT(ph_gemm_unpack)

/* Some rows of one matrix, over a part of k. */
typedef struct block {
    const ph_real_plan *plan;
    char *scratch;
    const real *a;      /* at the first row and the start of the part */
    const real *b;      /* at the start of the matrix */
    const real *addend; /* at the first row, as y is; NULL for none */
    real *y;
    ph_strides a_strides, addend_strides;
    int64_t rows;
    ph_span depth;
    const ph_activation *activation;
} block;

PH_INLINE int64_t whole_vectors(int64_t width)
{
    return (width + LANES - 1) & -LANES;
}

PH_INLINE bool suits_tiles(int64_t stride, int64_t width)
{
    return stride == 1 && (MASKS_ARE_FREE || width % LANES == 0);
}

/* A block of few rows takes several panels at once, to have enough sums in flight. */
PH_INLINE int64_t strip_width(const block *work, int64_t left)
{
    const ph_real_plan *plan = work->plan;
    if (left <= PANEL_WIDTH)
        return left;
    if (work->rows > 3 || plan->b_access == PH_B_COPIED || plan->b_bands ||
        plan->product.strides[PH_Y].column != 1 || (uint64_t)work->addend_strides.column > 1)
        return PANEL_WIDTH;
    if (plan->b_access == PH_B_DOTTED)
        return left & -LANES;
    for (int64_t vectors = MAX_TILE_VECTORS; vectors > PANEL_VECTORS; vectors /= 2)
        if (left >= vectors * LANES && tiles[work->rows - 1][vectors - 1])
            return vectors * LANES;
    return PANEL_WIDTH;
}

/* Points a strip at its columns of b, and at the part of a that they meet. */
PH_INLINE void aim_factors(strip *s, const block *work, int64_t column, int64_t width)
{
    const ph_real_plan *plan = work->plan;
    int64_t first = work->depth.first, end = work->depth.end;
    s->a = work->a;
    if (plan->b_bands) {
        ph_span band = plan->b_bands[column / PANEL_WIDTH];
        first = ph_clamp(band.first, first, end);
        end = ph_clamp(band.end, first, end);
        s->a += (first - work->depth.first) * work->a_strides.column;
    }
    s->depth = end - first;
    if (plan->b_access == PH_B_PREPACKED) {
        s->b_step = ph_min(whole_vectors(width), PANEL_WIDTH);
        s->b_panel = plan->product.k * PANEL_WIDTH;
        s->b = work->b + column * plan->product.k + first * s->b_step;
        return;
    }
    ph_strides strides = plan->product.strides[PH_B];
    s->b = work->b + first * strides.row + column * strides.column;
    s->b_panel = PANEL_WIDTH;
    if (plan->b_access == PH_B_DOTTED) {
        s->b_step = strides.column;
    } else if (plan->b_access == PH_B_IN_PLACE && width % LANES == 0) {
        s->b_step = strides.row;
    } else {
        s->b_step = whole_vectors(width);
        pack(work->scratch, s->b_step, s->b, strides, s->depth, width);
        s->b = (const real *)work->scratch;
    }
}

PH_INLINE void aim_ahead(strip *s, const block *work, int64_t column)
{
    const ph_product *product = &work->plan->product;
    ph_strides strides = product->strides[PH_B];
    int64_t next = column + 2 * PANEL_WIDTH <= product->n ? column + PANEL_WIDTH : 0;
    if (work->plan->b_access == PH_B_PREPACKED)
        strides = (ph_strides){PANEL_WIDTH, product->k};
    s->ahead = work->b + next * strides.column + work->depth.first * strides.row;
    s->ahead_step = strides.row;
    s->ahead_rows = work->plan->b_access == PH_B_PREPACKED || strides.column == 1
                        ? ph_ceil_div(s->depth * PH_TILE_ROWS, work->rows)
                        : 0;
}

/* The addend's part of a strip, copied to `stage` unless tiles can read it where it is. */
PH_INLINE void aim_addend(strip *s, const block *work, int64_t column, int64_t width, real *stage)
{
    ph_strides strides = s->addend_strides = work->addend_strides;
    s->addend = work->addend + column * strides.column;
    if (strides.column == 0 || suits_tiles(strides.column, width))
        return;
    /* One row for all must not be where the first tile writes. */
    int64_t pitch = whole_vectors(width);
    real *copy = strides.row ? stage : stage + (work->rows - 1) * pitch;
    pack(copy, pitch, s->addend, strides, strides.row ? work->rows : 1, width);
    s->addend = copy;
    s->addend_strides = (ph_strides){strides.row ? pitch : 0, 1};
}

PH_INLINE void run_strip(const strip *s, const block *work, int64_t width)
{
    int64_t rows = work->rows;
    if (work->plan->b_access == PH_B_DOTTED) {
        PH_VARIANT(ph_gemm_dots)(s, rows, width);
        return;
    }
    int64_t last_vector = (width - 1) / LANES, rest = (uint32_t)rows % PH_TILE_ROWS;
    if (rows > rest)
        tiles[PH_TILE_ROWS - 1][last_vector](s, 0, rows - rest);
    if (rest)
        tiles[rest - 1][last_vector](s, rows - rest, rows);
}

/* Lists where a row is not zero, and returns how often; or -1 if skipping the rest would not pay.
 */
static int64_t pick_nonzeros(const real *a, int64_t depth, uint16_t *picks)
{
    vec zeros = vzero();
    for (int64_t k = 0; depth - k >= LANES; k += LANES)
        zeros += vselect((ivec)(vload(a + k) == 0), vsplat(1), vzero());
    if (4 * vsum(zeros) < (real)depth)
        return -1;
    int64_t count = 0;
    for (int64_t k = 0; k < depth; k++) {
        picks[count] = (uint16_t)k;
        count += a[k] != 0;
    }
    return count;
}

static void run_block(const block *work, ph_span columns)
{
    ph_strides y_strides = work->plan->product.strides[PH_Y];
    real *stage = (real *)(work->scratch + work->plan->panel_bytes);
    strip s;
    s.a_strides = work->a_strides;
    s.activation = work->activation;
    s.addend = s.ahead = NULL;
    uint16_t picks[PH_ROW_DEPTH];
    int64_t picked = work->plan->skips_zeros
                         ? pick_nonzeros(work->a, work->depth.end - work->depth.first, picks)
                         : -1;
    s.picks = picked < 0 ? NULL : picks;
    for (int64_t column = columns.first, width = 0; column < columns.end; column += width) {
        width = strip_width(work, columns.end - column);
        aim_factors(&s, work, column, width);
        if (s.picks)
            s.depth = picked;
        if (work->plan->fetches_ahead)
            aim_ahead(&s, work, column);
        if (work->addend)
            aim_addend(&s, work, column, width, stage);
        real *y = work->y + column * y_strides.column;
        bool is_direct = suits_tiles(y_strides.column, width);
        s.last_lanes = (size_t)(width - 1) % LANES + 1;
        s.y = is_direct ? y : stage;
        s.y_row = is_direct ? y_strides.row : whole_vectors(width);
        run_strip(&s, work, width);
        if (!is_direct)
            unpack(y, y_strides, stage, s.y_row, work->rows, width);
    }
}

/* All of k. Each block of it after the first adds to y, which also keeps long sums accurate. */
static void run_rows(block work, ph_span columns, const ph_stop *stop)
{
    const ph_real_plan *plan = work.plan;
    const block whole = work;
    do {
        work.depth.end = ph_min(work.depth.first + plan->block_depth, whole.depth.end);
        work.activation = work.depth.end == whole.depth.end ? whole.activation : NULL;
        work.a = whole.a + work.depth.first * whole.a_strides.column;
        if (plan->copies_a) {
            int64_t depth = work.depth.end - work.depth.first;
            work.a_strides = (ph_strides){whole_vectors(depth), 1};
            pack(work.scratch + plan->a_offset, work.a_strides.row, work.a, whole.a_strides,
                 work.rows, depth);
            work.a = (const real *)(work.scratch + plan->a_offset);
        }
        run_block(&work, columns);
        work.addend = work.y;
        work.addend_strides = plan->product.strides[PH_Y];
        work.depth.first = work.depth.end;
    } while (work.depth.first < whole.depth.end && !ph_gives_up(stop));
}

PH_INLINE block first_matrix(const ph_real_plan *plan, void *const *operands, void *scratch)
{
    const ph_product *product = &plan->product;
    return (block){
        .plan = plan,
        .scratch = scratch,
        .a = plan->a ? plan->a : operands[product->operands[PH_A]],
        .b = plan->b ? plan->b : operands[product->operands[PH_B]],
        .addend = product->operands[PH_ADDEND] < 0 ? NULL : operands[product->operands[PH_ADDEND]],
        .y = operands[product->operands[PH_Y]],
        .a_strides = product->strides[PH_A],
        .addend_strides = product->strides[PH_ADDEND],
        .rows = product->m,
        .depth = {0, product->k},
        .activation = plan->activation.kind == PH_ACTIVATION_NONE ? NULL : &plan->activation,
    };
}

static void run_task(void *context, size_t task, int thread)
{
    const ph_product_job *all = context;
    const ph_real_plan *plan = all->plan;
    void *scratch = ph_thread_scratch(all->run, 0, plan->scratch_bytes, thread);
    ph_product_task part = ph_product_task_at(&plan->product, task);
    int64_t block_rows = plan->a_bands ? PH_TILE_ROWS : PH_BLOCK_ROWS;
    for (int64_t matrix = part.matrices.first; matrix < part.matrices.end; matrix++) {
        int64_t offsets[PH_ROLES];
        ph_product_offsets(&plan->product, matrix, offsets);
        for (int64_t row = part.rows.first; row < part.rows.end; row += block_rows) {
            block work = first_matrix(plan, all->operands, scratch);
            work.a += offsets[PH_A] + row * work.a_strides.row;
            work.b += offsets[PH_B];
            work.y += offsets[PH_Y] + row * plan->product.strides[PH_Y].row;
            if (work.addend)
                work.addend += offsets[PH_ADDEND] + row * work.addend_strides.row;
            work.rows = ph_min(part.rows.end - row, block_rows);
            if (plan->a_bands)
                work.depth = plan->a_bands[row / PH_TILE_ROWS];
            run_rows(work, part.columns, all->run->stop);
        }
    }
}

static phasor_status *run_product(const void *state, void *const *operands, const ph_run *run)
{
    const ph_real_plan *plan = state;
    if (!plan->is_one_block) {
        PH_TRY(ph_run_tasks(run, (size_t)plan->product.tasks, run_task,
                            &(ph_product_job){plan, operands, run}));
        return plan->product.k > plan->block_depth ? ph_check_stop(run->stop) : NULL;
    }
    block work = first_matrix(plan, operands, run->scratch);
    run_block(&work, (ph_span){0, plan->product.n});
    return NULL;
}

const ph_gemm_kernels PH_VARIANT(ph_gemm_variant) = {LANES, PANEL_WIDTH, run_product, pack};
