/* Products of 32- and 64-bit integers, which wrap. Models use them on a few indices at most. */
#include "providers/cpu/gemm/product.h"
#include "providers/cpu/stop.h"

enum { STOP_PERIOD = 1 << 16 };

typedef struct integer_plan {
    ph_product product;
    phasor_type type;
} integer_plan;

typedef struct integer_job {
    const integer_plan *plan;
    void *const *operands;
    const ph_stop *stop;
} integer_job;

static uint64_t element(const integer_job *job, const int64_t *offsets, ph_role role, int64_t row,
                        int64_t column)
{
    const ph_product *product = &job->plan->product;
    const void *data = job->operands[product->operands[role]];
    ph_strides strides = product->strides[role];
    int64_t index = offsets[role] + row * strides.row + column * strides.column;
    return ph_type_in(job->plan->type, PH_TYPE(INT32) | PH_TYPE(UINT32))
               ? ((const uint32_t *)data)[index]
               : ((const uint64_t *)data)[index];
}

static void multiply_row(const integer_job *job, const int64_t *offsets, int64_t row,
                         ph_span columns)
{
    const ph_product *product = &job->plan->product;
    ph_strides y = product->strides[PH_Y];
    for (int64_t column = columns.first; column < columns.end; column++) {
        uint64_t sum =
            product->operands[PH_ADDEND] < 0 ? 0 : element(job, offsets, PH_ADDEND, row, column);
        for (int64_t i = 0; i < product->k; i++) {
            if (i % STOP_PERIOD == STOP_PERIOD - 1 && ph_gives_up(job->stop))
                return;
            sum += element(job, offsets, PH_A, row, i) * element(job, offsets, PH_B, i, column);
        }
        ph_store_int(job->plan->type, job->operands[product->operands[PH_Y]],
                     offsets[PH_Y] + row * y.row + column * y.column, (int64_t)sum);
    }
}

static void run_task(void *context, size_t task, int thread)
{
    (void)thread;
    const integer_job *job = context;
    ph_product_task part = ph_product_task_at(&job->plan->product, task);
    for (int64_t matrix = part.matrices.first; matrix < part.matrices.end; matrix++) {
        int64_t offsets[PH_ROLES];
        ph_product_offsets(&job->plan->product, matrix, offsets);
        for (int64_t row = part.rows.first; row < part.rows.end; row++)
            multiply_row(job, offsets, row, part.columns);
    }
}

static phasor_status *run_integers(const void *state, void *const *operands, const ph_run *run)
{
    integer_job job = {state, operands, run->stop};
    PH_TRY(ph_run_tasks(run, (size_t)job.plan->product.tasks, run_task, &job));
    return ph_check_stop(run->stop);
}

ph_kernel ph_prepare_integer_product(ph_planning *planning, const ph_bound_step *step)
{
    integer_plan *plan = PH_NEW(planning->plan, integer_plan);
    *plan = (integer_plan){ph_product_of(step), ph_bound_output(step, 0)->type};
    ph_product_split(&plan->product, 1, 1, 0.1);
    return (ph_kernel){.name = "gemm integers", .run = run_integers, .state = plan};
}
