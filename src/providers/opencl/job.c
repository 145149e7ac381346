/* A step's launches: listing them while planning, and enqueuing them in a run. */
#include <inttypes.h>

#include "providers/opencl/program.h"
#include "providers/opencl/queue.h"

typedef struct argument {
    enum { OPERAND, SCRATCH, TABLE, FAULT, VALUE } kind;
    const void *data; /* a table, or a value; NULL for local memory */
    size_t number;    /* an operand's, an offset, or a value's size */
} argument;

typedef struct launch {
    const ph_cl_function *function;
    int64_t groups, group_size, local_bytes;
    double group_operations;
    bool may_split;
    PH_LIST(argument) arguments;
} launch;

struct ph_cl_job {
    PH_LIST(launch) launches;
    size_t scratch_bytes;
    ph_cl_reporter reporter;

    /* Only while planning */
    ph_planning *planning;
    const ph_bound_step *step;
};

/* ---- Running ---- */

static phasor_status *set_arguments(const ph_cl_queue *queue, cl_kernel kernel, const launch *call,
                                    void *const *operands, cl_int reporter)
{
    cl_uint index = 0;
    for (size_t i = 0; i < call->arguments.count; i++) {
        const argument *given = &call->arguments.items[i];
        ph_cl_place place = {.offset = given->number};
        switch (given->kind) {
        case VALUE:
            PH_TRY(PH_CL(SetKernelArg, kernel, index++, given->number, given->data));
            continue;
        case OPERAND:
            place = ph_cl_locate(queue, operands[given->number]);
            break;
        case SCRATCH:
            place.buffer = queue->scratch.buffer;
            break;
        case TABLE:
            place.buffer = given->data ? ((const ph_cl_table *)given->data)->block.buffer : NULL;
            break;
        case FAULT:
            place = (ph_cl_place){queue->fault.buffer, (cl_ulong)reporter};
            break;
        }
        PH_TRY(PH_CL(SetKernelArg, kernel, index++, sizeof(cl_mem), &place.buffer));
        PH_TRY(PH_CL(SetKernelArg, kernel, index++, sizeof place.offset, &place.offset));
    }
    return NULL;
}

/* What is enqueued cannot be taken back. So a run can be stopped, and a display's watchdog stays
 * calm, only if no more than some tens of milliseconds of work are in flight. */
static double longest_backlog(const ph_cl_queue *queue)
{
    const ph_cl_limits *limits = &ph_cl_queue_device(queue)->limits;
    return (double)limits->compute_units * (limits->is_cpu ? 0x1p27 : 0x1p29);
}

static phasor_status *enqueue(const ph_cl_job *job, const launch *call, void *const *operands,
                              const ph_run *run)
{
    ph_cl_queue *queue = (ph_cl_queue *)run->queue;
    cl_kernel kernel = NULL;
    PH_TRY(ph_cl_kernel_of(queue, call->function, &kernel));
    double backlog = longest_backlog(queue);
    int64_t fewest = 8 * ph_cl_queue_device(queue)->limits.compute_units;
    int64_t part = call->may_split ? ph_max((int64_t)(backlog / call->group_operations), fewest)
                                   : call->groups;
    for (int64_t first = 0; first < call->groups; first += part) {
        if (queue->backlog >= backlog) {
            PH_TRY(ph_cl_finish(&queue->base));
            PH_TRY(ph_check_stop(run->stop));
        }
        cl_int reporter = 0;
        if (job->reporter.explain)
            PH_TRY(ph_cl_add_reporter(queue, job->reporter, &reporter));
        PH_TRY(set_arguments(queue, kernel, call, operands, reporter));
        int64_t groups = ph_min(part, call->groups - first);
        size_t local = (size_t)call->group_size, global = (size_t)groups * local,
               offset = (size_t)first * local;
        queue->is_busy = true;
        queue->backlog += (double)groups * call->group_operations;
        PH_TRY(PH_CL(EnqueueNDRangeKernel, queue->commands, kernel, 1, first ? &offset : NULL,
                     &global, &local, 0, NULL, NULL));
    }
    return NULL;
}

static phasor_status *run_job(const void *state, void *const *operands, const ph_run *run)
{
    const ph_cl_job *job = state;
    ph_cl_queue *queue = (ph_cl_queue *)run->queue;
    PH_TRY(ph_cl_block_reserve(&queue->scratch, ph_cl_queue_device(queue), queue->heap,
                               job->scratch_bytes));
    for (size_t i = 0; i < job->launches.count; i++)
        PH_TRY(enqueue(job, &job->launches.items[i], operands, run));
    return NULL;
}

/* ---- Listing ---- */

ph_cl_job *ph_cl_begin(ph_planning *planning, const ph_bound_step *step)
{
    ph_cl_job *job = PH_NEW(planning->plan, ph_cl_job);
    job->planning = planning;
    job->step = step;
    return job;
}

