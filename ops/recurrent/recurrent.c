/* RNN, GRU and LSTM: one product for the inputs of all steps, and then the loop. */
#include "kernel/recurrent.h"

#include <math.h>
#include <strings.h>

#include "ops/matrix/matmul.h"
#include "ops/quantize/operands.h"

enum { X, W, R, BIAS, LENGTHS, INITIAL_H, INITIAL_C, PEEPHOLES, W_SCALE, W_ZERO, R_SCALE, R_ZERO };

/* With the defaults of the operators of the same names. */
static const struct {
    const char *name;
    double alpha, beta;
} gate_functions[PH_GATE_KIND_COUNT] = {
    [PH_GATE_SIGMOID] = {.name = "Sigmoid"},
    [PH_GATE_TANH] = {.name = "Tanh"},
    [PH_GATE_RELU] = {.name = "Relu"},
    [PH_GATE_SOFTSIGN] = {.name = "Softsign"},
    [PH_GATE_SOFTPLUS] = {.name = "Softplus"},
    [PH_GATE_LEAKY_RELU] = {"LeakyRelu", 0.01F, 0},
    [PH_GATE_THRESHOLDED_RELU] = {"ThresholdedRelu", 1, 0},
    [PH_GATE_ELU] = {"Elu", 1, 0},
    [PH_GATE_AFFINE] = {"Affine", 1, 0},
    [PH_GATE_SCALED_TANH] = {"ScaledTanh", 1, 1},
    [PH_GATE_HARD_SIGMOID] = {"HardSigmoid", 0.2F, 0.5},
};

static ph_gate_kind gate_kind(ph_lowering *l, const char *name)
{
    for (ph_gate_kind kind = 0; kind < PH_GATE_KIND_COUNT; kind++)
        if (strcasecmp(name, gate_functions[kind].name) == 0)
            return kind;
    ph_fail(l, "the activation '%s' is unknown", name);
}

static double take_next(ph_doubles *list, double otherwise)
{
    if (list->count == 0)
        return otherwise;
    list->count--;
    return *list->values++;
}

/* Only the functions that use an alpha or a beta take one from the list. */
static void read_functions(ph_lowering *l, ph_recurrent_params *params, int directions)
{
    int each = params->cell == PH_CELL_RNN ? 1 : params->cell == PH_CELL_LSTM ? 3 : 2;
    const ph_attribute *names = ph_attr(l, "activations", PH_ATTRIBUTE_STRINGS);
    int64_t count = names ? (int64_t)names->count : 0;
    /* RNN's own default lists two, whatever the direction. */
    PH_REQUIRE(l, count == 0 || count == each * directions || (each == 1 && count == 2),
               "'activations' has %" PRId64 " names, but must have %d", count, each * directions);
    ph_doubles alphas = ph_attr_floats(l, "activation_alpha");
    ph_doubles betas = ph_attr_floats(l, "activation_beta");
    for (int i = 0; i < each * directions; i++) {
        ph_gate_kind kind = count                       ? gate_kind(l, names->strings[i])
                            : each > 1 && i % each == 0 ? PH_GATE_SIGMOID
                                                        : PH_GATE_TANH;
        ph_gate_function *function = &params->functions[i / each][i % each];
        function->kind = kind;
        if (kind >= PH_GATE_LEAKY_RELU)
            function->alpha = take_next(&alphas, gate_functions[kind].alpha);
        if (kind >= PH_GATE_AFFINE)
            function->beta = take_next(&betas, gate_functions[kind].beta);
    }
}

typedef struct layer {
    ph_recurrent_params params;
    bool batch_first; /* in the node's tensors */
    ph_extent steps, batch;
    int64_t directions, hidden, gates_size;
} layer;

/* DynamicQuantizeLSTM, whose W and R are transposed bytes. */
static bool is_quantized(const ph_lowering *l)
{
    return ph_input_count(l) > W_SCALE;
}

