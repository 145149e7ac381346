#include "config.h"

#include "providers/cpu/gemm/openblas.h"

#ifdef HAVE_OPENBLAS
#include <cblas.h>
#include <limits.h>
#include <strings.h>
#include <sys/resource.h>

#include "base/system.h"
#include "providers/cpu/stop.h"

/* Below this, and with a constant factor at any size, our own kernels measure as fast or faster. */
enum { SMALLEST_SIDE = 512 };
/* A call cannot be cancelled, and OpenBLAS's buffers grow with it. One of these takes milliseconds
 * and a megabyte. A task is the calls for one block of the result. */
enum { CALL_SIDE = 512, CALL_DEPTH_BYTES = 1536 };
/* The choice must not depend on the number of threads, so it has to suit several. */
enum { FEWEST_TASKS = 8 };

typedef struct library {
    __typeof__(cblas_sgemm) *sgemm;
    __typeof__(cblas_dgemm) *dgemm;
    const char *core; /* NULL if it is missing or unfit */
} library;

/* ---- Loading ---- */

#define FUNCTION(handle, name) ((__typeof__(name) *)ph_library_symbol(handle, #name))

static library blas;

static void load(void)
{
    /* With its own OpenMP if it uses that. It starts a thread for each processor that it sees. */
    void *handle = ph_library_open_apart("libopenblas.so.0");
    if (!handle)
        return;
    blas = (library){FUNCTION(handle, cblas_sgemm), FUNCTION(handle, cblas_dgemm), NULL};
    int (*threads)(void) = FUNCTION(handle, openblas_get_num_threads);
    int (*threading)(void) = FUNCTION(handle, openblas_get_parallel);
    char *(*core)(void) = FUNCTION(handle, openblas_get_corename);
    /* A build with no threading may have no locks either, and one for OpenMP decides anew on each
     * thread how many more to start. */
    if (blas.sgemm && blas.dgemm && threads && threading && core &&
        threading() == OPENBLAS_THREAD && threads() == 1)
        blas.core = core();
}

/* On a processor newer than itself, OpenBLAS falls back on narrow and much slower kernels. */
static bool is_as_wide_as(ph_isa isa, const char *core)
{
    static const struct {
        const char *core;
        ph_isa isa;
    } wide[] = {{"Haswell", PH_ISA_AVX2},
                {"Zen", PH_ISA_AVX2},
                {"SkylakeX", PH_ISA_AVX512},
                {"Cooperlake", PH_ISA_AVX512},
                {"SapphireRapids", PH_ISA_AVX512}};
    for (size_t i = 0; i < PH_COUNT(wide); i++)
        if (strcasecmp(core, wide[i].core) == 0)
            return wide[i].isa >= isa;
    return isa != PH_ISA_AVX2 && isa != PH_ISA_AVX512;
}

static bool library_helps(ph_isa isa)
{
    static ph_once once = PH_ONCE_INIT;
    ph_call_once(&once, load);
    return blas.core && is_as_wide_as(isa, blas.core);
}

/* ---- Running ---- */

typedef struct layout {
    enum CBLAS_TRANSPOSE transposed;
    int pitch; /* 0 if BLAS cannot express the strides */
} layout;

typedef struct blas_plan {
    bool is_double;
    layout a, b, y;
    int64_t call_rows, call_columns, call_depth;
    int64_t row_blocks, column_blocks;
    ph_product product;
} blas_plan;

/* The corner of a call, in one matrix of the batch. */
typedef struct corner {
    int64_t offsets[PH_ROLES], row, column, k;
} corner;

static void call(const blas_plan *plan, void *const *operands, const corner *at)
{
    const ph_product *p = &plan->product;
    const int64_t rows[PH_ROLES] = {[PH_A] = at->row, [PH_B] = at->k, [PH_Y] = at->row};
    const int64_t columns[PH_ROLES] = {[PH_A] = at->k, [PH_B] = at->column, [PH_Y] = at->column};
    void *data[PH_ROLES] = {0};
    for (int role = 0; role < PH_ROLES; role++) {
        int64_t index = at->offsets[role] + rows[role] * p->strides[role].row +
                        columns[role] * p->strides[role].column;
        if (p->operands[role] >= 0)
            data[role] = (char *)operands[p->operands[role]] + index * (plan->is_double ? 8 : 4);
    }
    int m = (int)ph_min(p->m - at->row, plan->call_rows);
    int n = (int)ph_min(p->n - at->column, plan->call_columns);
    int k = (int)ph_min(p->k - at->k, plan->call_depth);
    float beta = at->k > 0;
    if (plan->is_double)
        blas.dgemm(CblasRowMajor, plan->a.transposed, plan->b.transposed, m, n, k, 1, data[PH_A],
                   plan->a.pitch, data[PH_B], plan->b.pitch, beta, data[PH_Y], plan->y.pitch);
    else
        blas.sgemm(CblasRowMajor, plan->a.transposed, plan->b.transposed, m, n, k, 1, data[PH_A],
                   plan->a.pitch, data[PH_B], plan->b.pitch, beta, data[PH_Y], plan->y.pitch);
}

