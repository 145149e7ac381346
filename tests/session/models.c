#include "tests/session/models.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

float *noise(size_t count, uint64_t seed)
{
    float *samples = malloc(count * sizeof *samples);
    assert_non_null(samples);
    for (size_t i = 0; i < count; i++)
        samples[i] = (float)random_signed(&seed);
    return samples;
}

static phasor_value *weights(phasor_builder *b, const int64_t *shape, size_t rank)
{
    phasor_tensor tensor = {PHASOR_FLOAT32, rank, shape, NULL};
    size_t count = phasor_tensor_count(&tensor);
    float *data = noise(count, count);
    tensor.data = data;
    phasor_value *value = phasor_add_constant(b, &tensor);
    free(data);
    return value;
}

phasor_model *finish_model(phasor_builder *builder, const phasor_options *options)
{
    phasor_model *model = NULL;
    phasor_status *status = phasor_builder_load(builder, options, &model);
    phasor_builder_free(builder);
    assert_ok(status);
    return model;
}

static phasor_value *power_of(phasor_builder *b, phasor_value *spectrum)
{
    phasor_value *last = phasor_add_ints(b, PHASOR_INTS(-1));
    return phasor_set_int(PHASOR_NODE(b, "ReduceSumSquare", spectrum, last), "keepdims", 0);
}

phasor_model *front_end_model(const phasor_options *options)
{
    phasor_builder *b = phasor_builder_create("front end", 20);
    phasor_value *x = phasor_add_input(b, "x", PHASOR_FLOAT32, "[1,n,1]");
    phasor_value *window = PHASOR_NODE(b, "HannWindow", phasor_add_scalar(b, PHASOR_INT64, FRAME));
    phasor_value *spectrum =
        PHASOR_NODE(b, "STFT", x, phasor_add_scalar(b, PHASOR_INT64, HOP), window);
    phasor_value *bank = PHASOR_NODE(b, "Abs", weights(b, PHASOR_INTS(FRAME / 2 + 1, BANDS)));
    phasor_value *bands = PHASOR_NODE(b, "MatMul", power_of(b, spectrum), bank);
    phasor_add_output(b, "y", PHASOR_FLOAT32, "[1,frames,8]", PHASOR_NODE(b, "Log", bands));
    return finish_model(b, options);
}

static phasor_value *add_counting_loop(phasor_builder *b, phasor_value *x, phasor_value *trips)
{
    phasor_builder *body = phasor_add_subgraph(b);
    phasor_add_input(body, NULL, PHASOR_INT64, "[]");
    phasor_value *goes_on = phasor_add_input(body, NULL, PHASOR_BOOL, "[]");
    phasor_value *sum = phasor_add_input(body, NULL, PHASOR_FLOAT32, NULL);
    phasor_value *one = phasor_add_scalar(body, PHASOR_FLOAT32, 1);
    phasor_add_output(body, NULL, PHASOR_BOOL, "[]", goes_on);
    phasor_add_output(body, NULL, PHASOR_FLOAT32, NULL, PHASOR_NODE(body, "Add", sum, one));
    return phasor_set_graph(PHASOR_NODE(b, "Loop", trips, NULL, x), "body", body);
}

static phasor_builder *branch(phasor_builder *b, const char *op, phasor_value *x)
{
    phasor_builder *graph = phasor_add_subgraph(b);
    phasor_add_output(graph, NULL, PHASOR_FLOAT32, NULL, PHASOR_NODE(graph, op, x));
    return graph;
}

