/* Chooses how to multiply floats or doubles, and packs the constant operands. */
#include "providers/cpu/gemm/real.h"

#include <math.h>
#include <stdlib.h>

#include "kernel/filter.h"
#include "providers/cpu/gemm/openblas.h"

enum { PAGE_BYTES = 4096, HUGE_WEIGHT_BYTES = 4 << 20 };

typedef struct setting {
    ph_planning *planning;
    const ph_bound_step *step;
    const ph_gemm_kernels *kernels;
    phasor_type type;
    int64_t element_size;
    ph_real_plan *plan;
    ph_role role; /* that a builder works on */
} setting;

static bool is_constant(const setting *s, const ph_product *product, ph_role role)
{
    return product->k > 0 && ph_array_is_constant(ph_product_view(product, s->step, role));
}

/* Huge weights with contiguous columns need no second copy: the swapped product reads them where
 * they lie, nearly as fast, if the rows all but fill its vectors. */
static bool spares_a_copy(const setting *s, const ph_product *product)
{
    return is_constant(s, product, PH_B) && product->strides[PH_B].row == 1 &&
           product->k * product->n * s->element_size >= HUGE_WEIGHT_BYTES &&
           product->m >= 2 * PH_TILE_ROWS &&
           7 * ph_round_up(product->m, s->kernels->lanes) <= 8 * product->m;
}

/* ---- Estimates, in cycles for one matrix ---- */

/* To bring a matrix into whole contiguous vectors, or back. */
static double copy_cost(ph_strides strides, int64_t rows, int64_t columns, int64_t lanes)
{
    if (strides.column == 1 || columns == 1)
        return columns % lanes ? 3.0 * (double)rows : 0;
    if (strides.row == 1)
        return 3.0 * (double)ph_round_up(rows, lanes) * (double)ph_ceil_div(columns, lanes);
    return 1.5 * (double)rows * (double)columns;
}

static double output_cost(const ph_product *product, int64_t lanes)
{
    ph_strides addend = product->strides[PH_ADDEND];
    return copy_cost(product->strides[PH_Y], product->m, product->n, lanes) +
           (addend.column ? copy_cost(addend, addend.row ? product->m : 1, product->n, lanes) : 0);
}

static double tiled_cost(const setting *s, const ph_product *product)
{
    int64_t lanes = s->kernels->lanes, vectors = ph_ceil_div(product->n, lanes);
    double step = vectors == 1 || product->m == 1 ? 0.65 : 0.5;
    double cost = (double)product->m * (double)vectors * (step * (double)product->k + 1.5);
    if (!is_constant(s, product, PH_B))
        cost += copy_cost(product->strides[PH_B], product->k, product->n, lanes);
    return cost + output_cost(product, lanes);
}

static double dotted_cost(const setting *s, const ph_product *product)
{
    int64_t lanes = s->kernels->lanes;
    if (product->strides[PH_A].column != 1 || product->strides[PH_B].row != 1 ||
        product->m >= PH_TILE_ROWS || product->k < lanes)
        return INFINITY;
    double dot = 0.7 * (double)ph_ceil_div(product->k, lanes) + 2.5;
    return (double)product->m * (double)product->n * dot + output_cost(product, lanes);
}

/* Sets the plan's product, swapped if that is cheaper; returns whether to use dot products. */
static bool orient(const setting *s)
{
    ph_product *product = &s->plan->product;
    *product = ph_product_of(s->step);
    double costs[] = {spares_a_copy(s, product) ? INFINITY : tiled_cost(s, product), 0,
                      dotted_cost(s, product), 0};
    ph_swap_product(product);
    costs[1] = tiled_cost(s, product);
    costs[3] = dotted_cost(s, product);
    size_t best = 0;
    for (size_t i = 1; i < PH_COUNT(costs); i++)
        if (costs[i] < costs[best])
            best = i;
    if (best % 2 == 0)
        ph_swap_product(product);
    return best >= 2;
}

/* ---- Constants ---- */

static const char *constant_data(const setting *s)
{
    return ph_constant_data(s->planning, ph_product_view(&s->plan->product, s->step, s->role));
}

static const void *shared(setting *s, const char *name, ph_role role, ph_build_fn *build)
{
    ph_hash key = ph_hash_pair(ph_hash_string((ph_hash){0}, name), (uint64_t)s->kernels->lanes,
                               (uint64_t)s->kernels->panel_width);
    s->role = role;
    return ph_shared(s->planning, ph_product_hash(key, &s->plan->product, s->step, role), build, s);
}

/* Widens `band` to the non-zeros of a line of k elements. A dense line costs two loads. */
static ph_span widen_band(ph_span band, phasor_type type, const void *line, int64_t stride,
                          int64_t k)
{
    int64_t first = 0, end = k;
    ph_trim_zeros(type, line, stride, &first, &end);
    return first == end ? band : (ph_span){ph_min(first, band.first), ph_max(end, band.end)};
}

