/* PH_RECURRENT against the cells' equations, a unit at a time. */
#include <math.h>
#include <string.h>

#include "kernel/recurrent.h"
#include "tests/support/kernel.h"

enum { MAX_HIDDEN = 150, INPUTS = PH_RECURRENT_INPUTS };

typedef struct layer {
    ph_recurrent_params params;
    phasor_type type;
    int64_t steps, batch, directions, hidden;
    ph_array *inputs[INPUTS], *last_h, *last_c, *y;
} layer;

/* One sequence in one direction. */
typedef struct walk {
    const layer *it;
    int64_t direction, row, time;
    double h[MAX_HIDDEN], c[MAX_HIDDEN];
} walk;

static double input_at(const layer *it, int input, int64_t index)
{
    return it->inputs[input] ? view_get(it->inputs[input], index) : 0;
}

static double function_of(const walk *w, int which, double x)
{
    ph_gate_function f = w->it->params.functions[w->direction][which];
    if (which < 2)
        x = fmin(fmax(x, -w->it->params.clip), w->it->params.clip);
    const double values[PH_GATE_KIND_COUNT] = {
        [PH_GATE_SIGMOID] = 1 / (1 + exp(-x)),
        [PH_GATE_TANH] = tanh(x),
        [PH_GATE_RELU] = fmax(x, 0),
        [PH_GATE_SOFTSIGN] = x / (1 + fabs(x)),
        [PH_GATE_SOFTPLUS] = log1p(exp(x)),
        [PH_GATE_LEAKY_RELU] = x < 0 ? f.alpha * x : x,
        [PH_GATE_THRESHOLDED_RELU] = x > f.alpha ? x : 0,
        [PH_GATE_ELU] = x < 0 ? f.alpha * expm1(x) : x,
        [PH_GATE_AFFINE] = f.alpha * x + f.beta,
        [PH_GATE_SCALED_TANH] = f.alpha * tanh(f.beta * x),
        [PH_GATE_HARD_SIGMOID] = fmin(fmax(f.alpha * x + f.beta, 0), 1),
    };
    return values[f.kind];
}

/* Among the vectors of x or y. */
static int64_t position(const walk *w)
{
    const layer *it = w->it;
    int64_t pair =
        it->params.batch_major ? w->row * it->steps + w->time : w->time * it->batch + w->row;
    return pair * it->directions + w->direction;
}

static double from_x(const walk *w, int gate, int64_t unit)
{
    int64_t gates = ph_cell_gates(w->it->params.cell);
    return input_at(w->it, PH_RECURRENT_X, (position(w) * gates + gate) * w->it->hidden + unit);
}

static double from_h(const walk *w, int gate, int64_t unit, const double *h)
{
    const layer *it = w->it;
    int64_t line = (w->direction * ph_cell_gates(it->params.cell) + gate) * it->hidden + unit;
    double sum = input_at(it, PH_RECURRENT_BIAS, line);
    for (int64_t k = 0; k < it->hidden; k++)
        sum += input_at(it, PH_RECURRENT_R, line * it->hidden + k) * h[k];
    return sum;
}

static double gate_of(const walk *w, int gate, int64_t unit)
{
    double peephole =
        input_at(w->it, PH_RECURRENT_PEEPHOLES, (w->direction * 3 + gate) * w->it->hidden + unit);
    return function_of(w, 0,
                       from_x(w, gate, unit) + from_h(w, gate, unit, w->h) + peephole * w->c[unit]);
}

static double lstm_unit(walk *w, int64_t unit)
{
    double input = gate_of(w, 0, unit);
    double forget = w->it->params.input_forget ? 1 - input : gate_of(w, 2, unit);
    double candidate = function_of(w, 1, from_x(w, 3, unit) + from_h(w, 3, unit, w->h));
    w->c[unit] = forget * w->c[unit] + input * candidate;
    return gate_of(w, 1, unit) * function_of(w, 2, w->c[unit]);
}

static double gru_unit(const walk *w, int64_t unit, const double *reset_h)
{
    double share = w->it->params.cell == PH_CELL_GRU
                       ? from_h(w, 2, unit, reset_h)
                       : gate_of(w, 1, unit) * from_h(w, 2, unit, w->h);
    double update = gate_of(w, 0, unit);
    return (1 - update) * function_of(w, 1, from_x(w, 2, unit) + share) + update * w->h[unit];
}

