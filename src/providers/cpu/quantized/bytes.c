/* PH_BYTE_PRODUCT, and PH_GEMM of bytes: cuts the work into blocks. */
#include "providers/cpu/cpu.h"
#include "providers/cpu/quantized/fit.h"
#include "providers/cpu/quantized/patches.h"

typedef struct byte_state {
    ph_byte_plan plan;
    const ph_byte_kernels *kernels;
    const ph_patch_plan *patches; /* may be NULL */
    int64_t b_reach;              /* from b's first element to the end of the farthest */
    /* Of a float factor, whose levels go to the step's scratch memory. */
    const ph_fit_loops *fit;
    ph_role fitted;
    uint64_t fitted_count;
    uint64_t a_offset, planes_offset, thread_bytes; /* a thread's scratch starts with a panel */
} byte_state;

typedef struct byte_job {
    const byte_state *state;
    const ph_run *run;
    char *operands[PH_ROLES];
    ph_fitted fitted;
} byte_job;

static void locate(const byte_job *job, const int64_t *offsets, int64_t row, int64_t column,
                   ph_byte_block *block)
{
    const ph_byte_plan *plan = block->plan;
    for (int role = 0; role < PH_ROLES; role++) {
        const ph_strides strides = plan->product.strides[role];
        const int64_t size = ph_type_in(plan->types[role], PH_BYTES) ? 1 : sizeof(float);
        const int64_t offset = offsets[role] + (role == PH_B ? 0 : row * strides.row) +
                               (role == PH_A ? 0 : column * strides.column);
        block->at[role] = job->operands[role] ? job->operands[role] + offset * size : NULL;
    }
}

static ph_byte_rows rows_in_place(const byte_job *job, const ph_byte_block *block)
{
    static const int64_t only_tap[] = {0};
    const ph_product *product = &block->plan->product;
    const ph_strides strides = product->strides[PH_B];
    return (ph_byte_rows){(const uint8_t *)block->at[PH_B],
                          strides.row,
                          1,
                          only_tap,
                          product->n == 1 && strides.row != 1 ? 1 : strides.column,
                          (const uint8_t *)job->operands[PH_B] + job->state->b_reach};
}

static void run_task(void *context, size_t task, int thread)
{
    const byte_job *job = context;
    const byte_state *s = job->state;
    const ph_product_task part = ph_product_task_at(&s->plan.product, task);
    char *scratch = ph_thread_scratch(job->run, s->fitted_count, s->thread_bytes, thread);
    ph_byte_block block = {&s->plan, .rows = part.rows.end - part.rows.first,
                           .fitted_scale = job->fitted.scale,
                           .a_words = (uint32_t *)(scratch + s->a_offset) - PH_LINE_HEAD,
                           .panel = (uint32_t *)scratch};
    for (int64_t matrix = part.matrices.first; matrix < part.matrices.end; matrix++) {
        int64_t offsets[PH_ROLES];
        ph_product_offsets(&s->plan.product, matrix, offsets);
        for (int64_t column = part.columns.first; column < part.columns.end;
             column += block.columns) {
            block.columns =
                ph_min(part.columns.end - column, s->patches ? s->patches->stretch : INT64_MAX);
            locate(job, offsets, part.rows.first, column, &block);
            if (column == part.columns.first)
                s->kernels->pack_a(&block);
            const uint8_t *zero = (const uint8_t *)block.at[PH_B_ZERO];
            block.b = s->patches ? ph_stage_patches(s->patches, (const uint8_t *)block.at[PH_B],
                                                    zero ? *zero : 0, column, block.columns,
                                                    (uint8_t *)scratch + s->planes_offset)
                                 : rows_in_place(job, &block);
            s->kernels->multiply(&block);
        }
    }
}

static phasor_status *run_bytes(const void *state, void *const *operands, const ph_run *run)
{
    const byte_state *s = state;
    const ph_product *product = &s->plan.product;
    byte_job job = {s, run, .fitted.scale = 1};
    for (int role = 0; role < PH_ROLES; role++)
        job.operands[role] = product->operands[role] < 0 ? NULL : operands[product->operands[role]];
    if (s->fit) {
        PH_TRY(ph_fit_bytes(s->fit, run, (const float *)job.operands[s->fitted],
                            (int64_t)s->fitted_count, run->scratch, &job.fitted));
        job.operands[s->fitted] = run->scratch;
        job.operands[s->fitted == PH_A ? PH_A_ZERO : PH_B_ZERO] = (char *)&job.fitted.zero;
    }
    return ph_run_tasks(run, (size_t)product->tasks, run_task, &job);
}

