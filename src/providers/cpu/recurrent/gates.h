/* One step of each kind of cell, for one vector of hidden units. Only cells.c includes this. */
#ifndef PH_PROVIDERS_CPU_RECURRENT_GATES_H
#define PH_PROVIDERS_CPU_RECURRENT_GATES_H

#include "providers/cpu/recurrent/cells.h"
#include "simd/math.h"

/* Each pointer but `h` is at the slice's first unit. */
typedef struct slice {
    const real *weights;
    const real *x, *peepholes; /* gates are `hidden` apart */
    const real *h;             /* the whole state before the step */
    real *own, *spare;         /* an LSTM's c; a GRU's update gate, and its h after the reset */
    int64_t hidden, first, width;
} slice;

PH_INLINE vec load_gate(const slice *s, const real *gates, int gate)
{
    gates += gate * s->hidden;
    return s->width == LANES ? vload(gates) : vload_first(gates, (size_t)s->width);
}

/* Adds r h + bias to the sums of all gates. Even and odd units of h form chains of their own. */
PH_INLINE void add_state(vec *sums, int gates, const slice *s)
{
    const real *weights = s->weights, *h = s->h, *end = h + s->hidden;
    vec odd[4];
    PH_UNROLL
    for (int g = 0; g < gates; g++)
        odd[g] = vload(weights + g * LANES);
    for (weights += gates * LANES; end - h >= 2; h += 2, weights += 2 * gates * LANES) {
        PH_UNROLL
        for (int g = 0; g < gates; g++) {
            sums[g] = vfma(vsplat(h[0]), vload(weights + g * LANES), sums[g]);
            odd[g] = vfma(vsplat(h[1]), vload(weights + (gates + g) * LANES), odd[g]);
        }
    }
    PH_UNROLL
    for (int g = 0; g < gates; g++) {
        if (h < end)
            sums[g] = vfma(vsplat(h[0]), vload(weights + g * LANES), sums[g]);
        sums[g] += odd[g];
    }
}

PH_INLINE vec blend(vec update, vec h, vec candidate)
{
    return vfma(1 - update, candidate, update * h);
}

PH_INLINE vec plain_gru(const slice *s)
{
    vec sums[] = {load_gate(s, s->x, 0), load_gate(s, s->x, 1), vzero()};
    add_state(sums, 3, s);
    vec candidate = vtanh(vfma(vsigmoid(sums[1]), sums[2], load_gate(s, s->x, 2)));
    return blend(vsigmoid(sums[0]), vload(s->h + s->first), candidate);
}

PH_INLINE vec plain_lstm(const slice *s)
{
    vec sums[4];
    PH_UNROLL
    for (int g = 0; g < 4; g++)
        sums[g] = load_gate(s, s->x, g);
    add_state(sums, 4, s);
    vec c = vfma(vsigmoid(sums[2]), vload(s->own), vsigmoid(sums[0]) * vtanh(sums[3]));
    vstore(s->own, c);
    return vsigmoid(sums[1]) * vtanh(c);
}

/* ---- Cells with any option, a gate at a time ---- */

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

/* r h + bias, for one gate of `gates`. */
static PH_NOINLINE vec state_share(const slice *s, const real *h, int gate, int gates)
{
    const real *weights = s->weights + gate * LANES;
    int64_t pitch = (int64_t)gates * LANES, unit = 0;
    vec sums[4] = {vload(weights)};
    for (weights += pitch; unit + 4 <= s->hidden; unit += 4) {
        PH_UNROLL
        for (int i = 0; i < 4; i++)
            sums[i] = vfma(vsplat(h[unit + i]), vload(weights + (unit + i) * pitch), sums[i]);
    }
    for (; unit < s->hidden; unit++)
        sums[0] = vfma(vsplat(h[unit]), vload(weights + unit * pitch), sums[0]);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

static PH_NOINLINE vec gate_input(const slice *s, int gate, int gates)
{
    return load_gate(s, s->x, gate) + state_share(s, s->h, gate, gates);
}

static vec lstm_gate(const slice *s, const ph_gate_function *function, double clip, int gate, vec c)
{
    vec input = gate_input(s, gate, 4);
    if (s->peepholes)
        input = vfma(load_gate(s, s->peepholes, gate), c, input);
    return apply(function, clip, input);
}

static vec any_lstm(const slice *s, const ph_recurrent_params *params,
                    const ph_gate_function *functions)
{
    vec c = vload(s->own), input = lstm_gate(s, functions, params->clip, 0, c);
    vec forget = params->input_forget ? 1 - input : lstm_gate(s, functions, params->clip, 2, c);
    c = vfma(forget, c, input * apply(&functions[1], params->clip, gate_input(s, 3, 4)));
    vstore(s->own, c);
    return lstm_gate(s, functions, params->clip, 1, c) * apply(&functions[2], INFINITY, c);
}

/* Every slice does this before any goes on, because the candidate may need all of the reset h. */
static void open_gru_gates(const slice *s, const ph_recurrent_params *params,
                           const ph_gate_function *functions)
{
    vec reset = apply(functions, params->clip, gate_input(s, 1, 3));
    vstore(s->own, apply(functions, params->clip, gate_input(s, 0, 3)));
    vstore(s->spare, params->cell == PH_CELL_GRU ? reset * vload(s->h + s->first) : reset);
}

static vec any_gru(const slice *s, const ph_recurrent_params *params,
                   const ph_gate_function *functions)
{
    vec share = params->cell == PH_CELL_GRU ? state_share(s, s->spare - s->first, 2, 3)
                                            : vload(s->spare) * state_share(s, s->h, 2, 3);
    vec candidate = apply(&functions[1], params->clip, load_gate(s, s->x, 2) + share);
    return blend(vload(s->own), vload(s->h + s->first), candidate);
}

static vec any_cell(const slice *s, const ph_recurrent_params *params,
                    const ph_gate_function *functions)
{
    if (params->cell == PH_CELL_RNN)
        return apply(functions, params->clip, gate_input(s, 0, 1));
    return (params->cell == PH_CELL_LSTM ? any_lstm : any_gru)(s, params, functions);
}

#endif
