/* RNN, GRU and LSTM: one product for the inputs of all steps, and then the loop. */
#include "kernel/recurrent.h"

#include <math.h>
#include <strings.h>

#include "ops/matrix/matmul.h"

enum { X, W, R, BIAS, LENGTHS, INITIAL_H, INITIAL_C, PEEPHOLES };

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
    int64_t steps, batch, directions, hidden, gates_size;
} layer;

static layer read_layer(ph_lowering *l)
{
    const ph_view *x = ph_input(l, X), *r = ph_input_like(l, R, X);
    PH_REQUIRE(l, x->shape.rank == 3, "X has shape %s, but must have rank 3", PH_SHAPE_OF(x));
    PH_REQUIRE(l, r->shape.rank == 3, "R has shape %s, but must have rank 3", PH_SHAPE_OF(r));
    int direction =
        ph_attr_choice(l, "direction", PH_CHOICES("forward", "reverse", "bidirectional"));
    int64_t layout = ph_attr_int(l, "layout", 0);
    PH_REQUIRE(l, layout == 0 || layout == 1, "'layout' is %" PRId64 ", but must be 0 or 1",
               layout);
    layer it = {
        .params = {.cell = ph_variant(l),
                   .backward = direction,
                   .input_forget = ph_attr_int(l, "input_forget", 0) != 0,
                   .clip = ph_attr_float(l, "clip", INFINITY)},
        .batch_first = layout,
        .steps = ph_dim(x, (int)layout),
        .batch = ph_dim(x, 1 - (int)layout),
        .directions = direction == 2 ? 2 : 1,
        .hidden = ph_attr_int(l, "hidden_size", ph_dim(r, 2)),
    };
    PH_REQUIRE(l, it.params.clip > 0, "'clip' is %g, but must be positive", it.params.clip);
    PH_REQUIRE(l, it.hidden == ph_dim(r, 2), "'hidden_size' is %" PRId64 ", but R has shape %s",
               it.hidden, PH_SHAPE_OF(r));
    if (it.params.cell == PH_CELL_GRU && ph_attr_int(l, "linear_before_reset", 0))
        it.params.cell = PH_CELL_LINEAR_GRU;
    it.gates_size = ph_cell_gates(it.params.cell) * it.hidden;
    read_functions(l, &it.params, (int)it.directions);
    return it;
}

/* NULL if omitted. */
static const ph_view *shaped_input(ph_lowering *l, int index, ph_shape shape)
{
    static const char *const names[] = {"X",         "W",         "R", "B", "sequence_lens",
                                        "initial_h", "initial_c", "P"};
    if (index > R && !ph_has_input(l, index))
        return NULL;
    const ph_view *view =
        index == LENGTHS ? ph_input_of(l, index, PH_TYPE(INT32)) : ph_input_like(l, index, X);
    PH_REQUIRE(l, ph_shape_equal(&view->shape, &shape), "%s has shape %s, but must have shape %s",
               names[index], PH_SHAPE_OF(view), ph_shape_text(&shape).text);
    return view;
}

static const ph_view *exchange_if(ph_lowering *l, bool condition, const ph_view *x)
{
    return x && condition ? ph_move_axis(l, x, 0, 1) : x;
}

static const ph_view *initial_state(ph_lowering *l, const layer *it, int index)
{
    ph_shape shape = it->batch_first ? PH_SHAPE(it->batch, it->directions, it->hidden)
                                     : PH_SHAPE(it->directions, it->batch, it->hidden);
    return exchange_if(l, it->batch_first, shaped_input(l, index, shape));
}

/* Keeps x's order in memory, so that a transposition before the layer and its inverse after it
 * both stay views. */
static const ph_view *project(ph_lowering *l, layer *it, const ph_view *bias)
{
    const ph_view *x = exchange_if(l, it->batch_first, ph_input(l, X));
    it->params.batch_major = it->steps > 1 && it->batch > 1 && x->strides[1] > x->strides[0];
    x = exchange_if(l, it->params.batch_major, x);
    int64_t inputs = ph_dim(x, 2), columns = it->directions * it->gates_size;
    const ph_view *w = shaped_input(l, W, PH_SHAPE(it->directions, it->gates_size, inputs));
    w = ph_transposed(l, ph_reshape(l, w, PH_SHAPE(columns, inputs)));
    if (bias)
        bias = ph_reshape(l, ph_slice(l, bias, 1, 0, it->gates_size, 1), PH_SHAPE(columns));
    return ph_reshape(l, ph_matmul(l, x, w, bias),
                      PH_SHAPE(ph_dim(x, 0), ph_dim(x, 1), it->directions, it->gates_size));
}

static void lower_recurrent(ph_lowering *l)
{
    layer it = read_layer(l);
    const ph_view *inputs[PH_RECURRENT_INPUTS];
    inputs[PH_RECURRENT_R] = shaped_input(l, R, PH_SHAPE(it.directions, it.gates_size, it.hidden));
    const ph_view *bias = shaped_input(l, BIAS, PH_SHAPE(it.directions, 2 * it.gates_size));
    const ph_view *x = inputs[PH_RECURRENT_X] = project(l, &it, bias);
    inputs[PH_RECURRENT_BIAS] = bias ? ph_slice(l, bias, 1, it.gates_size, it.gates_size, 1) : NULL;
    inputs[PH_RECURRENT_LENGTHS] = shaped_input(l, LENGTHS, PH_SHAPE(it.batch));
    inputs[PH_RECURRENT_FIRST_H] = initial_state(l, &it, INITIAL_H);
    inputs[PH_RECURRENT_FIRST_C] = initial_state(l, &it, INITIAL_C);
    inputs[PH_RECURRENT_PEEPHOLES] =
        shaped_input(l, PEEPHOLES, PH_SHAPE(it.directions, 3 * it.hidden));

    int states = it.params.cell == PH_CELL_LSTM ? 2 : 1;
    ph_tensor state = {x->type, PH_SHAPE(it.directions, it.batch, it.hidden), NULL};
    ph_tensor shapes[] = {state, state, state};
    shapes[states].shape = PH_SHAPE(ph_dim(x, 0), ph_dim(x, 1), it.directions, it.hidden);
    int count = states + ph_wants_output(l, 0);
    const ph_view *zeros[3];
    const ph_view *const *outputs = zeros;
    if (ph_count(x))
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
    {0}};
