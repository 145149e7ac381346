/* A work-group takes one sequence in one direction through the steps from `first` up to `end`, with
 * its state in local memory. Between launches the state rests in the outputs. The host defines T,
 * CELL and GATES. All operands are dense, but for r. */
enum { RNN, GRU, LINEAR_GRU, LSTM };
enum { SIGMOID, TANH, RELU, SOFTSIGN, SOFTPLUS, LEAKY, THRESHOLDED, ELU, AFFINE, SCALED_TANH };
enum { HAS_BIAS = 1, HAS_LENGTHS = 2, HAS_H = 4, HAS_C = 8, HAS_PEEPHOLES = 16, HAS_Y = 32 };

typedef struct {
    int steps, batch, directions, hidden;
    int backward, batch_major, input_forget, has;
    int r_direction, r_row, r_column;
} layer;

#define BOUNDED(x, low, high) ((x) < (low) ? (low) : (x) > (high) ? (high) : (x))

/* `f` is {kind, alpha, beta, clip}. */
static __attribute__((noinline)) T gate(T x, __global const T *f)
{
    x = BOUNDED(x, -f[3], f[3]);
    switch ((int)f[0]) {
    case SIGMOID:
        return 1 / (1 + exp(-x));
    case TANH:
        return tanh(x);
    case RELU:
        return x < 0 ? 0 : x;
    case SOFTSIGN:
        return x / (1 + fabs(x));
    case SOFTPLUS:
        return (x > 0 ? x : 0) + log1p(exp(-fabs(x)));
    case LEAKY:
        return x < 0 ? f[1] * x : x;
    case THRESHOLDED:
        return x > f[1] ? x : 0;
    case ELU:
        return x < 0 ? f[1] * expm1(x) : x;
    case AFFINE:
        return f[1] * x + f[2];
    case SCALED_TANH:
        return f[1] * tanh(f[2] * x);
    default:
        return BOUNDED(f[1] * x + f[2], 0, 1);
    }
}

#define EACH(i, from, to) for (int i = (from) + get_local_id(0); i < (to); i += GROUP_SIZE)

/* The state's share of some gates. */
#define MULTIPLY(from, to, state)                                                                  \
    EACH(row, from, is_active ? (to) : 0)                                                          \
    {                                                                                              \
        T sum = l.has & HAS_BIAS ? bias[row] : 0;                                                  \
        for (int k = 0; k < H; k++)                                                                \
            sum += r[row * l.r_row + k * l.r_column] * state[k];                                   \
        shares[row] = sum;                                                                         \
    }                                                                                              \
    barrier(CLK_LOCAL_MEM_FENCE)

#define BOTH(g) (input[(g)*H + unit] + shares[(g)*H + unit])
#define PEEP(g) (l.has & HAS_PEEPHOLES ? peepholes[(g)*H + unit] * c[unit] : 0)

KERNEL recur(BUFFER(x), BUFFER(r), BUFFER(bias), BUFFER(lengths), BUFFER(first_h), BUFFER(first_c),
             BUFFER(peepholes), BUFFER(last_h), BUFFER(last_c), BUFFER(y), BUFFER(functions),
             layer l, int first, int end, __local T *room, FAULT)
{
    OPEN(const T, x);
    OPEN(const T, r);
    OPEN(const T, bias);
    OPEN(const int, lengths);
    OPEN(const T, first_h);
    OPEN(const T, first_c);
    OPEN(const T, peepholes);
    OPEN(T, last_h);
    OPEN(T, last_c);
    OPEN(T, y);
    OPEN(const T, functions);
    const int H = l.hidden, direction = GROUP_ID / l.batch, sequence = GROUP_ID % l.batch;
    __local T *h = room, *c = room + H, *shares = room + 2 * H; /* a GRU's c is its reset h */
    r += direction * l.r_direction;
    bias += direction * GATES * H;
    peepholes += direction * 3 * H;
    functions += direction * 12;

    int length = l.has & HAS_LENGTHS ? lengths[sequence] : l.steps;
    if ((length < 0 || length > l.steps) && get_local_id(0) == 0)
        REPORT(upsample(sequence, (uint)l.steps), length);
    length = clamp(length, 0, l.steps);
    EACH(unit, 0, H)
    {
        int at = GROUP_ID * H + unit;
        h[unit] = first ? last_h[at] : l.has & HAS_H ? first_h[at] : 0;
        c[unit] = CELL != LSTM ? 0 : first ? last_c[at] : l.has & HAS_C ? first_c[at] : 0;
    }
    for (int step = first; step < end; step++) {
        bool is_active = step < length;
        int time = is_active && l.backward >> direction & 1 ? length - 1 - step : step;
        int pair = l.batch_major ? sequence * l.steps + time : time * l.batch + sequence;
        int vector = pair * l.directions + direction;
        __global const T *input = x + vector * GATES * H;
        barrier(CLK_LOCAL_MEM_FENCE);
        MULTIPLY(0, (CELL == GRU ? 2 : GATES) * H, h);
#if CELL_RESETS_FIRST
        EACH(unit, 0, is_active ? H : 0) c[unit] = gate(BOTH(1), functions) * h[unit];
        barrier(CLK_LOCAL_MEM_FENCE);
        MULTIPLY(2 * H, 3 * H, c);
#endif
        EACH(unit, 0, H)
        {
            if (is_active && CELL == RNN) {
                h[unit] = gate(BOTH(0), functions);
            } else if (is_active && CELL == LSTM) {
                T in = gate(BOTH(0) + PEEP(0), functions);
                T forget = l.input_forget ? 1 - in : gate(BOTH(2) + PEEP(2), functions);
                c[unit] = forget * c[unit] + in * gate(BOTH(3), functions + 4);
                h[unit] = gate(BOTH(1) + PEEP(1), functions) * gate(c[unit], functions + 8);
            } else if (is_active) {
                T update = gate(BOTH(0), functions), share = shares[2 * H + unit];
                if (CELL == LINEAR_GRU)
                    share *= gate(BOTH(1), functions);
                h[unit] = (1 - update) * gate(input[2 * H + unit] + share, functions + 4) +
                          update * h[unit];
            }
            if (l.has & HAS_Y)
                y[vector * H + unit] = is_active ? h[unit] : 0;
        }
    }
    EACH(unit, 0, H)
    {
        last_h[GROUP_ID * H + unit] = length ? h[unit] : 0;
        if (CELL == LSTM)
            last_c[GROUP_ID * H + unit] = length ? c[unit] : 0;
    }
}
