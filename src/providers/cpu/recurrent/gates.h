/* The two passes of a step over the state's share of the gates. Only cells.c includes this. */
#ifndef PH_PROVIDERS_CPU_RECURRENT_GATES_H
#define PH_PROVIDERS_CPU_RECURRENT_GATES_H

#include "providers/cpu/recurrent/cells.h"
#include "simd/math.h"

/* One vector of hidden units of one sequence. Each pointer is at its first unit. */
typedef struct slice {
    vec *sums;                 /* r h + bias for each gate; a pass may leave its own results */
    vec *h, *own;              /* the two of PH_STATE_VECTORS */
    const real *x, *peepholes; /* gates are `hidden` apart */
    int64_t hidden, width;
    const ph_recurrent_params *options; /* NULL for a plain cell */
    int64_t direction;
} slice;

enum { OF_GATES, OF_CANDIDATE, OF_OUTPUT };

static PH_NOINLINE vec apply(const ph_gate_function *function, double clip, vec x)
{
    vec alpha = vsplat((real)function->alpha), beta = vsplat((real)function->beta);
    x = vmin(vsplat((real)clip), vmax(vsplat((real)-clip), x));
    switch ((ph_gate_kind)function->kind) {
    case PH_GATE_SIGMOID:
        return vsigmoid(x);
    case PH_GATE_TANH:
        return vtanh(x);
    case PH_GATE_RELU:
        return vmax(vzero(), x);
    case PH_GATE_SOFTSIGN:
        return x / (1 + vabs(x));
    case PH_GATE_SOFTPLUS:
        return vsoftplus(x);
    case PH_GATE_LEAKY_RELU:
        return vselect((ivec)(x < 0), alpha * x, x);
    case PH_GATE_THRESHOLDED_RELU:
        return vselect((ivec)(x <= alpha), vzero(), x);
    case PH_GATE_ELU:
        return vselect((ivec)(x < 0), alpha * vexpm1(x), x);
    case PH_GATE_AFFINE:
        return vfma(alpha, x, beta);
    case PH_GATE_SCALED_TANH:
        return alpha * vtanh(beta * x);
    default:
        return vmin(vsplat(1), vmax(vzero(), vfma(alpha, x, beta)));
    }
}

PH_INLINE vec activate(const slice *s, int role, vec x)
{
    if (!s->options)
        return role == OF_GATES ? vsigmoid(x) : vtanh(x);
    return apply(&s->options->functions[s->direction][role],
                 role == OF_OUTPUT ? INFINITY : s->options->clip, x);
}

PH_INLINE vec load_gate(const slice *s, const real *gates, int gate)
{
    gates += gate * s->hidden;
    return s->width == LANES ? vload(gates) : vload_first(gates, (size_t)s->width);
}

PH_INLINE vec gate_input(const slice *s, int gate)
{
    return load_gate(s, s->x, gate) + s->sums[gate];
}

PH_INLINE vec lstm_gate(const slice *s, int gate, vec c)
{
    vec input = gate_input(s, gate);
    if (s->options && s->peepholes)
        input = vfma(load_gate(s, s->peepholes, gate), c, input);
    return activate(s, OF_GATES, input);
}

PH_INLINE void open_gates(const slice *s, ph_cell cell)
{
    if (cell == PH_CELL_LSTM) {
        vec input = lstm_gate(s, 0, *s->own);
        vec forget = s->options && s->options->input_forget ? 1 - input : lstm_gate(s, 2, *s->own);
        *s->own = vfma(forget, *s->own, input * activate(s, OF_CANDIDATE, gate_input(s, 3)));
        return;
    }
    vec reset = activate(s, OF_GATES, gate_input(s, 1));
    if (cell == PH_CELL_GRU)
        *s->own = reset * *s->h;
    else
        s->sums[2] = vfma(reset, s->sums[2], load_gate(s, s->x, 2));
}

PH_INLINE vec next_h(const slice *s, ph_cell cell)
{
    if (cell == PH_CELL_RNN)
        return s->options ? activate(s, OF_GATES, gate_input(s, 0)) : vtanh(gate_input(s, 0));
    if (cell == PH_CELL_LSTM)
        return lstm_gate(s, 1, *s->own) * activate(s, OF_OUTPUT, *s->own);
    vec update = activate(s, OF_GATES, gate_input(s, 0));
    vec candidate = activate(s, OF_CANDIDATE, cell == PH_CELL_GRU ? gate_input(s, 2) : s->sums[2]);
    return vfma(1 - update, candidate, update * *s->h);
}

#endif