static void take_step(walk *w)
{
    int64_t cell = w->it->params.cell, hidden = w->it->hidden;
    double next[MAX_HIDDEN], reset_h[MAX_HIDDEN] = {0};
    for (int64_t unit = 0; cell == PH_CELL_GRU && unit < hidden; unit++)
        reset_h[unit] = gate_of(w, 1, unit) * w->h[unit];
    for (int64_t unit = 0; unit < hidden; unit++)
        next[unit] = cell == PH_CELL_RNN    ? gate_of(w, 0, unit)
                     : cell == PH_CELL_LSTM ? lstm_unit(w, unit)
                                            : gru_unit(w, unit, reset_h);
    memcpy(w->h, next, (size_t)hidden * sizeof *next);
}

/* NULL for zeros. */
static void expect(const layer *it, const ph_array *output, int64_t vector, const double *values)
{
    for (int64_t unit = 0; output && unit < it->hidden; unit++) {
        double got = view_get(output, vector * it->hidden + unit), want = values ? values[unit] : 0;
        if (!(fabs(got - want) <= (it->type == PHASOR_FLOAT32 ? 1e-5 : 1e-13) * (1 + fabs(want))))
            fail_msg("cell %d of %d units: unit %d of vector %d is %.17g, not %.17g",
                     (int)it->params.cell, (int)it->hidden, (int)unit, (int)vector, got, want);
    }
}

static void check_sequence(const layer *it, int64_t direction, int64_t row)
{
    walk w = {.it = it, .direction = direction, .row = row};
    int64_t state = direction * it->batch + row, length = it->steps;
    if (it->inputs[PH_RECURRENT_LENGTHS])
        length = (int64_t)input_at(it, PH_RECURRENT_LENGTHS, row);
    for (int64_t unit = 0; unit < it->hidden; unit++) {
        w.h[unit] = input_at(it, PH_RECURRENT_FIRST_H, state * it->hidden + unit);
        w.c[unit] = input_at(it, PH_RECURRENT_FIRST_C, state * it->hidden + unit);
    }
    for (int64_t step = 0; step < it->steps; step++) {
        w.time = step < length && it->params.backward >> direction & 1 ? length - 1 - step : step;
        if (step < length)
            take_step(&w);
        expect(it, it->y, position(&w), step < length ? w.h : NULL);
    }
    expect(it, it->last_h, state, length ? w.h : NULL);
    expect(it, it->last_c, state, length ? w.c : NULL);
}

static phasor_status *run_layer(kernel_rig *rig, const layer *it)
{
    const ph_array *operands[INPUTS + 3];
    memcpy(operands, it->inputs, sizeof it->inputs);
    int count = INPUTS;
    operands[count++] = it->last_h;
    if (it->last_c)
        operands[count++] = it->last_c;
    if (it->y)
        operands[count++] = it->y;
    return rig_run(rig, (ph_bound_step){.primitive = PH_RECURRENT,
                                        .params = &it->params,
                                        .params_size = sizeof it->params,
                                        .input_count = INPUTS,
                                        .output_count = count - INPUTS,
                                        .operands = operands});
}

static int64_t below(kernel_rig *rig, int64_t limit)
{
    return (int64_t)(random_bits(&rig->random) >> 33) % limit;
}

/* Now and then with its axes the other way round in memory. */
static ph_array *tensor(kernel_rig *rig, const layer *it, ph_shape shape)
{
    ph_array *view = rig_tensor(rig, it->type, shape);
    view->buffer->constant = below(rig, 4);
    if (below(rig, 4) == 0)
        for (int axis = 0; axis < shape.rank; axis++)
            view->strides[axis] = ph_shape_product(&shape, 0, axis);
    return view;
}

static ph_array *perhaps(kernel_rig *rig, const layer *it, bool allowed, ph_shape shape)
{
    return allowed && below(rig, 4) ? tensor(rig, it, shape) : NULL;
}

static void choose_options(kernel_rig *rig, ph_recurrent_params *params, bool unusual)
{
    params->batch_major = below(rig, 2);
    params->backward = below(rig, 4);
    params->clip = unusual && below(rig, 2) ? 0.75 : INFINITY;
    params->input_forget = unusual && below(rig, 2);
    for (int i = 0; i < 6; i++)
        params->functions[i / 3][i % 3] =
            (ph_gate_function){unusual && below(rig, 2) ? below(rig, PH_GATE_KIND_COUNT)
                               : i % 3                  ? PH_GATE_TANH
                                                        : PH_GATE_SIGMOID,
                               0.25, 0.5};
}