static layer read_layer(ph_lowering *l)
{
    const ph_view *x = ph_input(l, X), *r = ph_input(l, R);
    PH_REQUIRE(l, x->shape.rank == 3, "X has shape %s, but must have rank 3", PH_SHAPE_OF(x));
    PH_REQUIRE(l, r->shape.rank == 3, "R has shape %s, but must have rank 3", PH_SHAPE_OF(r));
    int direction =
        ph_attr_choice(l, "direction", PH_CHOICES("forward", "reverse", "bidirectional"));
    int64_t layout = ph_attr_int(l, "layout", 0), hidden = ph_dim(r, is_quantized(l) ? 1 : 2);
    layer it = {
        .params = {.cell = ph_variant(l),
                   .backward = direction,
                   .input_forget = ph_attr_int(l, "input_forget", 0) != 0,
                   .clip = ph_attr_float(l, "clip", INFINITY)},
        .batch_first = layout,
        .steps = ph_length(x, (int)layout),
        .batch = ph_length(x, 1 - (int)layout),
        .directions = direction == 2 ? 2 : 1,
        .hidden = ph_attr_int(l, "hidden_size", hidden),
    };
    PH_REQUIRE(l, it.params.clip > 0, "'clip' is %g, but must be positive", it.params.clip);
    PH_REQUIRE(l, it.hidden == hidden, "'hidden_size' is %" PRId64 ", but R has shape %s",
               it.hidden, PH_SHAPE_OF(r));
    if (it.params.cell == PH_CELL_GRU && ph_attr_int(l, "linear_before_reset", 0))
        it.params.cell = PH_CELL_LINEAR_GRU;
    it.gates_size = ph_cell_gates(it.params.cell) * it.hidden;
    read_functions(l, &it.params, (int)it.directions);
    return it;
}

/* NULL if omitted. */
static const ph_view *shaped_input(ph_lowering *l, int index, ph_extents shape)
{
    static const char *const names[] = {"X",         "W",         "R", "B", "sequence_lens",
                                        "initial_h", "initial_c", "P"};
    if (index > R && !ph_has_input(l, index))
        return NULL;
    const ph_view *view = index == LENGTHS                ? ph_input_of(l, index, PH_TYPE(INT32))
                          : index <= R && is_quantized(l) ? ph_input_of(l, index, PH_BYTES)
                                                          : ph_input_like(l, index, X);
    PH_REQUIRE(l, ph_extents_equal(&view->shape, &shape), "%s has shape %s, but must have shape %s",
               names[index], PH_SHAPE_OF(view), ph_extents_text(&shape).text);
    return view;
}

/* A scale or zero point, ready to be broadcast over W or R. */
static const ph_view *by_gates(ph_lowering *l, const layer *it, const ph_view *values, int index)
{
    const ph_extents each = PH_EXTENTS(it->directions, it->gates_size);
    if (ph_extents_equal(&values->shape, &each))
        return ph_insert_axis(l, values, -1);
    if (!ph_extents_equal(&values->shape, &PH_EXTENTS(it->directions)))
        ph_fail_shape(l, values, index,
                      ph_region_format(ph_work(l), "shape [%" PRId64 "] or %s", it->directions,
                                       ph_extents_text(&each).text));
    return ph_reshape(l, values, PH_EXTENTS(it->directions, 1, 1));
}

/* W or R, as [directions, gates, inputs]. Quantised ones meet signals that stay float, which is
 * closer to the model that they were made from. */
static const ph_view *weights(ph_lowering *l, const layer *it, int index, int64_t inputs)
{
    if (!is_quantized(l))
        return shaped_input(l, index, PH_EXTENTS(it->directions, it->gates_size, inputs));
    const ph_view *levels =
        shaped_input(l, index, PH_EXTENTS(it->directions, inputs, it->gates_size));
    const int scale = index == W ? W_SCALE : R_SCALE, zero = index == W ? W_ZERO : R_ZERO;
    return ph_dequantize(
        l, (ph_quantized){ph_transposed(l, levels),
                          by_gates(l, it, ph_scale_input(l, scale, PH_TYPE(FLOAT32)), scale),
                          by_gates(l, it, ph_input_like(l, zero, index), zero)});
}

static const ph_view *exchange_if(ph_lowering *l, bool condition, const ph_view *x)
{
    return x && condition ? ph_move_axis(l, x, 0, 1) : x;
}

static const ph_view *initial_state(ph_lowering *l, const layer *it, int index)
{
    ph_extents shape = it->batch_first ? PH_EXTENTS(it->batch, it->directions, it->hidden)
                                       : PH_EXTENTS(it->directions, it->batch, it->hidden);
    return exchange_if(l, it->batch_first, shaped_input(l, index, shape));
}

/* Keeps x's order in memory, so that a transposition before the layer and its inverse after it
 * both stay views. */
