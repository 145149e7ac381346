/* The loop over steps, directions, slices and sequences. */
#include <inttypes.h>

#include "providers/cpu/gemm/tiles.h"
#include "providers/cpu/recurrent/gates.h"
#include "providers/cpu/recurrent/shares.h"

typedef struct job {
    const ph_cell_plan *plan;
    void *const *operands;
    const ph_run *run;
    const real *weights;
    real *state; /* [direction][row][PH_STATE_VECTORS][slices * LANES] */
    ph_span steps;
} job;

enum { H, OWN };

/* Row 0 of one direction of an operand, or NULL. */
PH_INLINE real *operand(const job *work, int role, int64_t direction)
{
    const ph_cell_operand *layout = &work->plan->operands[role];
    return layout->place < 0
               ? NULL
               : (real *)work->operands[layout->place] + direction * layout->direction;
}

PH_INLINE int64_t length_of(const job *work, int64_t row)
{
    const ph_cell_operand *lengths = &work->plan->operands[PH_RECURRENT_LENGTHS];
    return lengths->place < 0
               ? work->plan->steps
               : ((const int32_t *)work->operands[lengths->place])[row * lengths->unit];
}

PH_INLINE real *state_of(const job *work, int64_t direction, int64_t row, int64_t part)
{
    const ph_cell_plan *plan = work->plan;
    return work->state +
           ((direction * plan->batch + row) * PH_STATE_VECTORS + part) * plan->slices * LANES;
}

/* Where a sequence is, in its next step. */
typedef struct cursor {
    const real *x;
    real *y; /* may be NULL */
    vec *state;
    int64_t x_step, y_step, length, direction;
} cursor;

/* Some rows of one or both directions, which take their steps together. */
typedef struct block {
    const job *work;
    ph_span directions, rows;
    vec *sums; /* [sequence][slice][gate] */
    cursor sequences[2 * PH_MAX_BLOCK_ROWS], *end;
} block;

static void open_block(block *b)
{
    const job *work = b->work;
    const ph_cell_plan *plan = work->plan;
    const ph_cell_operand x = plan->operands[PH_RECURRENT_X], y = plan->operands[PH_SEQUENCE];
    cursor *next = b->sequences;
    for (int64_t direction = b->directions.first; direction < b->directions.end; direction++) {
        const real *inputs = operand(work, PH_RECURRENT_X, direction);
        real *outputs = operand(work, PH_SEQUENCE, direction);
        int64_t sense = plan->params.backward >> direction & 1 ? -1 : 1;
        for (int64_t row = b->rows.first; row < b->rows.end; row++) {
            int64_t length = length_of(work, row), time = work->steps.first;
            if (sense < 0 && time < length)
                time = length - 1 - time;
            *next++ = (cursor){inputs + row * x.row + time * x.step,
                               outputs ? outputs + row * y.row + time * y.step : NULL,
                               (vec *)state_of(work, direction, row, H),
                               sense * x.step,
                               sense * y.step,
                               length,
                               direction};
        }
    }
    b->end = next;
}

/* `gates` of the cell's, from `first` on, of h or of the cell's own vector. */
PH_INLINE void share_state(const block *b, ph_cell cell, bool is_narrow, int first, int gates,
                           int part, int64_t step)
{
    const ph_cell_plan *plan = b->work->plan;
    /* Back and forth, so that a step starts with the weights that are still in the cache. */
    share s = {.sums = b->sums + first,
               .rows = b->rows.end - b->rows.first,
               .hidden = plan->hidden,
               .slices = is_narrow ? 1 : plan->slices,
               .cell_gates = ph_cell_gates(cell),
               .is_reversed = step & 1};
    for (const cursor *c = b->sequences; c < b->end; c += s.rows) {
        s.weights = (const vec *)b->work->weights +
                    c->direction * s.slices * (1 + s.hidden) * s.cell_gates + first;
        s.h = (const real *)(c->state + part * s.slices);
        multiply(&s, gates);
        s.sums += s.rows * s.slices * s.cell_gates;
    }
}

PH_INLINE void run_pass(block *b, ph_cell cell, bool is_plain, bool is_narrow, bool is_last,
                        int64_t step)
{
    const ph_cell_plan *plan = b->work->plan;
    const int64_t hidden = plan->hidden, slices = is_narrow ? 1 : plan->slices;
    vec *sums = b->sums;
    for (cursor *next = b->sequences, *end = b->end; next < end; next++) {
        const cursor c = *next;
        const real *peepholes =
            is_plain ? NULL : operand(b->work, PH_RECURRENT_PEEPHOLES, c.direction);
        for (int64_t i = 0, unit = 0; i < slices && step < c.length; i++, unit += LANES) {
            const slice s = {sums + i * ph_cell_gates(cell),
                             c.state + i,
                             c.state + slices + i,
                             c.x + unit,
                             peepholes ? peepholes + unit : NULL,
                             hidden,
                             ph_min(hidden - unit, LANES),
                             is_plain ? NULL : &plan->params,
                             c.direction};
            if (!is_last)
                open_gates(&s, cell);
            else
                *s.h = next_h(&s, cell);
            if (is_last && c.y)
                vstore_first(c.y + unit, *s.h, (size_t)s.width);
        }
        sums += slices * ph_cell_gates(cell);
        if (is_last && step + 1 < c.length) {
            next->x += c.x_step;
            next->y = c.y ? c.y + c.y_step : NULL;
        }
    }
}

