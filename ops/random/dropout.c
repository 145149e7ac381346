/* Dropout. Some synthesisers keep it in training mode, to vary their speech. */
#include "lower/lower.h"

/* MT19937. ONNX's reference draws from it, so a seed gives a first run the same mask here. */
enum { WORDS = 624, REACH = 397 };

typedef struct twister {
    uint32_t words[WORDS];
    int next;
} twister;

static void seed_twister(twister *t, uint32_t seed)
{
    t->next = 0;
    for (uint32_t i = 0; i < WORDS; i++) {
        t->words[i] = seed;
        seed = 1812433253 * (seed ^ seed >> 30) + i + 1;
    }
}

static uint32_t next_word(twister *t)
{
    int at = t->next;
    t->next = (at + 1) % WORDS;
    uint32_t word = (t->words[at] & 0x80000000) | (t->words[t->next] & 0x7fffffff);
    word = t->words[at] = t->words[(at + REACH) % WORDS] ^ word >> 1 ^ (word & 1 ? 0x9908b0df : 0);
    word ^= word >> 11;
    word ^= word << 7 & 0x9d2c5680;
    word ^= word << 15 & 0xefc60000;
    return word ^ word >> 18;
}

typedef struct dropping {
    uint64_t has_seed, seed;
    double ratio;
} dropping;

static phasor_status *draw_mask(const ph_host_call *call)
{
    const dropping *d = call->arguments;
    uint64_t seed = d->has_seed ? d->seed : call->seed;
    seed_twister(call->scratch, (uint32_t)((seed ^ seed >> 32) + (*call->draws)++ * 0x9e3779b9));
    bool *kept = call->outputs[0];
    for (int64_t i = 0, count = ph_shape_count(&call->output_shapes[0].shape); i < count; i++) {
        PH_TRY(ph_pace(call->stop, i));
        double high = next_word(call->scratch) >> 5, low = next_word(call->scratch) >> 6;
        kept[i] = high * 0x1p-27 + low * 0x1p-53 >= d->ratio;
    }
    return NULL;
}

static void output_dropped(ph_lowering *l, const ph_view *x, double ratio)
{
    PH_REQUIRE(l, ratio > 0 && ratio < 1, "ratio is %g, but must be at least 0 and below 1", ratio);
    dropping d = {ph_has_attr(l, "seed"), (uint64_t)ph_attr_int(l, "seed", 0), ratio};
    const ph_view *kept =
        ph_host(l, (ph_host_params){"dropout", draw_mask, sizeof(twister), .is_random = true},
                &(ph_emission){PH_PARAMS(d), PH_OUTPUT(PHASOR_BOOL, x->shape)})[0];
    const ph_view *y = ph_widen(l, x);
    y = ph_binary(l, PH_MAP_MUL, y, ph_cast(l, kept, y->type));
    ph_output_as(l, 0, ph_with_scalar(l, PH_MAP_MUL, y, 1 / (1 - ratio)), ph_input_type(l, 0));
    ph_output(l, 1, kept);
}

static void lower_dropout(ph_lowering *l)
{
    double ratio = 0;
    if (ph_has_input(l, 2) && ph_input_int(l, 2) != 0)
        ratio = ph_has_input(l, 1) ? ph_input_double(l, 1) : ph_attr_float(l, "ratio", 0.5);
    const ph_view *x = ph_input(l, 0);
    if (ratio != 0) {
        output_dropped(l, x, ratio);
        return;
    }
    ph_output(l, 0, x);
    if (ph_wants_output(l, 1)) {
        phasor_type type = ph_opset_of(l) < 10 ? ph_input_type(l, 0) : PHASOR_BOOL;
        ph_output(l, 1, ph_broadcast(l, ph_scalar(l, type, 1), x->shape));
    }
}

const ph_operator ph_dropout_operators[] = {
    {"Dropout", 7, 1, 3, 2, PH_FLOATS, PH_RANDOM, .lower = lower_dropout},
    {0},
};