phasor_model *streaming_model(const phasor_options *options)
{
    enum { BINS = CHUNK / 2 + 1, CHANNELS = 4, FEATURES = CHANNELS * (BINS - 2) };
    phasor_builder *b = phasor_builder_create("stream", 20);
    phasor_value *x = phasor_add_input(b, "x", PHASOR_FLOAT32, "[1,128]");
    phasor_value *state = phasor_add_input(b, "state", PHASOR_FLOAT32, "[1,1,16]");
    phasor_value *frame = PHASOR_NODE(b, "Unsqueeze", x, phasor_add_ints(b, PHASOR_INTS(0, 3)));
    phasor_value *power = power_of(b, phasor_set_int(PHASOR_NODE(b, "DFT", frame), "onesided", 1));
    phasor_value *filtered = PHASOR_NODE(b, "Conv", power, weights(b, PHASOR_INTS(CHANNELS, 1, 3)));
    phasor_value *features = PHASOR_NODE(b, "Reshape", PHASOR_NODE(b, "Softmax", filtered),
                                         phasor_add_ints(b, PHASOR_INTS(1, 1, -1)));
    phasor_value *cell =
        PHASOR_NODE(b, "GRU", features, weights(b, PHASOR_INTS(1, 3L * HIDDEN, FEATURES)),
                    weights(b, PHASOR_INTS(1, 3L * HIDDEN, HIDDEN)), NULL, NULL, state);
    phasor_value *hidden = phasor_node_output(phasor_set_int(cell, "hidden_size", HIDDEN), 1);

    phasor_builder *then = branch(b, "Tanh", hidden), *otherwise = branch(b, "Neg", hidden);
    phasor_value *chosen = PHASOR_NODE(b, "If",
                                       PHASOR_NODE(b, "Greater", PHASOR_NODE(b, "ReduceSum", x),
                                                   phasor_add_scalar(b, PHASOR_FLOAT32, 0)));
    phasor_set_graph(phasor_set_graph(chosen, "then_branch", then), "else_branch", otherwise);
    phasor_add_output(b, "y", PHASOR_FLOAT32, "[1,1,16]",
                      add_counting_loop(b, chosen, phasor_add_scalar(b, PHASOR_INT64, 3)));
    return finish_model(b, options);
}

phasor_model *counting_model(const phasor_options *options)
{
    phasor_builder *b = phasor_builder_create("counter", 20);
    phasor_value *x = phasor_add_input(b, "x", PHASOR_FLOAT32, "[n]");
    phasor_value *trips = phasor_add_input(b, "trips", PHASOR_INT64, "[]");
    phasor_add_output(b, "y", PHASOR_FLOAT32, "[n]", add_counting_loop(b, x, trips));
    return finish_model(b, options);
}

phasor_session *open_session(phasor_model *model)
{
    phasor_session *session = NULL;
    assert_ok(phasor_session_create(model, &session));
    return session;
}

void bind_floats(phasor_session *session, const char *name, const float *data, const int64_t *shape,
                 size_t rank)
{
    assert_ok(phasor_session_set_input(session, name,
                                       &(phasor_tensor){PHASOR_FLOAT32, rank, shape, data}));
}

void bind_int(phasor_session *session, const char *name, const int64_t *value)
{
    assert_ok(
        phasor_session_set_input(session, name, &(phasor_tensor){PHASOR_INT64, 0, NULL, value}));
}

phasor_tensor run_for_y(phasor_session *session)
{
    phasor_tensor y;
    assert_ok(phasor_session_run(session));
    assert_ok(phasor_session_get_output(session, "y", &y));
    return y;
}

phasor_model *published_model(const char *name, const phasor_options *options)
{
    const char *corpus = getenv("PHASOR_CORPUS");
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/corpus/published/%s/model.onnx",
                   corpus ? corpus : "../shared", name);
    if (access(path, R_OK) != 0)
        skip();
    phasor_model *model = NULL;
    assert_ok(phasor_model_load(path, options, &model));
    return model;
}

void bind_silence(phasor_session *session, const phasor_model *model)
{
    enum { SILERO_CHUNK = 576, MOST_ELEMENTS = 1 << 16 };
    static const float zeros[MOST_ELEMENTS];
    static const int64_t rate = 16000;
    const phasor_port *port;
    for (size_t i = 0; (port = phasor_model_input(model, i)); i++) {
        int64_t shape[8];
        for (int axis = 0; axis < port->rank; axis++) {
            bool is_time = i == 0 && port->rank == 2 && axis == 1;
            shape[axis] = port->shape[axis] >= 0 ? port->shape[axis] : is_time ? SILERO_CHUNK : 1;
        }
        phasor_tensor tensor = {port->type, (size_t)port->rank, shape,
                                port->type == PHASOR_INT64 ? (const void *)&rate : zeros};
        assert_in_range(phasor_tensor_count(&tensor), 1, MOST_ELEMENTS);
        assert_ok(phasor_session_set_input(session, port->name, &tensor));
    }
}
