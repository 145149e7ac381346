#include "providers/cpu/quantized/packed.h"

#include "providers/cpu/cpu.h"
#include "providers/cpu/tile/tiles.h"

enum { TASK_TERMS = 1 << 22 };

typedef struct packed_state {
    const ph_packed_loops *loops;
    ph_packed_weights weights;
    ph_kernel products[2][2]; /* by whether the rows, and the chunk, are a shorter last part */
    int64_t rows, task_rows, columns, chunk, task_columns;
    int64_t a_pitch;
    ph_strides addend, y;
    ph_task_fn *task;
    ph_activation activation;
    uint64_t chunk_bytes, thread_bytes;
} packed_state;

typedef struct packed_job {
    const packed_state *state;
    void *const *operands;
    const ph_run *run;
} packed_job;

static float activated(const ph_activation *activation, float y)
{
    if (activation->kind == PH_ACTIVATION_CLAMP) {
        y = y < (float)activation->low ? (float)activation->low : y;
        return y > (float)activation->high ? (float)activation->high : y;
    }
    return activation->kind == PH_ACTIVATION_LEAKY && y < 0 ? y * (float)activation->slope : y;
}

static void multiply_few_rows(void *context, size_t task, int thread)
{
    const packed_job *job = context;
    const packed_state *s = job->state;
    const int64_t first = (int64_t)task * s->task_columns,
                  end = ph_min(first + s->task_columns, s->columns);
    const float *a = job->operands[PH_A], *addend = job->operands[PH_ADDEND];
    float *y = job->operands[PH_PACKED_Y], sums[PH_MOST_PACKED_COLUMNS];
    (void)thread;
    for (int64_t row = 0; row < s->rows; row++) {
        s->loops->expand(&s->weights, job->operands, (ph_span){first, end}, a + row * s->a_pitch,
                         sums);
        for (int64_t n = first; n < end; n++) {
            const float sum = sums[n - first];
            y[row * s->y.row + n * s->y.column] =
                activated(&s->activation,
                          addend ? sum + addend[row * s->addend.row + n * s->addend.column] : sum);
        }
    }
}

static void multiply_chunks(void *context, size_t task, int thread)
{
    const packed_job *job = context;
    const packed_state *s = job->state;
    float *expanded = ph_thread_scratch(job->run, 0, s->thread_bytes, thread);
    const int64_t across = ph_ceil_div(s->columns, s->task_columns);
    const int64_t row = (int64_t)task / across * s->task_rows,
                  start = (int64_t)task % across * s->task_columns;
    const int64_t end = ph_min(start + s->task_columns, s->columns);
    float *a = job->operands[PH_A], *addend = job->operands[PH_ADDEND],
          *y = job->operands[PH_PACKED_Y];
    /* With no threads and no way to stop, a product cannot fail. */
    const ph_run alone = {.scratch = (char *)expanded + s->chunk_bytes};
    for (int64_t first = start; first < end; first += s->chunk) {
        const ph_kernel *product =
            &s->products[s->rows - row < s->task_rows][end - first < s->chunk];
        void *operands[] = {a + row * s->a_pitch, expanded,
                            addend ? addend + row * s->addend.row + first * s->addend.column : NULL,
                            y + row * s->y.row + first * s->y.column};
        s->loops->expand(&s->weights, job->operands,
                         (ph_span){first, ph_min(first + s->chunk, end)}, NULL, expanded);
        (void)product->run(product->state, operands, &alone);
    }
}

static phasor_status *run_packed(const void *state, void *const *operands, const ph_run *run)
{
    const packed_state *s = state;
    const int64_t tasks =
        ph_ceil_div(s->rows, s->task_rows) * ph_ceil_div(s->columns, s->task_columns);
    return ph_run_tasks(run, (size_t)tasks, s->task, &(packed_job){s, operands, run});
}

static ph_strides strides_of(const ph_array *matrix)
{
    return matrix ? (ph_strides){matrix->strides[0], matrix->strides[1]} : (ph_strides){0};
}

static ph_packed_weights weights_of(const ph_bound_step *step)
{
    const ph_packed_gemm_params *params = step->params;
    const ph_array *levels = step->operands[PH_B], *zero = step->operands[PH_PACKED_ZERO];
    const phasor_type nibble = levels->type == PHASOR_INT8 ? PHASOR_INT4 : PHASOR_UINT4;
    return (ph_packed_weights){
        params->has_nibbles ? nibble : levels->type,
        params->runs_along_n,
        ph_array_dim(step->operands[PH_A], 1),
        ph_array_dim(levels, 1) * (params->has_nibbles && !params->runs_along_n ? 2 : 1),
        levels->strides[params->runs_along_n ? 1 : 2] * (int64_t)phasor_type_size(levels->type),
        .scale = strides_of(step->operands[PH_PACKED_SCALE]),
        .zero = strides_of(zero),
        .zero_type = zero ? zero->type : PHASOR_UNDEFINED};
}