/* In cycles. What is contiguous on neither axis moves an element at a time. */
static double cost(const ph_byte_kernels *kernels, const ph_product *product)
{
    const double m = (double)product->m, n = (double)product->n, k = (double)product->k;
    const double vector = 1.0 / (kernels->lanes * kernels->word_steps);
    const ph_strides b = product->strides[PH_B];
    double total = m * (double)ph_round_up(product->n, kernels->lanes) * k * vector + 20 * m;
    total += m * k * (product->strides[PH_A].column == 1 ? 2 * vector : 1);
    total += m * n * (product->strides[PH_Y].column == 1 ? 4.0 / kernels->lanes : 2);
    return total + k * n * (b.column == 1 ? 4 * vector : b.row == 1 ? 8 * vector : 1);
}

static ph_product cheaper_way_round(const ph_byte_kernels *kernels, const ph_bound_step *step)
{
    ph_product given = ph_product_of(step), swapped = given;
    ph_swap_product(&swapped);
    return cost(kernels, &swapped) < cost(kernels, &given) ? swapped : given;
}

/* The patches are staged from the first element of a group's channels. */
static ph_product product_of_patches(const ph_bound_step *step)
{
    ph_product product = ph_unfolded_product_of(step);
    product.strides[PH_B] = (ph_strides){0};
    return product;
}

static void note_operands(ph_planning *planning, const ph_bound_step *step, byte_state *s)
{
    ph_byte_plan *plan = &s->plan;
    for (ph_role role = 0; role < PH_ROLES; role++) {
        const ph_array *view = ph_product_view(&plan->product, step, role);
        plan->types[role] = view ? view->type : PHASOR_UNDEFINED;
        if (role > PH_B || plan->types[role] != PHASOR_FLOAT32 || !plan->product.k)
            continue;
        plan->types[role] = PHASOR_UINT8;
        s->fit = ph_fit_variant(planning->processor.isa);
        s->fitted = role;
        s->fitted_count = ph_array_count(view);
    }
    const ph_array *b = ph_product_view(&plan->product, step, PH_B);
    s->b_reach = 1;
    for (int axis = 0; axis < b->shape.rank; axis++)
        s->b_reach += ph_max((b->shape.dims[axis] - 1) * b->strides[axis], 0);
}

static void plan_scratch(byte_state *s)
{
    ph_byte_plan *plan = &s->plan;
    const int64_t lanes = s->kernels->lanes;
    plan->words = ph_ceil_div(plan->product.k, s->kernels->word_steps);
    const int64_t whole_words = ph_round_up(plan->words, lanes);
    plan->a_pitch = whole_words + ph_max(lanes, 2 * PH_LINE_HEAD);
    s->a_offset =
        ph_align((PH_LINE_HEAD + whole_words) * s->kernels->panel_width * sizeof(uint32_t)) +
        PH_ALIGNMENT;
    s->planes_offset = s->a_offset + ph_align(ph_size_mul(plan->product.task_rows,
                                                          plan->a_pitch * sizeof(uint32_t)));
    s->thread_bytes = ph_size_add(s->planes_offset, s->patches ? s->patches->bytes : 0);
}

ph_kernel ph_prepare_byte_product(ph_planning *planning, const ph_bound_step *step)
{
    static const ph_byte_product_params plain = {.y_scale = 1};
    const ph_byte_product_params *params = step->primitive == PH_GEMM ? &plain : step->params;
    const ph_byte_kernels *kernels = ph_byte_variant(planning->processor.isa);
    const bool has_dots = planning->processor.has_byte_dots && kernels->with_dots,
               convolves = params->patches.rank;
    kernels = has_dots ? kernels->with_dots : kernels;
    byte_state *s = PH_NEW(planning->plan, byte_state);
    s->kernels = kernels;
    s->plan =
        (ph_byte_plan){convolves ? product_of_patches(step) : cheaper_way_round(kernels, step),
                       .activation = params->activation, .y_scale = (float)params->y_scale,
                       .y_zero = (float)params->y_zero};
    ph_product *product = &s->plan.product;
    note_operands(planning, step, s);
    /* Each task packs its rows of a, so it takes several panels. */
    ph_product_split(product, PH_BYTE_TILE_ROWS, 4 * (int64_t)kernels->panel_width,
                     kernels->lanes * kernels->word_steps);
    if (convolves)
        s->patches = ph_plan_patches(planning, &params->patches, step->operands[PH_B],
                                     product->task_columns, kernels->panel_width);
    plan_scratch(s);
    static const char *const names[2][2] = {{"gemm bytes", "gemm bytes, dots"},
                                            {"conv bytes", "conv bytes, dots"}};
    return (ph_kernel){.name = names[convolves][has_dots],
                       .run = run_bytes,
                       .state = s,
                       .scratch_bytes = s->fitted_count,
                       .thread_scratch_bytes = s->thread_bytes};
}

static bool takes_view(const ph_planning *planning, const ph_bound_step *step, int operand,
                       const ph_array *view)
{
    (void)planning, (void)step;
    return operand > PH_B || view->type != PHASOR_FLOAT32;
}

const ph_kernel_family ph_cpu_byte_product = {PH_BYTE_PRODUCT, takes_view, ph_prepare_byte_product};
