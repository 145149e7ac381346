/* LinearAttention, token by token: time is linear in the length, and memory is one state. */
#include <math.h>
#include <string.h>

#include "lower/lower.h"

enum { QUERY, KEY, VALUE, PAST_STATE, DECAY, BETA };
enum { OUTPUT, PRESENT_STATE, STATES };
enum { LINEAR, GATED, DELTA, GATED_DELTA };
enum { NARROW_FLOATS = PH_HALVES | PH_TYPE(FLOAT32) };

/* The heads are the state's. Each is read by `readers` heads of the output. */
typedef struct layer {
    int64_t batch, steps, heads, readers, query_heads, key_heads, key_size, value_size;
    int64_t keeps_states;
    double scale;
} layer;

/* The columns of a state never meet, so a strip of them goes through all tokens in the cache. */
typedef float quad __attribute__((vector_size(4 * sizeof(float))));
enum { QUADS = 4, COLUMNS = 4 * QUADS };

typedef struct strip_row {
    quad quads[QUADS];
} strip_row;

typedef struct strip {
    strip_row *rows; /* one for each element of a key */
    int64_t item, head, column;
    uint64_t bytes; /* of the columns that exist */
} strip;

typedef struct token {
    const float *key, *query, *decay, *beta; /* beta may be NULL */
    int64_t decay_step;
    strip_row value;
} token;

/* The sum of the rows, each times its weight and its factor. */
static strip_row weigh(const strip_row *rows, int64_t count, const float *weights,
                       const float *factors, int64_t factor_step)
{
    strip_row sum = {0};
    for (int64_t i = 0; i < count; i++) {
        float weight = weights[i] * factors[i * factor_step];
        PH_UNROLL
        for (int j = 0; j < QUADS; j++)
            sum.quads[j] += weight * rows[i].quads[j];
    }
    return sum;
}

/* Takes a token into the state, and gives what its query then reads. */
static strip_row absorb(strip_row *rows, int64_t count, const token *t)
{
    strip_row update = t->value, read = {0};
    if (t->beta) {
        strip_row known = weigh(rows, count, t->key, t->decay, t->decay_step);
        PH_UNROLL
        for (int j = 0; j < QUADS; j++)
            update.quads[j] = *t->beta * (update.quads[j] - known.quads[j]);
    }
    for (int64_t i = 0; i < count; i++) {
        float decay = t->decay[i * t->decay_step], key = t->key[i], query = t->query[i];
        PH_UNROLL
        for (int j = 0; j < QUADS; j++) {
            rows[i].quads[j] = decay * rows[i].quads[j] + key * update.quads[j];
            read.quads[j] += query * rows[i].quads[j];
        }
    }
    return read;
}

static const float no_decay = 1;

/* `position` counts through the batch and the steps. */
static token token_at(const layer *it, const ph_tensor *inputs, const strip *s, int64_t position)
{
    const float *queries = inputs[QUERY].data, *keys = inputs[KEY].data;
    const float *values = inputs[VALUE].data, *decays = inputs[DECAY].data;
    const float *betas = inputs[BETA].data;
    int64_t head = position * it->heads + s->head, sharers = it->heads / it->key_heads;
    token t = {.key = keys + head / sharers * it->key_size,
               .query = queries + head / sharers * it->readers * it->key_size,
               .decay = &no_decay,
               .beta = betas ? betas + head : NULL};
    if (decays) {
        t.decay_step = inputs[DECAY].shape.dims[2] != it->heads;
        t.decay = decays + head * (t.decay_step ? it->key_size : 1);
    }
    memcpy(&t.value, values + head * it->value_size + s->column, s->bytes);
    return t;
}

/* Where a strip's row lies among dense states, in the one that belongs to `index`. */
static int64_t state_offset(const layer *it, const strip *s, int64_t index, int64_t row)
{
    return ((index * it->heads + s->head) * it->key_size + row) * it->value_size + s->column;
}

static void store_state(const layer *it, const strip *s, float *states, int64_t index)
{
    for (int64_t i = 0; i < it->key_size; i++)
        memcpy(states + state_offset(it, s, index, i), &s->rows[i], s->bytes);
}