PH_INLINE void run_steps(block *b, ph_cell cell, bool is_plain, bool is_narrow)
{
    for (int64_t step = b->work->steps.first; step < b->work->steps.end; step++) {
        share_state(b, cell, is_narrow, 0, cell == PH_CELL_GRU ? 2 : ph_cell_gates(cell), H, step);
        if (cell != PH_CELL_RNN)
            run_pass(b, cell, is_plain, is_narrow, false, step);
        if (cell == PH_CELL_GRU)
            share_state(b, cell, is_narrow, 2, 1, OWN, step);
        run_pass(b, cell, is_plain, is_narrow, true, step);
    }
}

/* A narrow cell has one slice. Its steps are so short that the loops over slices would show. */
#define DEFINE_STEPS(name, cell, is_plain, is_narrow)                                              \
    static void name(block *b)                                                                     \
    {                                                                                              \
        run_steps(b, cell, is_plain, is_narrow);                                                   \
    }                                                                                              \
    struct ph_expects_a_semicolon

DEFINE_STEPS(any_rnn, PH_CELL_RNN, b->work->plan->is_plain, false);
DEFINE_STEPS(any_gru, PH_CELL_GRU, b->work->plan->is_plain, false);
DEFINE_STEPS(any_linear_gru, PH_CELL_LINEAR_GRU, false, false);
DEFINE_STEPS(any_lstm, PH_CELL_LSTM, false, false);
DEFINE_STEPS(plain_linear_gru, PH_CELL_LINEAR_GRU, true, false);
DEFINE_STEPS(narrow_linear_gru, PH_CELL_LINEAR_GRU, true, true);
DEFINE_STEPS(plain_lstm, PH_CELL_LSTM, true, false);

static void run_block(block *b)
{
    const ph_cell_plan *plan = b->work->plan;
    static void (*const steps[][3])(block *) = {
        [PH_CELL_RNN] = {any_rnn, any_rnn, any_rnn},
        [PH_CELL_GRU] = {any_gru, any_gru, any_gru},
        [PH_CELL_LINEAR_GRU] = {any_linear_gru, plain_linear_gru, narrow_linear_gru},
        [PH_CELL_LSTM] = {any_lstm, plain_lstm, plain_lstm}};
    open_block(b);
    steps[plan->params.cell][plan->is_plain + (plan->is_plain && plan->slices == 1)](b);
}

/* Past its length, a sequence's outputs are zero. */
static void clear_tails(const job *work, int64_t direction, ph_span rows)
{
    const ph_cell_plan *plan = work->plan;
    const ph_cell_operand *y = &plan->operands[PH_SEQUENCE];
    for (int64_t row = rows.first; y->place >= 0 && row < rows.end; row++)
        for (int64_t time = ph_max(length_of(work, row), work->steps.first); time < work->steps.end;
             time++)
            memset(operand(work, PH_SEQUENCE, direction) + row * y->row + time * y->step, 0,
                   (size_t)plan->hidden * sizeof(real));
}

static void load_state(const job *work, int role, int part, int64_t direction, ph_span rows)
{
    const ph_cell_plan *plan = work->plan;
    const ph_cell_operand *layout = &plan->operands[role];
    const real *first = operand(work, role, direction);
    real *state = state_of(work, direction, rows.first, part);
    int64_t pitch = PH_STATE_VECTORS * plan->slices * LANES;
    if (first) {
        PH_VARIANT(ph_gemm_pack)
        (state, pitch, first + rows.first * layout->row, (ph_strides){layout->row, layout->unit},
         rows.end - rows.first, plan->hidden);
        return;
    }
    for (int64_t row = rows.first; row < rows.end; row++, state += pitch)
        memset(state, 0, (size_t)plan->slices * sizeof(vec));
}

static void store_state(const job *work, int role, int part, int64_t direction, ph_span rows)
{
    const ph_cell_plan *plan = work->plan;
    const ph_cell_operand *layout = &plan->operands[role];
    for (int64_t row = rows.first;
         plan->operands[PH_RECURRENT_LENGTHS].place >= 0 && row < rows.end; row++)
        if (length_of(work, row) == 0)
            memset(state_of(work, direction, row, part), 0, (size_t)plan->slices * sizeof(vec));
    PH_VARIANT(ph_gemm_unpack)
    (operand(work, role, direction) + rows.first * layout->row,
     (ph_strides){layout->row, layout->unit}, state_of(work, direction, rows.first, part),
     PH_STATE_VECTORS * plan->slices * LANES, rows.end - rows.first, plan->hidden);
}

