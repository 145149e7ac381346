/* Fails each allocation in turn through loading and running. Under AddressSanitizer a region asks
 * the allocator for every object, so there this reaches every place that can throw. */
#include <limits.h>
#include <math.h>
#include <phasor/builder.h>
#include <phasor/inspect.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "tests/support/support.h"

enum { MAX_ELEMENTS = 1 << 17, MAX_RANK = 4 };

typedef struct scarce_memory {
    atomic_long calls, bytes, blocks;
    long first_failure, last_failure;
} scarce_memory;

static void *allocate(void *context, size_t size)
{
    scarce_memory *memory = context;
    long call = memory->calls++;
    if (call >= memory->first_failure && call <= memory->last_failure)
        return NULL;
    memory->bytes += (long)size;
    memory->blocks++;
    return malloc(size);
}

static void release(void *context, void *block, size_t size)
{
    scarce_memory *memory = context;
    memory->bytes -= (long)size;
    memory->blocks--;
    free(block);
}

typedef struct subject {
    const char *path; /* or else the builder's */
    phasor_builder *builder;
    int threads;
    int64_t extents[2]; /* of free dimensions, in two runs */
} subject;

static phasor_status *bind_input(phasor_session *session, const phasor_port *port, int64_t extent)
{
    static float ramp[MAX_ELEMENTS];
    static bool conditions[] = {false, true};
    for (size_t i = ramp[1] != 0 ? MAX_ELEMENTS : 0; i < MAX_ELEMENTS; i++)
        ramp[i] = sinf((float)i);
    int64_t shape[MAX_RANK] = {extent};
    for (int i = 0; i < port->rank; i++)
        shape[i] = port->shape[i] < 0 ? extent : port->shape[i];
    phasor_tensor x = {port->type, port->rank < 0 ? 1 : (size_t)port->rank, shape,
                       port->type == PHASOR_BOOL ? (void *)&conditions[extent % 2] : ramp};
    assert_true(phasor_tensor_count(&x) <= MAX_ELEMENTS);
    return port->is_sequence
               ? phasor_session_set_input_sequence(session, port->name, (phasor_tensor[]){x, x}, 2)
               : phasor_session_set_input(session, port->name, &x);
}

static ph_hash add_outputs(ph_hash sum, const phasor_model *model, const phasor_session *session)
{
    const phasor_port *port;
    for (size_t i = 0; (port = phasor_model_output(model, i)); i++) {
        phasor_tensor tensor;
        const phasor_tensor *items = &tensor;
        size_t count = 1;
        assert_ok(port->is_sequence
                      ? phasor_session_get_output_sequence(session, port->name, &items, &count)
                      : phasor_session_get_output(session, port->name, &tensor));
        for (const phasor_tensor *y = items; y < items + count; y++)
            sum = ph_hash_bytes(sum, y->data, phasor_tensor_count(y) * phasor_type_size(y->type));
    }
    return sum;
}

/* A call that fails for want of memory must say so, and must work once there is memory again. */
#define UNTIL_IT_WORKS(memory, call)                                                               \
    do {                                                                                           \
        phasor_status *first_try = (call);                                                         \
        if (first_try) {                                                                           \
            assert_fails(first_try, PHASOR_OUT_OF_MEMORY, "out of memory");                        \
            (memory)->last_failure = -1;                                                           \
            assert_ok(call);                                                                       \
        }                                                                                          \
    } while (0)

/* A fingerprint of all outputs. */
static ph_hash load_and_run(const subject *s, scarce_memory *memory)
{
    phasor_options options = PHASOR_OPTIONS_INIT;
    options.allocator = &(phasor_allocator){allocate, release, memory};
    options.threads = s->threads;
    options.seed = 1;
    const void *bytes = NULL;
    size_t size = 0;
    if (s->builder)
        assert_ok(phasor_builder_bytes(s->builder, &bytes, &size));
    phasor_model *model;
    phasor_session *session;
    UNTIL_IT_WORKS(memory, s->builder ? phasor_model_load_bytes(bytes, size, &options, &model)
                                      : phasor_model_load(s->path, &options, &model));
    UNTIL_IT_WORKS(memory, phasor_session_create(model, &session));
    ph_hash sum = {0};
    for (int run = 0; run < 2; run++) {
        const phasor_port *port;
        for (size_t i = 0; (port = phasor_model_input(model, i)); i++)
            UNTIL_IT_WORKS(memory, bind_input(session, port, s->extents[run]));
        phasor_session_profile(session, run == 1);
        UNTIL_IT_WORKS(memory, phasor_session_run(session));
        sum = add_outputs(sum, model, session);
    }
    phasor_model_free(model);
    phasor_session_free(session);
    assert_int_equal(memory->blocks, 0);
    assert_int_equal(memory->bytes, 0);
    return sum;
}