static phasor_status *run_strip(const ph_host_call *call, const strip *s)
{
    const layer *it = call->arguments;
    const float *past = call->inputs[PAST_STATE].data;
    memset(s->rows, 0, (size_t)it->key_size * sizeof *s->rows);
    for (int64_t i = 0; past && i < it->key_size; i++)
        memcpy(&s->rows[i], past + state_offset(it, s, s->item, i), s->bytes);
    for (int64_t step = 0; step < it->steps; step++) {
        PH_TRY(ph_pace(call->stop, step));
        int64_t position = s->item * it->steps + step;
        token t = token_at(it, call->inputs, s, position);
        for (int64_t reader = 0; reader < it->readers; reader++) {
            strip_row y =
                reader ? weigh(s->rows, it->key_size, t.query + reader * it->key_size, &no_decay, 0)
                       : absorb(s->rows, it->key_size, &t);
            for (int j = 0; j < QUADS; j++)
                y.quads[j] *= (float)it->scale;
            int64_t head = (position * it->heads + s->head) * it->readers + reader;
            memcpy((float *)call->outputs[OUTPUT] + head * it->value_size + s->column, &y,
                   s->bytes);
        }
        if (it->keeps_states)
            store_state(it, s, call->outputs[STATES], position);
    }
    store_state(it, s, call->outputs[PRESENT_STATE], s->item);
    return ph_check_stop(call->stop);
}

static phasor_status *run_layer(const ph_host_call *call)
{
    const layer *it = call->arguments;
    for (int64_t i = 0; i < it->batch * it->heads; i++)
        for (int64_t column = 0; column < it->value_size; column += COLUMNS) {
            uint64_t bytes = (uint64_t)ph_min(COLUMNS, it->value_size - column) * sizeof(float);
            PH_TRY(run_strip(call,
                             &(strip){call->scratch, i / it->heads, i % it->heads, column, bytes}));
        }
    return NULL;
}

/* The last extent of an input [batch, steps, any]. */
static int64_t packed_size(ph_lowering *l, int index, const char *name)
{
    const ph_view *q = ph_input(l, QUERY), *x = ph_input_like(l, index, QUERY);
    PH_REQUIRE(l,
               x->shape.rank == 3 && ph_dim(x, 0) == ph_dim(q, 0) && ph_dim(x, 1) == ph_dim(q, 1),
               "%s has shape %s, but must have rank 3, and the query's batch and length", name,
               PH_SHAPE_OF(x));
    return ph_dim(x, 2);
}

static int64_t head_size(ph_lowering *l, int index, const char *name, int64_t heads)
{
    int64_t size = packed_size(l, index, name);
    PH_REQUIRE(l, size > 0 && size % heads == 0,
               "%s has shape %s, which cannot be divided into %" PRId64 " heads", name,
               PH_SHAPE_OF(ph_input(l, index)), heads);
    return size / heads;
}

static layer read_layer(ph_lowering *l)
{
    layer it = {.query_heads = ph_required_attr(l, "q_num_heads", PH_ATTRIBUTE_INT)->i,
                .key_heads = ph_required_attr(l, "kv_num_heads", PH_ATTRIBUTE_INT)->i,
                .keeps_states = ph_wants_output(l, STATES),
                .scale = ph_attr_float(l, "scale", 0)};
    int64_t value_heads = ph_attr_int(l, "v_num_heads", 0);
    it.heads = value_heads ? value_heads : it.key_heads;
    PH_REQUIRE(l,
               it.key_heads > 0 && it.query_heads > 0 && it.heads > 0 &&
                   it.query_heads % it.key_heads == 0 && it.heads % it.key_heads == 0 &&
                   (!value_heads || it.query_heads == it.key_heads),
               "q_num_heads %" PRId64 ", kv_num_heads %" PRId64 " and v_num_heads %" PRId64
               " do not fit together",
               it.query_heads, it.key_heads, value_heads);
    it.readers = it.query_heads / it.key_heads;
    it.key_size = head_size(l, QUERY, "query", it.query_heads);
    PH_REQUIRE(l, head_size(l, KEY, "key", it.key_heads) == it.key_size,
               "the heads of query %s and key %s differ in size", PH_SHAPE_OF(ph_input(l, QUERY)),
               PH_SHAPE_OF(ph_input(l, KEY)));
    it.value_size = head_size(l, VALUE, "value", it.heads);
    it.batch = ph_dim(ph_input(l, QUERY), 0);
    it.steps = ph_dim(ph_input(l, QUERY), 1);
    if (it.scale == 0)
        it.scale = 1 / sqrt((double)it.key_size);
    return it;
}

