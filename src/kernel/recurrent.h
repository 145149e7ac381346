/* ---- PH_RECURRENT ----
 * x [T, B, D, G * H], r [D, G * H, H], [bias [D, G * H]], [lengths [B]], [first_h [D, B, H]],
 * [first_c [D, B, H]], [peepholes [D, 3 * H]] -> last_h [D, B, H], last_c, y [T, B, D, H]
 *
 * Runs a cell of G gates and H units over T steps, for B sequences in D directions. x holds the
 * inputs' share of each gate, and r h + bias is the state's; gates are in ONNX's order. Only an
 * LSTM has the output last_c, and y may be left off. All are real but the int32 lengths.
 *
 * A state that is not given starts at zero. A length outside [0, T] is an error. Past its length a
 * sequence's y is zero, and so are the last states of a sequence of length 0. */
#ifndef PH_KERNEL_RECURRENT_H
#define PH_KERNEL_RECURRENT_H

#include "kernel/primitive.h"

enum {
    PH_RECURRENT_X,
    PH_RECURRENT_R,
    PH_RECURRENT_BIAS,
    PH_RECURRENT_LENGTHS,
    PH_RECURRENT_FIRST_H,
    PH_RECURRENT_FIRST_C,
    PH_RECURRENT_PEEPHOLES,
    PH_RECURRENT_INPUTS
};

typedef enum ph_cell {
    PH_CELL_RNN,
    PH_CELL_GRU,        /* the reset gate scales h, before the candidate's product */
    PH_CELL_LINEAR_GRU, /* it scales that product, with its bias */
    PH_CELL_LSTM
} ph_cell;

static inline int ph_cell_gates(int64_t cell)
{
    return cell == PH_CELL_RNN ? 1 : cell == PH_CELL_LSTM ? 4 : 3;
}

typedef enum ph_gate_kind {
    PH_GATE_SIGMOID,
    PH_GATE_TANH,
    PH_GATE_RELU,
    PH_GATE_SOFTSIGN,
    PH_GATE_SOFTPLUS,
    PH_GATE_LEAKY_RELU, /* these use alpha */
    PH_GATE_THRESHOLDED_RELU,
    PH_GATE_ELU,
    PH_GATE_AFFINE, /* and these beta too */
    PH_GATE_SCALED_TANH,
    PH_GATE_HARD_SIGMOID,
    PH_GATE_KIND_COUNT
} ph_gate_kind;

typedef struct ph_gate_function {
    int64_t kind;
    double alpha, beta;
} ph_gate_function;

typedef struct ph_recurrent_params {
    int64_t cell;
    int64_t backward;     /* a bit for each direction that starts at the end */
    int64_t batch_major;  /* x and y begin [B, T] */
    int64_t input_forget; /* an LSTM's forget gate is 1 less its input gate */
    double clip;          /* bounds what goes into each gate; infinite for no bound */
    /* For each direction: of the gates, of the candidate, and of an LSTM's output. */
    ph_gate_function functions[2][3];
} ph_recurrent_params;

#endif