/* Odd turns fail one allocation. Even ones fail all from there on, those of the clean-up too. */
static void fail_each_allocation(subject s)
{
    scarce_memory plenty = {.last_failure = -1};
    ph_hash want = load_and_run(&s, &plenty);
    assert_true(plenty.calls > 10);
    for (long call = 0; call < plenty.calls; call++) {
        scarce_memory memory = {.first_failure = call, .last_failure = call % 2 ? call : LONG_MAX};
        if (!ph_hash_equal(load_and_run(&s, &memory), want))
            fail_msg("the outputs differ after allocation %ld failed", call);
    }
    phasor_builder_free(s.builder);
}

static phasor_value *weights(phasor_builder *b, const int64_t *shape, size_t rank)
{
    float values[4096];
    phasor_tensor tensor = {PHASOR_FLOAT32, rank, shape, values};
    for (size_t i = 0; i < phasor_tensor_count(&tensor); i++)
        values[i] = cosf((float)(i * i % 97));
    return phasor_add_constant(b, &tensor);
}

static void functions_control_flow_and_sequences(void **state)
{
    (void)state;
    fail_each_allocation((subject){PH_FUZZ_CASES "/run/ok-control-flow.onnx", .extents = {2, 3}});
}

static void transforms(void **state)
{
    (void)state;
    phasor_builder *b = phasor_builder_create("transforms", 17);
    phasor_value *x = phasor_add_input(b, "x", PHASOR_FLOAT32, "[1,n,1]");
    phasor_value *window = PHASOR_NODE(b, "HannWindow", phasor_add_scalar(b, PHASOR_INT64, 40));
    phasor_value *frames = PHASOR_NODE(b, "STFT", x, phasor_add_scalar(b, PHASOR_INT64, 9), window);
    phasor_value *power = PHASOR_NODE(b, "ReduceSumSquare", frames);
    phasor_set_int(phasor_set_ints(power, "axes", PHASOR_INTS(3)), "keepdims", 0);
    phasor_value *bands = PHASOR_NODE(b, "MatMul", power, weights(b, PHASOR_INTS(21, 5)));
    phasor_add_output(b, "bands", PHASOR_FLOAT32, "[1,?,5]", bands);
    phasor_add_output(b, "whole", PHASOR_FLOAT32, "[1,n,2]", PHASOR_NODE(b, "DFT", x));
    fail_each_allocation((subject){.builder = b, .extents = {256, 263}});
}

static void a_network_with_a_shape_from_data(void **state)
{
    (void)state;
    phasor_builder *b = phasor_builder_create("network", 18);
    phasor_value *x = phasor_add_input(b, "x", PHASOR_FLOAT32, "[n,2,6]");
    x = PHASOR_NODE(b, "Relu", PHASOR_NODE(b, "Conv", x, weights(b, PHASOR_INTS(3, 2, 3))));
    phasor_value *cell = PHASOR_NODE(b, "LSTM", x, weights(b, PHASOR_INTS(1, 20, 4)),
                                     weights(b, PHASOR_INTS(1, 20, 5)));
    phasor_value *y = PHASOR_NODE(b, "Softmax", phasor_set_int(cell, "hidden_size", 5));
    phasor_add_output(b, "y", PHASOR_FLOAT32, "[n,1,3,5]", y);
    phasor_add_output(b, "active", PHASOR_INT64, "[3,?]", PHASOR_NODE(b, "NonZero", x));
    fail_each_allocation((subject){.builder = b, .extents = {3, 5}});
}

static void steps_on_several_threads(void **state)
{
    (void)state;
    phasor_builder *b = phasor_builder_create("threads", 17);
    phasor_value *x = phasor_add_input(b, "x", PHASOR_FLOAT32, "[n,64]");
    x = PHASOR_NODE(b, "MatMul", x, weights(b, PHASOR_INTS(64, 64)));
    phasor_add_output(b, "y", PHASOR_FLOAT32, "[n,64]", PHASOR_NODE(b, "Tanh", x));
    fail_each_allocation((subject){.builder = b, .threads = 3, .extents = {1, 1024}});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(functions_control_flow_and_sequences),
        cmocka_unit_test(transforms),
        cmocka_unit_test(a_network_with_a_shape_from_data),
        cmocka_unit_test(steps_on_several_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
