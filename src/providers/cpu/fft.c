/* PH_FFT: describes the step to the engine, and keeps its tables in the model's store. */
#include "providers/cpu/fft.h"

#include "providers/bands.h"
#include "providers/cpu/cpu.h"

enum { SIGNAL, WINDOW, BANK };

typedef struct fft_state {
    const ph_fft_job *job;
    bool windowed;
    int output;
} fft_state;

typedef struct runner {
    const ph_run *run;
    phasor_status *status;
} runner;

static void spread(void *context, size_t count, ph_task_fn *task, void *task_context)
{
    runner *self = context;
    if (!self->status)
        self->status = ph_run_tasks(self->run, count, task, task_context);
}

static phasor_status *run_fft(const void *state, void *const *operands, const ph_run *run)
{
    const fft_state *fft = state;
    runner tasks = {run, NULL};
    ph_fft_execute(fft->job, &(ph_fft_call){.in = operands[SIGNAL],
                                            .out = operands[fft->output],
                                            .window = fft->windowed ? operands[WINDOW] : NULL,
                                            .scratch = run->scratch,
                                            .spread = spread,
                                            .runner = &tasks});
    return tasks.status;
}

typedef struct bank_source {
    ph_planning *planning;
    const ph_array *view;
} bank_source;

static const void *build_bank(ph_region *memory, void *argument)
{
    const bank_source *source = argument;
    return ph_find_bands(source->planning, memory, source->view);
}

static const void *build_tables(ph_region *memory, void *argument)
{
    ph_named_tables *made = PH_NEW(memory, ph_named_tables);
    made->tables = ph_fft_tables_create(memory, argument);
    made->name = ph_region_format(memory, "fft: %s", ph_fft_describe(memory, made->tables));
    return made;
}

const ph_named_tables *ph_shared_fft_tables(ph_planning *planning, ph_fft_problem *problem)
{
    ph_fft_recipe recipe = ph_fft_choose(problem);
    ph_hash key = ph_hash_bytes(ph_hash_string((ph_hash){0}, "fft tables"), &recipe, sizeof recipe);
    return ph_shared_table(planning, key, build_tables, &recipe);
}

ph_fft_side ph_fft_side_of(const ph_array *view)
{
    ph_fft_side side = {.is_complex = ph_array_dim(view, -1) == 2, .count = ph_array_dim(view, -2)};
    side.part = side.is_complex ? ph_array_stride(view, -1) : 0;
    side.stride = side.count > 1 ? ph_array_stride(view, -2) : ph_array_dim(view, -1);
    for (int axis = 0; axis < view->shape.rank - 2; axis++)
        side.batch_strides[axis] = view->strides[axis];
    return side;
}

static ph_fft_problem problem_of(ph_planning *planning, const ph_bound_step *step)
{
    static const ph_fft_measure measures[] = {[PH_FFT_VALUES] = PH_MEASURE_REAL_PART,
                                              [PH_FFT_POWER] = PH_MEASURE_POWER,
                                              [PH_FFT_MAGNITUDE] = PH_MEASURE_MAGNITUDE};
    const ph_fft_params *params = step->params;
    const ph_array *y = ph_bound_output(step, 0), *bank = ph_bound_input(step, BANK);
    ph_fft_problem problem = {
        .processor = planning->processor,
        .is_double = y->type == PHASOR_FLOAT64,
        .inverse = params->kind == PH_FFT_INVERSE || params->kind == PH_FFT_COMPLEX_TO_REAL,
        .is_real = params->kind == PH_FFT_REAL_TO_COMPLEX || params->kind == PH_FFT_COMPLEX_TO_REAL,
        .length = params->length,
        .first = params->first,
        .scale = params->scale,
        .measure = measures[params->result],
        .logarithm = {params->logarithm.low, params->logarithm.high, params->logarithm.offset,
                      params->logarithm.factor},
        .in = ph_fft_side_of(ph_bound_input(step, SIGNAL)),
        .out = ph_fft_side_of(y),
        .batch_rank = y->shape.rank - 2,
    };
    for (int axis = 0; axis < problem.batch_rank; axis++)
        problem.batch[axis] = y->shape.dims[axis];
    if (bank)
        problem.bank =
            ph_shared(planning, ph_hash_array(ph_hash_string((ph_hash){0}, "fft bank"), bank),
                      build_bank, &(bank_source){planning, bank});
    /* A two-sided transform of a real signal, of which only one side is wanted. */
    int64_t end = problem.first + (bank ? problem.bank->bins : problem.out.count);
    if (!problem.inverse && !problem.in.is_complex && end <= problem.length / 2 + 1)
        problem.is_real = true;
    return problem;
}

static ph_kernel prepare_fft(ph_planning *planning, const ph_bound_step *step)
{
    ph_fft_problem problem = problem_of(planning, step);
    const ph_named_tables *shared = ph_shared_fft_tables(planning, &problem);
    fft_state *fft = PH_NEW(planning->plan, fft_state);
    *fft = (fft_state){ph_fft_job_create(planning->plan, &problem, shared->tables),
                       ph_bound_input(step, WINDOW) != NULL, step->input_count};
    return (ph_kernel){
        .name = shared->name,
        .run = run_fft,
        .state = fft,
        .scratch_bytes = fft->job->shared_bytes,
        .thread_scratch_bytes = fft->job->thread_bytes,
        .packed_inputs = problem.bank ? 1U << BANK : 0,
    };
}

static bool takes_view(const ph_planning *planning, const ph_bound_step *step, int operand,
                       const ph_array *view)
{
    (void)planning;
    (void)view;
    return operand != WINDOW || step->input_count <= WINDOW;
}

const ph_kernel_family ph_cpu_fft = {PH_FFT, takes_view, prepare_fft};