/* Skipping zeros changes one thing: a NaN or an infinity in the other operand reaches only the
 * outputs whose block of weights covers it, where 0 * NaN would have spread it to all. That is why
 * PHASOR_NO_OPTIMIZE turns it off. Returns NULL unless at least half of the work goes. */
static const void *find_bands(ph_region *memory, void *argument)
{
    const setting *s = argument;
    const ph_product *product = &s->plan->product;
    bool is_a = s->role == PH_A;
    ph_strides strides = product->strides[s->role];
    int64_t lines = is_a ? product->m : product->n, k = product->k;
    int64_t group = is_a ? PH_TILE_ROWS : s->kernels->panel_width;
    int64_t across = is_a ? strides.row : strides.column,
            along = is_a ? strides.column : strides.row;
    size_t count = (size_t)ph_ceil_div(lines, group);
    ph_span *bands = PH_NEW_ARRAY(s->planning->work, ph_span, count);
    const char *data = constant_data(s);
    int64_t kept = 0;
    for (int64_t first = 0; first < lines; first += group) {
        ph_span band = {k, 0};
        int64_t end = ph_min(first + group, lines);
        for (int64_t line = first; line < end; line++)
            band = widen_band(band, s->type, data + line * across * s->element_size, along, k);
        bands[first / group] = band = band.first < band.end ? band : (ph_span){0, 0};
        kept += (band.end - band.first) * (end - first);
    }
    return 2 * kept > lines * k ? NULL : ph_region_copy(memory, bands, count * sizeof *bands);
}

static const ph_span *bands_of(setting *s, ph_role role)
{
    const ph_product *product = &s->plan->product;
    if (!is_constant(s, product, role) || s->planning->flags & PHASOR_NO_OPTIMIZE ||
        product->k < 32 || ph_product_distinct(product, role).matrices > 1)
        return NULL;
    return shared(s, "gemm bands", role, find_bands);
}

static int64_t packed_size(const setting *s, ph_role role)
{
    const ph_product *product = &s->plan->product;
    return role == PH_A ? product->m * ph_round_up(product->k, s->kernels->lanes)
                        : product->k * ph_round_up(product->n, s->kernels->lanes);
}

static void pack_matrix(const setting *s, char *to, const char *from)
{
    const ph_product *product = &s->plan->product;
    const ph_gemm_kernels *kernels = s->kernels;
    ph_strides strides = product->strides[s->role];
    if (s->role == PH_A) {
        kernels->pack(to, ph_round_up(product->k, kernels->lanes), from, strides, product->m,
                      product->k);
        return;
    }
    for (int64_t column = 0; column < product->n; column += kernels->panel_width) {
        int64_t width = ph_min(product->n - column, kernels->panel_width);
        kernels->pack(to + column * product->k * s->element_size,
                      ph_round_up(width, kernels->lanes),
                      from + column * strides.column * s->element_size, strides, product->k, width);
    }
}

static const void *pack_constant(ph_region *memory, void *argument)
{
    const setting *s = argument;
    ph_product distinct = ph_product_distinct(&s->plan->product, s->role);
    int64_t bytes = packed_size(s, s->role) * s->element_size;
    char *packed = ph_region_alloc_data(memory, ph_size_mul(bytes, distinct.matrices));
    const char *data = constant_data(s);
    for (int64_t matrix = 0; matrix < distinct.matrices; matrix++) {
        int64_t offsets[PH_ROLES];
        ph_product_offsets(&distinct, matrix, offsets);
        pack_matrix(s, packed + matrix * bytes, data + offsets[s->role] * s->element_size);
    }
    return packed;
}

static const void *prepack(setting *s, ph_role role)
{
    const void *packed = shared(s, "gemm weights", role, pack_constant);
    ph_product_relocate(&s->plan->product, role, packed_size(s, role));
    return packed;
}

/* ---- The plan ---- */

/* Whether a block's steps along k, this far apart, would evict each other from the first cache. */
static bool thrashes(const setting *s, int64_t stride)
{
    return llabs(stride) * s->element_size * s->plan->block_depth >
           s->planning->processor.first_cache;
}

static int64_t even_depth(int64_t k, int64_t limit)
{
    return k ? ph_ceil_div(k, ph_ceil_div(k, limit)) : 1;
}

