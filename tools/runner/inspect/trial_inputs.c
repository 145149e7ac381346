#include "inspect/trial_inputs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cases/cases.h"
#include "inputs/inputs.h"
#include "inputs/rates.h"

enum { DEFAULT_RATE = 16000, DEFAULT_FRAMES = 100, CHUNK_SAMPLES = 512 };

static bool parse_shape(arena *memory, const char *text, int64_t *shape, size_t *rank)
{
    char *commas = arena_format(memory, "%s", text);
    for (char *cross = commas; (cross = strchr(cross, 'x'));)
        *cross = ',';
    word_list extents = {0};
    if (*text)
        split_words(memory, commas, &extents);
    for (*rank = 0; *rank < extents.count; ++*rank)
        if (*rank == MAX_RANK || !parse_count(extents.words[*rank], &shape[*rank]))
            return fail("--shape takes extents such as 1x16000, not '%s'", text);
    return true;
}

bool check_shapes(arena *memory, const options *given)
{
    int64_t shape[MAX_RANK];
    size_t rank;
    for (size_t i = 0; i < given->shapes.count; i++) {
        const char *sign = strrchr(given->shapes.words[i], '=');
        if (!sign)
            return fail("--shape takes NAME=1x16000, not '%s'", given->shapes.words[i]);
        TRY(parse_shape(memory, sign + 1, shape, &rank));
    }
    return true;
}

/* The last free axis but a batch is taken for time: so many samples, or some frames. */
static size_t guess_shape(const phasor_port *port, int64_t samples, int64_t *shape)
{
    size_t rank = smallest_shape(port, shape), count = 1;
    (void)count_elements(rank, shape, &count);
    for (size_t axis = rank; axis-- > (rank > 1);) {
        if (port->shape[axis] < 0 && is_float_type(port->type) &&
            !strstr(port->dim_names[axis], "batch")) {
            shape[axis] = count == 1 && rank < 4 ? samples : DEFAULT_FRAMES;
            break;
        }
    }
    return rank;
}

/* An integer input is seldom data, and most values would be refused. */
static int64_t plausible_integer(const input_set *inputs, const char *name, int64_t rate)
{
    const value *first = find_value(inputs, phasor_model_input(inputs->model, 0)->name);
    if (is_rate_name(name) || strstr(name, "rate"))
        return rate;
    if (strstr(name, "len") && first && !first->is_sequence && first->tensors->rank)
        return first->tensors->shape[first->tensors->rank - 1];
    return 0;
}

static bool add_random(input_set *inputs, const phasor_port *port, size_t rank,
                       const int64_t *shape, int64_t rate)
{
    if (port->is_sequence)
        return fail("input '%s' is a sequence: give a .pb file for it", port->name);
    phasor_type type = port->type ? port->type : PHASOR_FLOAT32;
    phasor_tensor tensor;
    void *data = new_tensor(inputs->memory, type, rank, shape, &tensor);
    TRY(data);
    uint64_t seed = (uint64_t)inputs->given->seed + inputs->count;
    unsigned short state[3] = {0x330e, (unsigned short)seed, (unsigned short)(seed >> 16)};
    double integer = (double)plausible_integer(inputs, port->name, rate);
    for (size_t i = 0, count = phasor_tensor_count(&tensor); i < count; i++)
        TRY(set_element(type, data, i, is_float_type(type) ? 2 * erand48(state) - 1 : integer));
    add_value(inputs, tensor_value(inputs->memory, port->name, tensor));
    return true;
}

static bool has_free_axis(const phasor_port *port)
{
    for (int axis = 0; axis < port->rank; axis++)
        if (port->shape[axis] < 0)
            return true;
    return port->rank < 0;
}

static int64_t likely_rate(const input_set *inputs)
{
    double rate = model_rate(inputs);
    return rate >= 1 ? llround(rate) : DEFAULT_RATE;
}

static bool add_shaped_inputs(input_set *inputs)
{
    int64_t rate = likely_rate(inputs), shape[MAX_RANK];
    const phasor_port *port;
    size_t rank;
    for (size_t i = 0; i < inputs->given->shapes.count; i++) {
        const char *text;
        TRY(split_input_name(inputs->memory, inputs->model, inputs->given->shapes.words[i], &port,
                             &text) &&
            parse_shape(inputs->memory, text, shape, &rank));
        if (find_value(inputs, port->name))
            return fail("input '%s' is given twice", port->name);
        TRY(add_random(inputs, port, rank, shape, rate));
    }
    return true;
}

/* A second of them, or a chunk for a model with state, which may take no more. */
static int64_t likely_samples(const input_set *inputs, int64_t rate)
{
    phasor_stream_link *links;
    size_t count;
    (void)find_links(inputs->memory, inputs->model, &links, &count);
    return count ? CHUNK_SAMPLES : rate;
}

static bool add_random_inputs(input_set *inputs)
{
    int64_t rate = likely_rate(inputs), samples = likely_samples(inputs, rate), shape[MAX_RANK];
    const phasor_port *port;
    for (size_t i = 0; (port = phasor_model_input(inputs->model, i)); i++) {
        if (find_value(inputs, port->name))
            continue;
        /* Later inputs are mostly state, whose free axes are the batch. */
        bool is_signal = i == 0 || (port->rank > 0 && *port->dim_names[port->rank - 1]);
        size_t rank = is_signal ? guess_shape(port, samples, shape) : smallest_shape(port, shape);
        TRY(add_random(inputs, port, rank, shape, rate));
        if (has_free_axis(port))
            note("input '%s' is made up, as %s (--shape sets another)", port->name,
                 shape_text(rank, shape).chars);
    }
    return true;
}

bool bind_trial_inputs(arena *memory, const options *given, const phasor_model *model,
                       phasor_session *session)
{
    const char *set = arena_format(memory, "%s/test_data_set_0", given->arguments.words[0]);
    input_set inputs = {memory, model, given, .count = 0};
    TRY(add_given_inputs(&inputs) && add_shaped_inputs(&inputs));
    if (!is_folder(set))
        return add_random_inputs(&inputs) && bind_inputs(&inputs, session);
    if (!bind_data_set(memory, set, model, session))
        return fail_in("%s", set);
    for (size_t i = 0; i < inputs.count; i++)
        TRY(bind_value(session, &inputs.values[i]));
    return true;
}
