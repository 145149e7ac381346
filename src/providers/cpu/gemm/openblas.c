#define _GNU_SOURCE /* for the thread's affinity */
#include "config.h"

#include "providers/cpu/gemm/openblas.h"

#ifdef HAVE_OPENBLAS
#include <cblas.h>
#include <dlfcn.h>
#include <limits.h>
#include <sched.h>
#include <strings.h>
#include <sys/resource.h>

/* Below this, and with a constant factor at any size, our own kernels measure as fast or faster. */
enum { SMALLEST_SIDE = 512 };
/* A call cannot be cancelled, and OpenBLAS's buffers grow with it. One of these takes milliseconds
 * and two megabytes. */
enum { CALL_SIDE = 1024, CALL_DEPTH_BYTES = 1536 };

typedef struct library {
    __typeof__(cblas_sgemm) *sgemm;
    __typeof__(cblas_dgemm) *dgemm;
} library;

/* ---- Loading ---- */

#define FUNCTION(handle, name) ((__typeof__(name) *)dlsym(handle, #name))

static const char file_name[] = "libopenblas.so.0";

/* OpenBLAS starts a thread for each processor that the loading thread may use. */
static void *load_without_threads(void)
{
#ifdef __linux__
    cpu_set_t allowed, one;
    int processor = sched_getcpu();
    if (processor < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return NULL;
    CPU_ZERO(&one);
    CPU_SET(processor, &one);
    if (sched_setaffinity(0, sizeof one, &one) != 0)
        return NULL;
    void *handle = dlopen(file_name, RTLD_NOW | RTLD_LOCAL);
    (void)sched_setaffinity(0, sizeof allowed, &allowed);
    return handle;
#else
    return NULL;
#endif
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

/* NULL if it is missing or would not help. It stays loaded, and no setting of it is ever changed:
 * a copy that the host runs on several threads is left to the host. */
static const void *open_library(ph_region *memory, void *isa)
{
    library *blas = PH_NEW(memory, library);
    void *handle = dlopen(file_name, RTLD_NOW | RTLD_LOCAL | RTLD_NOLOAD);
    if (!handle)
        handle = load_without_threads();
    if (!handle)
        return NULL;
    *blas = (library){FUNCTION(handle, cblas_sgemm), FUNCTION(handle, cblas_dgemm)};
    int (*threads)(void) = FUNCTION(handle, openblas_get_num_threads);
    int (*is_parallel)(void) = FUNCTION(handle, openblas_get_parallel);
    char *(*core)(void) = FUNCTION(handle, openblas_get_corename);
    /* A build with no threading may have no locks either, and sessions run side by side. */
    bool helps = blas->sgemm && blas->dgemm && threads && is_parallel && core && is_parallel() &&
                 threads() == 1 && is_as_wide_as(*(const ph_isa *)isa, core());
    return helps ? blas : NULL;
}

/* ---- Running ---- */

typedef struct layout {
    enum CBLAS_TRANSPOSE transposed;
    int pitch; /* 0 if BLAS cannot express the strides */
} layout;

typedef struct blas_plan {
    library blas;
    bool is_double;
    layout a, b, y;
    int64_t call_rows, call_columns, call_depth;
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
        plan->blas.dgemm(CblasRowMajor, plan->a.transposed, plan->b.transposed, m, n, k, 1,
                         data[PH_A], plan->a.pitch, data[PH_B], plan->b.pitch, beta, data[PH_Y],
                         plan->y.pitch);
    else
        plan->blas.sgemm(CblasRowMajor, plan->a.transposed, plan->b.transposed, m, n, k, 1,
                         data[PH_A], plan->a.pitch, data[PH_B], plan->b.pitch, beta, data[PH_Y],
                         plan->y.pitch);
}

static phasor_status *run_openblas(const void *state, void *const *operands, const ph_run *run)
{
    const blas_plan *plan = state;
    const ph_product *product = &plan->product;
    corner at;
    for (int64_t matrix = 0; matrix < product->matrices; matrix++) {
        ph_product_offsets(product, matrix, at.offsets);
        for (at.row = 0; at.row < product->m; at.row += plan->call_rows)
            for (at.column = 0; at.column < product->n; at.column += plan->call_columns)
                for (at.k = 0; at.k < product->k; at.k += plan->call_depth) {
                    PH_TRY(ph_check_stop(run->stop));
                    call(plan, operands, &at);
                }
    }
    return NULL;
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

static bool is_large(const ph_step *step)
{
    const ph_view *a = ph_step_input(step, PH_A), *b = ph_step_input(step, PH_B);
    return ph_min(ph_min(ph_dim(a, -2), ph_dim(a, -1)), ph_dim(b, -1)) >= SMALLEST_SIDE &&
           !ph_is_constant(a) && !ph_is_constant(b);
}

static bool is_limited(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) != 0 || limit.rlim_cur != RLIM_INFINITY;
}

/* OpenBLAS heeds no cap on the instruction set, and tries a failed mapping again for ever. */
static bool is_allowed(const ph_planning *planning)
{
    for (int isa = (int)planning->isa + 1; isa < PH_ISA_COUNT; isa++)
        if (ph_isa_available((ph_isa)isa))
            return false;
    return !(planning->flags & PHASOR_NO_OPENBLAS) && planning->threads <= 1 &&
           !is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA);
}

static int64_t even_piece(int64_t extent, int64_t limit)
{
    return ph_round_up(ph_ceil_div(extent, ph_ceil_div(extent, limit)), 16);
}

bool ph_prepare_openblas_product(ph_planning *planning, const ph_step *step, ph_kernel *kernel)
{
    if (!is_large(step) || ph_step_input(step, PH_ADDEND) || !is_allowed(planning))
        return false;
    const phasor_type type = ph_step_output(step, 0)->type;
    const ph_product given = ph_product_of(step), swapped = ph_product_swapped(&given);
    const ph_product *product = given.strides[PH_Y].column == 1 ? &given : &swapped;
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
    if (!plan.a.pitch || !plan.b.pitch || !plan.y.pitch || plan.y.transposed != CblasNoTrans)
        return false;
    const library *blas =
        ph_shared(planning, ph_hash_string((ph_hash){0}, "openblas"), open_library, &planning->isa);
    if (!blas)
        return false;
    plan.blas = *blas;
    *kernel = (ph_kernel){.name = "gemm openblas",
                          .run = run_openblas,
                          .state = ph_region_copy(planning->plan, &plan, sizeof plan)};
    return true;
}

#else

bool ph_prepare_openblas_product(ph_planning *planning, const ph_step *step, ph_kernel *kernel)
{
    (void)planning, (void)step, (void)kernel;
    return false;
}

#endif