size_t ph_cl_reserve_scratch(ph_cl_job *job, size_t bytes)
{
    size_t offset = job->scratch_bytes;
    job->scratch_bytes += (size_t)ph_round_up((int64_t)bytes, 256);
    return offset;
}

void ph_cl_launch(ph_cl_job *job, const ph_cl_function *function, int64_t groups,
                  int64_t group_size)
{
    enum { USUAL_OPERATIONS = 100 };
    PH_APPEND(job->planning->plan, job->launches,
              (launch){.function = function,
                       .groups = groups,
                       .group_size = group_size,
                       .local_bytes = function->local_bytes,
                       .group_operations = (double)group_size * USUAL_OPERATIONS});
}

static launch *latest(const ph_cl_job *job)
{
    return &job->launches.items[job->launches.count - 1];
}

void ph_cl_weigh(ph_cl_job *job, double item_operations)
{
    launch *call = latest(job);
    call->group_operations = (double)call->group_size * (item_operations + 1);
    call->may_split = true;
}

static void pass(ph_cl_job *job, argument given)
{
    PH_APPEND(job->planning->plan, latest(job)->arguments, given);
}

void ph_cl_pass_operand(ph_cl_job *job, int operand)
{
    const ph_array *view = job->step->operands[operand];
    if (!view || view->buffer->bytes == 0)
        ph_cl_pass_nothing(job);
    else if (ph_array_is_constant(view))
        pass(job, (argument){TABLE, ph_cl_constant_table(job->planning, view->buffer),
                             (size_t)view->offset * phasor_type_size(view->type)});
    else
        pass(job, (argument){OPERAND, NULL, (size_t)operand});
}

void ph_cl_pass_nothing(ph_cl_job *job)
{
    pass(job, (argument){.kind = TABLE});
}

void ph_cl_pass_input(ph_cl_job *job, int input)
{
    if (input < job->step->input_count)
        ph_cl_pass_operand(job, input);
    else
        ph_cl_pass_nothing(job);
}

void ph_cl_pass_scratch(ph_cl_job *job, size_t offset)
{
    pass(job, (argument){SCRATCH, NULL, offset});
}

void ph_cl_pass_table(ph_cl_job *job, const ph_cl_table *table)
{
    pass(job, (argument){TABLE, table, 0});
}

void ph_cl_pass_fault(ph_cl_job *job, phasor_status *(*explain)(int64_t first, int64_t second))
{
    job->reporter = (ph_cl_reporter){explain, job->step->node};
    pass(job, (argument){.kind = FAULT});
}

void ph_cl_pass_bytes(ph_cl_job *job, const void *bytes, size_t size)
{
    pass(job, (argument){VALUE, ph_region_copy(job->planning->plan, bytes, size), size});
}

void ph_cl_pass_int(ph_cl_job *job, int64_t value)
{
    ph_cl_pass_bytes(job, &(cl_int){(cl_int)value}, sizeof(cl_int));
}

void ph_cl_pass_real(ph_cl_job *job, phasor_type type, double value)
{
    if (type == PHASOR_FLOAT64)
        ph_cl_pass_bytes(job, &value, sizeof value);
    else
        ph_cl_pass_bytes(job, &(float){(float)value}, sizeof(float));
}

void ph_cl_pass_local(ph_cl_job *job, size_t bytes)
{
    latest(job)->local_bytes += (int64_t)bytes;
    pass(job, (argument){VALUE, NULL, bytes});
}

static void check_local_memory(const ph_cl_job *job, const launch *call)
{
    const ph_cl_device *device = ph_cl_device_of(job->planning);
    if (call->local_bytes > device->limits.local_bytes)
        ph_throwf(job->planning->trap, PHASOR_DEVICE_ERROR,
                  "the kernel %s needs %" PRId64 " bytes of local memory, but '%s' has %" PRId64,
                  call->function->name, call->local_bytes, device->facts.name,
                  device->limits.local_bytes);
}

ph_kernel ph_cl_end(ph_cl_job *job, const char *name)
{
    ph_kernel kernel = {
        .name = ph_region_string(job->planning->plan, name), .run = run_job, .state = job};
    for (size_t i = 0; i < job->launches.count; i++)
        check_local_memory(job, &job->launches.items[i]);
    for (int i = 0; i < job->step->input_count && i < 32; i++)
        if (job->step->operands[i] && ph_array_is_constant(job->step->operands[i]))
            kernel.packed_inputs |= 1U << i;
    job->planning = NULL;
    job->step = NULL;
    return kernel;
}

int64_t ph_cl_unmet_group_limit(const ph_kernel *kernel)
{
    const ph_cl_job *job = kernel->state;
    for (size_t i = 0; i < job->launches.count; i++)
        if (job->launches.items[i].group_size > job->launches.items[i].function->group_size)
            return job->launches.items[i].function->group_size;
    return 0;
}