/* An input that only some rules take, with one of two last extents. NULL for the other rules. */
static const ph_view *rule_input(ph_lowering *l, int index, const char *name, bool is_taken,
                                 int64_t size, int64_t other_size)
{
    PH_REQUIRE(l, ph_has_input(l, index) == is_taken, "this update_rule %s %s",
               is_taken ? "needs" : "takes no", name);
    if (!is_taken)
        return NULL;
    int64_t given = packed_size(l, index, name);
    PH_REQUIRE(l, given == size || given == other_size,
               "%s has shape %s, but must end in %" PRId64 " or %" PRId64, name,
               PH_SHAPE_OF(ph_input(l, index)), size, other_size);
    return ph_input(l, index);
}

static void lower_linear_attention(ph_lowering *l)
{
    const layer it = read_layer(l);
    int rule = GATED_DELTA;
    if (ph_has_attr(l, "update_rule"))
        rule =
            ph_attr_choice(l, "update_rule", PH_CHOICES("linear", "gated", "delta", "gated_delta"));
    const ph_view *decay = rule_input(l, DECAY, "decay", rule & GATED, it.heads,
                                      ph_checked_mul(l, it.heads, it.key_size));
    const ph_view *beta = rule_input(l, BETA, "beta", rule & DELTA, it.heads, 1);
    const ph_extents state = PH_EXTENTS(it.batch, it.heads, it.key_size, it.value_size);
    const ph_view *past =
        ph_has_input(l, PAST_STATE) ? ph_input_of(l, PAST_STATE, NARROW_FLOATS) : NULL;
    PH_REQUIRE(l, !past || ph_extents_equal(&past->shape, &state),
               "past_state has shape %s, but must have shape %s", PH_SHAPE_OF(past),
               ph_extents_text(&state).text);

    int64_t width = ph_checked_mul(l, it.heads * it.value_size, it.readers);
    const ph_result outputs[] = {
        {PHASOR_FLOAT32, PH_EXTENTS(it.batch, it.steps, width)},
        {PHASOR_FLOAT32, state},
        {PHASOR_FLOAT32, PH_EXTENTS(it.batch, it.steps, it.heads, it.key_size, it.value_size)}};
    ph_host_params host = {"linear-attention", run_layer,
                           .scratch_bytes = (uint64_t)it.key_size * sizeof(strip_row)};
    const ph_view *const *results =
        ph_host(l, host,
                &(ph_emission){
                    PH_PARAMS(it),
                    PH_INPUTS(ph_input(l, QUERY), ph_input(l, KEY), ph_input(l, VALUE), past,
                              decay ? ph_unary(l, PH_MAP_EXP, decay) : NULL,
                              beta ? ph_broadcast(l, beta, PH_EXTENTS(it.batch, it.steps, it.heads))
                                   : NULL),
                    .outputs = outputs, .output_count = STATES + (int)it.keeps_states});
    ph_output(l, OUTPUT, results[OUTPUT]);
    for (int i = PRESENT_STATE; i < STATES + it.keeps_states; i++)
        ph_output_as(l, i, results[i], ph_input_type(l, past ? PAST_STATE : QUERY));
}

const ph_operator ph_linear_attention_operators[] = {
    {"LinearAttention", 27, 3, 6, 3, NARROW_FLOATS, PH_WIDENS, .lower = lower_linear_attention},
    {0},
};