static const ph_view *project(ph_lowering *l, layer *it, const ph_view *bias)
{
    const ph_view *x = exchange_if(l, it->batch_first, ph_input(l, X));
    it->params.batch_major =
        ph_less(1, it->steps) && ph_less(1, it->batch) && ph_less(x->strides[0], x->strides[1]);
    x = exchange_if(l, it->params.batch_major, x);
    /* Quantised weights are stored the other way round, so joining the directions would expand
     * them. */
    const int64_t inputs = ph_dim(x, 2), count = is_quantized(l) ? it->directions : 1;
    const int64_t joined = it->directions / count, columns = joined * it->gates_size;
    const ph_view *w = weights(l, it, W, inputs), *parts[2];
    bias =
        bias ? ph_reshape(l, ph_slice(l, bias, 1, 0, it->gates_size, 1), PH_EXTENTS(count, columns))
             : NULL;
    for (int64_t i = 0; i < count; i++) {
        const ph_view *matrix =
            ph_reshape(l, ph_slice(l, w, 0, i, joined, 1), PH_EXTENTS(columns, inputs));
        parts[i] = ph_matmul(l, x, ph_transposed(l, matrix), bias ? ph_pick(l, bias, 0, i) : NULL);
    }
    return ph_reshape(l, count > 1 ? ph_concat(l, parts, count, 2) : parts[0],
                      PH_EXTENTS(ph_length(x, 0), ph_length(x, 1), it->directions, it->gates_size));
}

static void lower_recurrent(ph_lowering *l)
{
    layer it = read_layer(l);
    const ph_view *inputs[PH_RECURRENT_INPUTS];
    inputs[PH_RECURRENT_R] = weights(l, &it, R, it.hidden);
    const ph_view *bias = shaped_input(l, BIAS, PH_EXTENTS(it.directions, 2 * it.gates_size));
    const ph_view *x = inputs[PH_RECURRENT_X] = project(l, &it, bias);
    inputs[PH_RECURRENT_BIAS] = bias ? ph_slice(l, bias, 1, it.gates_size, it.gates_size, 1) : NULL;
    inputs[PH_RECURRENT_LENGTHS] = shaped_input(l, LENGTHS, PH_EXTENTS(it.batch));
    inputs[PH_RECURRENT_FIRST_H] = initial_state(l, &it, INITIAL_H);
    inputs[PH_RECURRENT_FIRST_C] = initial_state(l, &it, INITIAL_C);
    inputs[PH_RECURRENT_PEEPHOLES] =
        shaped_input(l, PEEPHOLES, PH_EXTENTS(it.directions, 3 * it.hidden));

    int states = it.params.cell == PH_CELL_LSTM ? 2 : 1;
    ph_result state = {x->type, PH_EXTENTS(it.directions, it.batch, it.hidden)};
    ph_result shapes[] = {state, state, state};
    shapes[states].shape = PH_EXTENTS(ph_length(x, 0), ph_length(x, 1), it.directions, it.hidden);
    int count = states + ph_wants_output(l, 0);
    const ph_view *zeros[3];
    const ph_view *const *outputs = zeros;
    if (!ph_is_empty(x))
        outputs = ph_emit(l, &(ph_emission){PH_RECURRENT, PH_PARAMS(it.params), inputs,
                                            PH_RECURRENT_INPUTS, shapes, count});
    else
        for (int i = 0; i < count; i++)
            zeros[i] = ph_zeros(l, x->type, &shapes[i].shape);

    for (int i = 0; i < states; i++)
        ph_output(l, 1 + i, exchange_if(l, it.batch_first, outputs[i]));
    if (count > states) {
        const ph_view *y = exchange_if(l, it.params.batch_major != it.batch_first, outputs[states]);
        ph_output(l, 0, it.batch_first ? y : ph_move_axis(l, y, 2, 1));
    }
}

const ph_operator ph_recurrent_operators[] = {
    {"RNN", 7, 3, 6, 2, PH_FLOATS, PH_WIDENS, .lower = lower_recurrent, .variant = PH_CELL_RNN},
    {"GRU", 7, 3, 6, 2, PH_FLOATS, PH_WIDENS, .lower = lower_recurrent, .variant = PH_CELL_GRU},
    {"LSTM", 7, 3, 8, 3, PH_FLOATS, PH_WIDENS, .lower = lower_recurrent, .variant = PH_CELL_LSTM},
    {"DynamicQuantizeLSTM", 1, 12, 12, 3, PH_TYPE(FLOAT32), .lower = lower_recurrent,
     .variant = PH_CELL_LSTM, .domain = PH_MICROSOFT_DOMAIN},
    {0}};