static void make_operands(kernel_rig *rig, layer *it, bool unusual)
{
    int64_t d = it->directions, h = it->hidden, gates = ph_cell_gates(it->params.cell) * h;
    bool is_lstm = it->params.cell == PH_CELL_LSTM;
    ph_shape state = PH_SHAPE(d, it->batch, h);
    ph_shape sequence = it->params.batch_major ? PH_SHAPE(it->batch, it->steps, d, h)
                                               : PH_SHAPE(it->steps, it->batch, d, h);
    it->y = perhaps(rig, it, true, sequence);
    it->last_h = tensor(rig, it, state);
    it->last_c = is_lstm ? tensor(rig, it, state) : NULL;
    sequence.dims[3] = gates;
    it->inputs[PH_RECURRENT_X] = tensor(rig, it, sequence);
    ph_array *r = it->inputs[PH_RECURRENT_R] = tensor(rig, it, PH_SHAPE(d, gates, h));
    /* Small enough that the recurrence does not amplify rounding. */
    for (int64_t i = 0; i < ph_array_count(r); i++)
        view_set(r, i, view_get(r, i) / sqrt((double)h));
    it->inputs[PH_RECURRENT_BIAS] = perhaps(rig, it, true, PH_SHAPE(d, gates));
    it->inputs[PH_RECURRENT_FIRST_H] = perhaps(rig, it, true, state);
    it->inputs[PH_RECURRENT_FIRST_C] = perhaps(rig, it, is_lstm, state);
    it->inputs[PH_RECURRENT_PEEPHOLES] = perhaps(rig, it, is_lstm && unusual, PH_SHAPE(d, 3 * h));
    if (below(rig, 3))
        return;
    it->inputs[PH_RECURRENT_LENGTHS] = rig_tensor(rig, PHASOR_INT32, PH_SHAPE(it->batch));
    for (int64_t row = 0; row < it->batch; row++)
        view_set(it->inputs[PH_RECURRENT_LENGTHS], row, (double)below(rig, it->steps + 1));
}

static void check_layer(kernel_rig *rig, layer it, bool unusual)
{
    choose_options(rig, &it.params, unusual);
    make_operands(rig, &it, unusual);
    assert_ok(run_layer(rig, &it));
    if (!unusual && it.params.cell != PH_CELL_RNN && !rig->planning.device)
        assert_string_equal(rig->kernel_name, "recurrent fused");
    for (int64_t direction = 0; direction < it.directions; direction++)
        for (int64_t row = it.batch - 1; row >= 0; row -= 1 + it.batch / 8 * 3)
            check_sequence(&it, direction, row);
}

static void small_cells_with_every_option(void **state)
{
    (void)state;
    FOR_EACH_ISA (isa) {
        for (int i = 0; i < 400; i++) {
            kernel_rig rig;
            rig_open(&rig, isa, 1);
            rig.random += (uint64_t)i;
            bool unusual = i / 4 % 2;
            layer it = {.params.cell = i % 4, .type = i % 3 ? PHASOR_FLOAT32 : PHASOR_FLOAT64};
            it.steps = 1 + below(&rig, unusual ? 3 : 7);
            it.batch = 1 + below(&rig, i % 5 ? 3 : 20);
            it.directions = 1 + below(&rig, 2);
            it.hidden = 1 + below(&rig, i % 7 < 4 ? 8 : 35);
            check_layer(&rig, it, unusual);
            rig_close(&rig);
        }
    }
}

static void large_cells_in_several_tasks(void **state)
{
    (void)state;
    static const int64_t sizes[][4] = {
        {1, 1, 1, 128}, {20, 17, 2, 70}, {3000, 1, 2, 6}, {40, 1, 1, 150}, {2, 110, 2, 5}};
    FOR_EACH_ISA (isa) {
        kernel_rig rig;
        rig_open(&rig, isa, 3);
        for (size_t i = 0; i < 4 * PH_COUNT(sizes); i++) {
            const int64_t *size = sizes[i / 4];
            check_layer(&rig,
                        (layer){.params = {.cell = (int64_t)i % 4},
                                PHASOR_FLOAT32,
                                size[0],
                                size[1],
                                size[2],
                                size[3]},
                        false);
        }
        rig_close(&rig);
    }
}

static void a_length_out_of_range_is_an_error(void **state)
{
    (void)state;
    kernel_rig rig;
    rig_open(&rig, plainest_isa(), 1);
    layer it = {.type = PHASOR_FLOAT32, .steps = 3, .batch = 1, .directions = 1, .hidden = 2};
    make_operands(&rig, &it, false);
    ph_array *lengths = it.inputs[PH_RECURRENT_LENGTHS] =
        rig_tensor(&rig, PHASOR_INT32, PH_SHAPE(1));
    view_set(lengths, 0, 4);
    assert_fails(run_layer(&rig, &it), PHASOR_INVALID_ARGUMENT, "length 4, outside [0, 3]");
    view_set(lengths, 0, -1);
    assert_fails(run_layer(&rig, &it), PHASOR_INVALID_ARGUMENT, "length -1");
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_cells_with_every_option),
        cmocka_unit_test(large_cells_in_several_tasks),
        cmocka_unit_test(a_length_out_of_range_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
