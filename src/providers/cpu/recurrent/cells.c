/* The loop over steps, directions, slices and sequences. */
#include <inttypes.h>

#include "providers/cpu/gemm/tiles.h"
#include "providers/cpu/recurrent/gates.h"

typedef struct job {
    const ph_cell_plan *plan;
    void *const *operands;
    const real *weights;
    real *state; /* [direction][row][PH_STATE_VECTORS][slices * LANES] */
    ph_span steps;
} job;

enum { OWN = 2, SPARE };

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

typedef enum pass { PLAIN_GRU, PLAIN_LSTM, GRU_GATES, ANY_CELL } pass;

PH_INLINE void advance_slice(const job *work, pass kind, slice *s, int64_t direction, int64_t row,
                             int64_t step)
{
    const ph_cell_plan *plan = work->plan;
    const ph_cell_operand *x = &plan->operands[PH_RECURRENT_X], *y = &plan->operands[PH_SEQUENCE];
    int64_t length = length_of(work, row), time = step;
    vec h = vzero();
    if (step < length) {
        if (plan->params.backward >> direction & 1)
            time = length - 1 - step;
        s->x = (const real *)work->operands[PH_RECURRENT_X] + direction * x->direction +
               row * x->row + time * x->step + s->first;
        s->h = state_of(work, direction, row, step & 1);
        s->own = state_of(work, direction, row, OWN) + s->first;
        s->spare = state_of(work, direction, row, SPARE) + s->first;
        if (kind == GRU_GATES) {
            open_gru_gates(s, &plan->params, plan->params.functions[direction]);
            return;
        }
        h = kind == PLAIN_GRU    ? plain_gru(s)
            : kind == PLAIN_LSTM ? plain_lstm(s)
                                 : any_cell(s, &plan->params, plan->params.functions[direction]);
        vstore(state_of(work, direction, row, ~step & 1) + s->first, h);
    }
    real *sequence = operand(work, PH_SEQUENCE, direction);
    if (sequence)
        vstore_first(sequence + row * y->row + time * y->step + s->first, h, (size_t)s->width);
}

PH_INLINE void advance(const job *work, pass kind, int64_t direction, ph_span rows, int64_t step)
{
    const ph_cell_plan *plan = work->plan;
    int64_t slice_size = (1 + plan->hidden) * ph_cell_gates(plan->params.cell) * LANES;
    const real *peepholes = operand(work, PH_RECURRENT_PEEPHOLES, direction);
    for (int64_t i = 0; i < plan->slices; i++) {
        /* Back and forth, so that a step starts with the weights that are still in the cache. */
        int64_t index = step & 1 ? plan->slices - 1 - i : i;
        slice s = {.weights = work->weights + (direction * plan->slices + index) * slice_size,
                   .peepholes = peepholes ? peepholes + index * LANES : NULL,
                   .hidden = plan->hidden,
                   .first = index * LANES,
                   .width = ph_min(plan->hidden - index * LANES, LANES)};
        for (int64_t row = rows.first; row < rows.end; row++)
            advance_slice(work, kind, &s, direction, row, step);
    }
}

PH_INLINE void run_steps(const job *work, pass kind, ph_span directions, ph_span rows)
{
    bool has_two_passes = kind == ANY_CELL && ph_cell_gates(work->plan->params.cell) == 3;
    for (int64_t step = work->steps.first; step < work->steps.end; step++)
        for (int64_t direction = directions.first; direction < directions.end; direction++) {
            if (has_two_passes)
                advance(work, GRU_GATES, direction, rows, step);
            advance(work, kind, direction, rows, step);
        }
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

static void store_state(const job *work, int role, int64_t direction, ph_span rows)
{
    const ph_cell_plan *plan = work->plan;
    const ph_cell_operand *layout = &plan->operands[role];
    int64_t pitch = PH_STATE_VECTORS * plan->slices * LANES;
    /* Sequences of different lengths end in different halves of the state. */
    int64_t together = plan->operands[PH_RECURRENT_LENGTHS].place < 0 ? rows.end - rows.first : 1;
    for (int64_t row = rows.first; row < rows.end; row += together) {
        int64_t length = length_of(work, row);
        real *state = state_of(work, direction, row, role == PH_LAST_C ? OWN : length & 1);
        if (length == 0)
            memset(state, 0, (size_t)plan->slices * sizeof(vec));
        PH_VARIANT(ph_gemm_unpack)
        (operand(work, role, direction) + row * layout->row,
         (ph_strides){layout->row, layout->unit}, state, pitch, together, plan->hidden);
    }
}

static void run_task(void *context, size_t task, int thread)
{
    (void)thread;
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
        load_state(work, PH_RECURRENT_FIRST_H, 0, d, rows);
        if (is_lstm)
            load_state(work, PH_RECURRENT_FIRST_C, OWN, d, rows);
    }
    if (!plan->is_plain)
        run_steps(work, ANY_CELL, directions, rows);
    else if (is_lstm)
        run_steps(work, PLAIN_LSTM, directions, rows);
    else
        run_steps(work, PLAIN_GRU, directions, rows);
    for (int64_t d = directions.first; work->steps.end == plan->steps && d < directions.end; d++) {
        store_state(work, PH_LAST_H, d, rows);
        if (is_lstm)
            store_state(work, PH_LAST_C, d, rows);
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
    job work = {plan, operands, plan->weights, run->scratch, {0, 0}};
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

const ph_cell_kernels PH_VARIANT(ph_cell_variant) = {LANES, run_cells, pack_weights};