/* Nothing here is a constant to the product, so it keeps no packed copy. */
static ph_kernel product_with_chunk(const ph_planning *planning, const ph_bound_step *step,
                                    const ph_packed_weights *w, int64_t rows, int64_t columns)
{
    const ph_array *addend = step->operands[PH_ADDEND];
    ph_buffer changing = {0};
    ph_array arrays[] = {*step->operands[PH_A],
                         {.type = PHASOR_FLOAT32, .strides = {1, 1}},
                         addend ? *addend : (ph_array){0},
                         *step->operands[PH_PACKED_Y]};
    arrays[PH_B].strides[!w->runs_along_n] = w->expanded_pitch;
    for (size_t i = 0; i < PH_COUNT(arrays); i++) {
        arrays[i].buffer = &changing;
        arrays[i].shape = PH_SHAPE(i == PH_B ? w->depth : rows, i == PH_A ? w->depth : columns);
    }
    const ph_array *operands[] = {arrays, arrays + 1, addend ? arrays + 2 : NULL, arrays + 3};
    const ph_gemm_params params = {((const ph_packed_gemm_params *)step->params)->activation};
    ph_planning alone = *planning;
    alone.threads = 1;
    alone.flags |= PHASOR_NO_OPENBLAS;
    return ph_prepare_real_product(
        &alone, &(ph_bound_step){PH_GEMM, &params, sizeof params, 3, 1, operands, step->node});
}

static int64_t chunk_columns(const ph_processor *processor, const ph_packed_weights *w)
{
    enum { PANEL = 64, MOST_PANELS = 4 };
    return PANEL *
           ph_clamp(processor->second_cache / 4 / (w->depth * (int64_t)sizeof(float)) / PANEL, 1,
                    MOST_PANELS);
}

static ph_kernel prepare_few_rows(const ph_bound_step *step, packed_state *s)
{
    enum { WHOLE_VECTORS = 64 };
    const int64_t most = s->weights.runs_along_n ? PH_MOST_PACKED_COLUMNS
                                                 : ph_clamp(TASK_TERMS / 16 / s->weights.depth, 1,
                                                            PH_MOST_PACKED_COLUMNS);
    s->activation = ((const ph_packed_gemm_params *)step->params)->activation;
    s->task_columns =
        ph_round_up(ph_ceil_div(s->columns, ph_ceil_div(s->columns, most)), WHOLE_VECTORS);
    s->task_rows = s->rows;
    s->task = multiply_few_rows;
    return (ph_kernel){.name = "gemm expanding, by rows", .run = run_packed, .state = s};
}

static ph_kernel prepare_packed(ph_planning *planning, const ph_bound_step *step)
{
    enum {
        LINE = PH_ALIGNMENT / sizeof(float),
        FEW_ROWS = 3,
        MOST_ROWS = 480,
        ROWS_OF_EXPANDING = 8
    };
    const ph_array *y = step->operands[PH_PACKED_Y];
    packed_state *s = PH_NEW(planning->plan, packed_state);
    *s = (packed_state){ph_packed_variant(planning->processor.isa),
                        weights_of(step),
                        .rows = ph_array_dim(y, 0),
                        .columns = ph_array_dim(y, 1),
                        .a_pitch = step->operands[PH_A]->strides[0],
                        .addend = strides_of(step->operands[PH_ADDEND]),
                        .y = strides_of(y)};
    if (s->rows <= FEW_ROWS && step->operands[PH_A]->strides[1] == 1)
        return prepare_few_rows(step, s);
    ph_packed_weights *w = &s->weights;
    s->task = multiply_chunks;
    s->task_rows = ph_ceil_div(s->rows, ph_ceil_div(s->rows, MOST_ROWS));
    s->chunk = ph_min(chunk_columns(&planning->processor, w), s->columns);
    s->task_columns =
        ph_round_up(TASK_TERMS / w->depth / (s->task_rows + ROWS_OF_EXPANDING) + 1, s->chunk);
    w->expanded_pitch =
        w->runs_along_n ? ph_round_up(s->chunk, LINE) : ph_round_up(w->depth, LINE) | LINE;
    s->chunk_bytes =
        ph_size_mul(w->expanded_pitch * sizeof(float), w->runs_along_n ? w->depth : s->chunk);
    const int64_t heights[] = {s->task_rows, s->rows % s->task_rows},
                  widths[] = {s->chunk, s->columns % s->chunk};
    for (int i = 0; i < 4; i++) {
        const int64_t rows = heights[i / 2], columns = widths[i % 2];
        if (!rows || !columns)
            continue;
        s->products[i / 2][i % 2] = product_with_chunk(planning, step, w, rows, columns);
        const uint64_t bytes =
            ph_size_add(s->chunk_bytes, ph_scratch_bytes(&s->products[i / 2][i % 2], 1));
        s->thread_bytes = bytes > s->thread_bytes ? bytes : s->thread_bytes;
    }
    return (ph_kernel){.name = "gemm expanding",
                       .run = run_packed,
                       .state = s,
                       .thread_scratch_bytes = s->thread_bytes};
}

const ph_kernel_family ph_cpu_packed_gemm = {PH_PACKED_GEMM, ph_takes_any_view, prepare_packed};