static void run_task(void *context, size_t task, int thread)
{
    const job *work = context;
    const ph_cell_plan *plan = work->plan;
    bool is_lstm = plan->params.cell == PH_CELL_LSTM;
    ph_span directions = {0, plan->directions};
    if (plan->task_directions < plan->directions) {
        directions = (ph_span){(int64_t)task % 2, (int64_t)task % 2 + 1};
        task /= 2;
    }
    int64_t first_row = (int64_t)task * plan->task_rows;
    ph_span rows = {first_row, ph_min(first_row + plan->task_rows, plan->batch)};

    for (int64_t d = directions.first; work->steps.first == 0 && d < directions.end; d++) {
        load_state(work, PH_RECURRENT_FIRST_H, H, d, rows);
        if (is_lstm)
            load_state(work, PH_RECURRENT_FIRST_C, OWN, d, rows);
    }
    block b;
    b.work = work;
    b.directions = directions;
    b.sums = ph_thread_scratch(work->run, plan->shared_bytes, plan->sums_bytes, thread);
    for (int64_t row = rows.first; row < rows.end; row += plan->block_rows) {
        b.rows = (ph_span){row, ph_min(row + plan->block_rows, rows.end)};
        run_block(&b);
    }
    for (int64_t d = directions.first;
         plan->operands[PH_RECURRENT_LENGTHS].place >= 0 && d < directions.end; d++)
        clear_tails(work, d, rows);
    for (int64_t d = directions.first; work->steps.end == plan->steps && d < directions.end; d++) {
        store_state(work, PH_LAST_H, H, d, rows);
        if (is_lstm)
            store_state(work, PH_LAST_C, OWN, d, rows);
    }
}

static void pack_weights(const ph_cell_plan *plan, void *weights, const void *r, const void *bias)
{
    const ph_cell_operand *r_layout = &plan->operands[PH_RECURRENT_R];
    const ph_cell_operand *bias_layout = &plan->operands[PH_RECURRENT_BIAS];
    int64_t gates = ph_cell_gates(plan->params.cell), pitch = gates * LANES;
    for (int64_t i = 0; i < plan->directions * plan->slices * gates; i++) {
        int64_t gate = i % gates, first = i / gates % plan->slices * LANES;
        int64_t direction = i / gates / plan->slices, unit = gate * plan->hidden + first;
        int64_t width = ph_min(plan->hidden - first, LANES);
        real *to = (real *)weights + i / gates * (1 + plan->hidden) * pitch + gate * LANES;
        vstore(to, vzero());
        for (int64_t j = 0; bias && j < width; j++)
            to[j] = ((const real *)
                         bias)[direction * bias_layout->direction + (unit + j) * bias_layout->unit];
        PH_VARIANT(ph_gemm_pack)
        (to + pitch, pitch,
         (const real *)r + direction * r_layout->direction + unit * r_layout->row,
         (ph_strides){r_layout->unit, r_layout->row}, plan->hidden, width);
    }
}

static phasor_status *check_lengths(const job *work)
{
    const ph_cell_plan *plan = work->plan;
    for (int64_t row = 0; plan->operands[PH_RECURRENT_LENGTHS].place >= 0 && row < plan->batch;
         row++)
        if (length_of(work, row) < 0 || length_of(work, row) > plan->steps)
            return ph_error(PHASOR_INVALID_ARGUMENT,
                            "sequence %" PRId64 " has length %" PRId64 ", outside [0, %" PRId64 "]",
                            row, length_of(work, row), plan->steps);
    return NULL;
}

static phasor_status *run_cells(const void *state, void *const *operands, const ph_run *run)
{
    const ph_cell_plan *plan = state;
    job work = {plan, operands, run, plan->weights, run->scratch, {0, 0}};
    PH_TRY(check_lengths(&work));
    if (!work.weights) {
        real *weights = work.state + plan->state_size;
        pack_weights(plan, weights, operand(&work, PH_RECURRENT_R, 0),
                     operand(&work, PH_RECURRENT_BIAS, 0));
        work.weights = weights;
    }
    for (;;) {
        work.steps =
            (ph_span){work.steps.end, ph_min(work.steps.end + plan->task_steps, plan->steps)};
        PH_TRY(ph_run_tasks(run, (size_t)plan->tasks, run_task, &work));
        if (work.steps.end == plan->steps)
            return NULL;
        PH_TRY(ph_check_stop(run->stop));
    }
}

const ph_cell_kernels PH_VARIANT(ph_cell_variant) = {LANES, TILE_ROWS, run_cells, pack_weights};