typedef struct blas_work {
    const blas_plan *plan;
    void *const *operands;
    const ph_stop *stop;
} blas_work;

static void multiply_block(void *context, size_t task, int thread)
{
    (void)thread;
    const blas_work *work = context;
    const blas_plan *plan = work->plan;
    int64_t band = (int64_t)task / plan->column_blocks;
    corner at = {.row = band % plan->row_blocks * plan->call_rows,
                 .column = (int64_t)task % plan->column_blocks * plan->call_columns};
    ph_product_offsets(&plan->product, band / plan->row_blocks, at.offsets);
    for (; at.k < plan->product.k && !ph_gives_up(work->stop); at.k += plan->call_depth)
        call(plan, work->operands, &at);
}

static int64_t task_count(const blas_plan *plan)
{
    return plan->product.matrices * plan->row_blocks * plan->column_blocks;
}

static phasor_status *run_openblas(const void *state, void *const *operands, const ph_run *run)
{
    return ph_run_tasks(run, (size_t)task_count(state), multiply_block,
                        &(blas_work){state, operands, run->stop});
}

/* ---- Choosing ---- */

static layout layout_of(ph_strides strides, int64_t rows, int64_t columns)
{
    if (strides.column == 1 && strides.row >= columns && strides.row <= INT_MAX)
        return (layout){CblasNoTrans, (int)strides.row};
    if (strides.row == 1 && strides.column >= rows && strides.column <= INT_MAX)
        return (layout){CblasTrans, (int)strides.column};
    return (layout){CblasNoTrans, 0};
}

static bool is_large(const ph_bound_step *step)
{
    const ph_array *a = ph_bound_input(step, PH_A), *b = ph_bound_input(step, PH_B);
    return ph_min(ph_min(ph_array_dim(a, -2), ph_array_dim(a, -1)), ph_array_dim(b, -1)) >=
               SMALLEST_SIDE &&
           !ph_array_is_constant(a) && !ph_array_is_constant(b);
}

static bool is_limited(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

/* OpenBLAS heeds no cap on the instruction set, and tries a failed mapping again for ever. */
static bool is_allowed(const ph_planning *planning)
{
    for (int isa = (int)planning->processor.isa + 1; isa < PH_ISA_COUNT; isa++)
        if (ph_isa_available((ph_isa)isa))
            return false;
    return !(planning->flags & PHASOR_NO_OPENBLAS) && !is_limited(RLIMIT_AS) &&
           !is_limited(RLIMIT_DATA);
}

static int64_t even_piece(int64_t extent, int64_t limit)
{
    return ph_round_up(ph_ceil_div(extent, ph_ceil_div(extent, limit)), 16);
}

bool ph_prepare_openblas_product(ph_planning *planning, const ph_bound_step *step,
                                 ph_kernel *kernel)
{
    if (!is_large(step) || ph_bound_input(step, PH_ADDEND) || !is_allowed(planning))
        return false;
    const phasor_type type = ph_bound_output(step, 0)->type;
    ph_product by_rows = ph_product_of(step);
    if (by_rows.strides[PH_Y].column != 1)
        ph_swap_product(&by_rows);
    const ph_product *product = &by_rows;
    blas_plan plan = {
        .is_double = type == PHASOR_FLOAT64,
        .a = layout_of(product->strides[PH_A], product->m, product->k),
        .b = layout_of(product->strides[PH_B], product->k, product->n),
        .y = layout_of(product->strides[PH_Y], product->m, product->n),
        .call_rows = even_piece(product->m, CALL_SIDE),
        .call_columns = even_piece(product->n, CALL_SIDE),
        .call_depth = even_piece(product->k, CALL_DEPTH_BYTES / (int64_t)phasor_type_size(type)),
        .product = *product,
    };
    plan.row_blocks = ph_ceil_div(product->m, plan.call_rows);
    plan.column_blocks = ph_ceil_div(product->n, plan.call_columns);
    if (!plan.a.pitch || !plan.b.pitch || !plan.y.pitch || plan.y.transposed != CblasNoTrans ||
        task_count(&plan) < FEWEST_TASKS || !library_helps(planning->processor.isa))
        return false;
    *kernel = (ph_kernel){.name = "gemm openblas",
                          .run = run_openblas,
                          .state = ph_region_copy(planning->plan, &plan, sizeof plan)};
    return true;
}

#else

bool ph_prepare_openblas_product(ph_planning *planning, const ph_bound_step *step,
                                 ph_kernel *kernel)
{
    (void)planning, (void)step, (void)kernel;
    return false;
}

#endif