static void plan_tiles(setting *s)
{
    ph_real_plan *plan = s->plan;
    ph_product *product = &plan->product;
    ph_strides a = product->strides[PH_A], b = product->strides[PH_B];
    plan->b_bands = bands_of(s, PH_B);
    plan->a_bands = plan->b_bands ? NULL : bands_of(s, PH_A);

    bool reuses_b = product->m > 4 * PH_TILE_ROWS && !plan->a_bands;
    if (is_constant(s, product, PH_B)) {
        plan->b_access = PH_B_PREPACKED;
        plan->b = prepack(s, PH_B);
    } else if (b.column != 1 || (reuses_b && thrashes(s, b.row))) {
        plan->b_access = PH_B_COPIED;
        /* Rows that lie whole pages apart share few sets of the second cache as well. */
        if (b.column == 1 && b.row * s->element_size % PAGE_BYTES == 0)
            plan->block_depth = even_depth(product->k, PH_BLOCK_DEPTH * 2 / 5);
    }

    /* Contiguous rows are already the best layout for a. */
    if (is_constant(s, product, PH_A) && llabs(a.column) > 1) {
        plan->a = prepack(s, PH_A);
        product->strides[PH_A] = (ph_strides){ph_round_up(product->k, s->kernels->lanes), 1};
    } else {
        plan->copies_a = product->n > 4 * (int64_t)s->kernels->panel_width && thrashes(s, a.column);
    }
    /* One row takes as long as its weights take to arrive, and after a Relu half are not needed. */
    plan->skips_zeros = product->m == 1 && plan->b && !plan->b_bands && a.column == 1 &&
                        product->n >= 64 && product->k >= 64 &&
                        !(s->planning->flags & PHASOR_NO_OPTIMIZE);
    double footprint =
        (double)product->n * (double)(product->k + product->m) * (double)s->element_size;
    plan->fetches_ahead = 2 * footprint > (double)s->planning->processor.second_cache &&
                          product->m >= 2 * PH_TILE_ROWS && product->k >= 32 && !plan->a_bands &&
                          !plan->b_bands;
}

static void plan_scratch(const setting *s)
{
    ph_real_plan *plan = s->plan;
    int64_t rows = ph_min(plan->product.task_rows, PH_BLOCK_ROWS);
    int64_t row_bytes = s->kernels->panel_width * s->element_size;
    if (plan->b_access == PH_B_IN_PLACE || plan->b_access == PH_B_COPIED)
        plan->panel_bytes = ph_align(plan->block_depth * row_bytes);
    plan->a_offset = plan->panel_bytes + ph_align(rows * row_bytes);
    plan->scratch_bytes = plan->a_offset;
    if (plan->copies_a)
        plan->scratch_bytes +=
            (uint64_t)(rows * ph_round_up(plan->block_depth, s->kernels->lanes) * s->element_size);
}

static const char *name_of(const ph_real_plan *plan)
{
    static const char *const names[] = {"gemm in place", "gemm copying", "gemm packed",
                                        "gemm dots"};
    return plan->a_bands || plan->b_bands ? "gemm banded" : names[plan->b_access];
}

ph_kernel ph_prepare_real_product(ph_planning *planning, const ph_bound_step *step)
{
    phasor_type type = ph_bound_output(step, 0)->type;
    ph_real_plan *plan = PH_NEW(planning->plan, ph_real_plan);
    const ph_gemm_kernels *kernels =
        ph_gemm_variant(planning->processor.isa, type == PHASOR_FLOAT64);
    setting s = {planning, step, kernels, type, (int64_t)phasor_type_size(type), plan, PH_A};
    ph_product *product = &plan->product;
    if (step->params)
        plan->activation = ((const ph_gemm_params *)step->params)->activation;

    ph_kernel library;
    if (plan->activation.kind == PH_ACTIVATION_NONE &&
        ph_prepare_openblas_product(planning, step, &library))
        return library;
    bool dotted = orient(&s);
    /* One row waits on memory, which gives long runs faster. */
    plan->block_depth = even_depth(product->k, dotted ? PH_BLOCK_DEPTH * (int64_t)kernels->lanes
                                               : product->m == 1 ? PH_ROW_DEPTH
                                                                 : PH_BLOCK_DEPTH);
    if (dotted)
        plan->b_access = PH_B_DOTTED;
    else
        plan_tiles(&s);
    /* Few rows take several panels at once, and a copy of a has to serve many. */
    int64_t panels = plan->copies_a ? 16 : product->m < PH_TILE_ROWS ? 4 : 1;
    ph_product_split(product, PH_TILE_ROWS, panels * kernels->panel_width, kernels->lanes);
    plan_scratch(&s);
    plan->is_one_block = product->tasks == 1 && product->matrices == 1 && !plan->a_bands &&
                         !plan->copies_a && product->m <= PH_BLOCK_ROWS &&
                         product->k <= plan->block_depth;
    return (ph_kernel){
        .name = name_of(plan),
        .run = kernels->run,
        .state = plan,
        .thread_scratch_bytes = plan->scratch_bytes,
        .packed_inputs = (plan->a ? 1U << product->operands[PH_A] : 0) |
                         (plan->b ? 1U << product->operands[PH_B] : 0),
    };
}
