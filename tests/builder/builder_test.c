/* The core of <phasor/builder.h>. The signal blocks' values are checked from Python. */
#include <phasor/builder.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"
#include "tests/support/support.h"

#define FLOATS(...) PHASOR_LIST(float, __VA_ARGS__)

static const phasor_tensor three = {PHASOR_FLOAT32, 1, (const int64_t[]){3},
                                    (const float[]){1, -2, 4}};

/* A builder whose one input, "x", goes to *x. */
static phasor_builder *begin(phasor_value **x)
{
    phasor_builder *b = phasor_builder_create("test", 18);
    *x = phasor_add_input(b, "x", PHASOR_FLOAT32, "[n]");
    return b;
}

static phasor_value *number(phasor_builder *b, double value)
{
    return phasor_add_scalar(b, PHASOR_FLOAT32, value);
}

/* With x bound to `three`. */
static phasor_session *open_session(phasor_builder *b)
{
    phasor_model *model;
    phasor_session *session;
    assert_ok(phasor_builder_load(b, NULL, &model));
    assert_ok(phasor_session_create(model, &session));
    phasor_model_free(model);
    assert_ok(phasor_session_set_input(session, "x", &three));
    return session;
}

static void assert_output(phasor_session *session, const char *name, const float *want,
                          size_t count)
{
    phasor_tensor got;
    assert_ok(phasor_session_run(session));
    assert_ok(phasor_session_get_output(session, name, &got));
    assert_int_equal(phasor_tensor_count(&got), count);
    assert_memory_equal(got.data, want, count * sizeof *want);
}

static void assert_gives(phasor_builder *b, const char *name, const float *want, size_t count)
{
    phasor_session *session = open_session(b);
    assert_output(session, name, want, count);
    phasor_session_free(session);
}

/* Also frees the builder. */
static void assert_refused(phasor_builder *b, phasor_code code, const char *fragment)
{
    const void *bytes;
    size_t size = 1;
    assert_fails(phasor_builder_bytes(b, &bytes, &size), code, fragment);
    assert_int_equal(size, 0);
    phasor_builder_free(b);
}

static void a_model_outlives_its_builder_and_the_callers_arguments(void **state)
{
    (void)state;
    phasor_value *x;
    phasor_builder *b = begin(&x);
    float offsets[] = {10, 20, 30};
    char name[] = "y";
    phasor_value *constant =
        phasor_add_constant(b, &(phasor_tensor){PHASOR_FLOAT32, 1, three.shape, offsets});
    phasor_add_output(b, name, PHASOR_UNDEFINED, NULL, PHASOR_NODE(b, "Add", x, constant));
    offsets[0] = 0;
    name[0] = 'z';
    phasor_session *session = open_session(b);
    phasor_builder_free(b);
    assert_output(session, "y", FLOATS(11, 18, 34));
    phasor_session_free(session);
}

static void attributes_omitted_inputs_and_further_outputs(void **state)
{
    (void)state;
    phasor_value *x;
    phasor_builder *b = begin(&x);
    phasor_value *leaky = phasor_set_float(PHASOR_NODE(b, "LeakyRelu", x), "alpha", 9);
    phasor_set_float(leaky, "alpha", 0.5F);
    phasor_value *clipped = PHASOR_NODE(b, "Clip", leaky, NULL, number(b, 3));
    phasor_value *split = PHASOR_NODE(b, "Split", clipped, phasor_add_ints(b, PHASOR_INTS(1, 2)));
    phasor_add_output(b, "tail", PHASOR_FLOAT32, "[2]", phasor_node_output(split, 1));
    phasor_value *list = phasor_add_node(b, "Constant", NULL, 0);
    phasor_add_output(b, "list", PHASOR_FLOAT32, "[2]",
                      phasor_set_floats(list, "value_floats", FLOATS(7, 8)));
    phasor_add_output(b, "tensor", PHASOR_FLOAT32, "[3]",
                      phasor_set_tensor(phasor_add_node(b, "Constant", NULL, 0), "value", &three));
    assert_gives(b, "tail", FLOATS(-1, 3));
    assert_gives(b, "list", FLOATS(7, 8));
    assert_gives(b, "tensor", FLOATS(1, -2, 4));
    phasor_builder_free(b);
}

static void any_value_can_be_an_output_and_more_than_once(void **state)
{
    (void)state;
    phasor_value *x;
    phasor_builder *b = begin(&x);
    phasor_value *negative = PHASOR_NODE(b, "Neg", x),
                 *twice = PHASOR_NODE(b, "Add", negative, negative);
    phasor_add_output(b, "same", PHASOR_FLOAT32, "[n]", x);
    phasor_add_output(b, "five", PHASOR_FLOAT32, "[]", number(b, 5));
    phasor_add_output(b, "first", PHASOR_FLOAT32, "[n]", negative);
    phasor_add_output(b, "second", PHASOR_FLOAT32, "[n]", negative);
    phasor_add_output(b, "twice", PHASOR_FLOAT32, "[n]", twice);
    assert_gives(b, "same", FLOATS(1, -2, 4));
    assert_gives(b, "five", FLOATS(5));
    assert_gives(b, "first", FLOATS(-1, 2, -4));
    assert_gives(b, "second", FLOATS(-1, 2, -4));
    assert_gives(b, "twice", FLOATS(-2, 4, -8));
    phasor_builder_free(b);
}

static void an_optional_input_has_its_default_unless_bound(void **state)
{
    (void)state;
    phasor_value *x;
    phasor_builder *b = begin(&x);
    phasor_value *gain = phasor_add_optional_input(b, "gain", "[?]", &three);
    phasor_add_output(b, "y", PHASOR_FLOAT32, "[n]", PHASOR_NODE(b, "Mul", x, gain));
    phasor_session *session = open_session(b);
    assert_output(session, "y", FLOATS(1, 4, 16));
    const phasor_tensor ten = {PHASOR_FLOAT32, 1, (int64_t[]){1}, (float[]){10}};
    assert_ok(phasor_session_set_input(session, "gain", &ten));
    assert_output(session, "y", FLOATS(10, -20, 40));
    assert_ok(phasor_session_set_input(session, "gain", NULL));
    assert_output(session, "y", FLOATS(1, 4, 16));
    phasor_session_free(session);

    phasor_add_optional_input(b, "other", "[4]", &three);
    assert_refused(b, PHASOR_INVALID_ARGUMENT, "but its default has the shape [3]");
}

static void ports_and_metadata_are_as_declared(void **state)
{
    (void)state;
    phasor_builder *b = phasor_builder_create("test", 18);
    phasor_value *x = phasor_add_input(b, "x", PHASOR_INT16, "[batch, 80,?]");
    phasor_add_input(b, "list", PHASOR_FLOAT64, "sequence[n]");
    phasor_add_output(b, "y", PHASOR_INT16, "[?,?,?]", x);
    phasor_builder_metadata(b, "sample_rate", "8000");
    phasor_builder_metadata(b, "sample_rate", "16000");
    phasor_model *model;
    assert_ok(phasor_builder_load(b, NULL, &model));
    const phasor_port *port = phasor_model_input(model, 0);
    assert_int_equal(port->type, PHASOR_INT16);
    assert_int_equal(port->rank, 3);
    assert_memory_equal(port->shape, ((int64_t[]){-1, 80, -1}), 3 * sizeof(int64_t));
    assert_string_equal(port->dim_names[0], "batch");
    assert_string_equal(port->dim_names[2], "");
    assert_true(phasor_model_input(model, 1)->is_sequence);
    assert_string_equal(phasor_model_metadata(model, "sample_rate"), "16000");
    phasor_model_free(model);
    phasor_builder_free(b);
}

/* Adds `addend` to `start` three times. */
static phasor_value *add_loop(phasor_builder *b, phasor_value *start, phasor_value *addend)
{
    phasor_builder *body = phasor_add_subgraph(b);
    phasor_add_input(body, NULL, PHASOR_INT64, "[]");
    phasor_value *go_on = phasor_add_input(body, NULL, PHASOR_BOOL, "[]");
    phasor_value *sum = phasor_add_input(body, NULL, PHASOR_UNDEFINED, NULL);
    phasor_add_output(body, NULL, PHASOR_BOOL, "[]", go_on);
    phasor_add_output(body, NULL, PHASOR_UNDEFINED, NULL, PHASOR_NODE(body, "Add", sum, addend));
    phasor_value *loop = PHASOR_NODE(b, "Loop", phasor_add_scalar(b, PHASOR_INT64, 3), NULL, start);
    return phasor_set_graph(loop, "body", body);
}

static void subgraphs_nest_and_finishing_can_be_repeated(void **state)
{
    (void)state;
    phasor_value *x;
    phasor_builder *b = begin(&x);
    phasor_value *positive = PHASOR_NODE(b, "Abs", x);
    phasor_value *condition = PHASOR_NODE(b, "Less", PHASOR_NODE(b, "ReduceMin", x), number(b, 0));
    phasor_builder *yes = phasor_add_subgraph(b), *no = phasor_add_subgraph(b);
    phasor_add_output(yes, NULL, PHASOR_UNDEFINED, NULL, add_loop(yes, x, positive));
    phasor_add_output(no, NULL, PHASOR_UNDEFINED, NULL, x);
    phasor_value *y = phasor_set_graph(PHASOR_NODE(b, "If", condition), "then_branch", yes);
    phasor_add_output(b, "y", PHASOR_FLOAT32, "[n]", phasor_set_graph(y, "else_branch", no));

    const void *bytes;
    size_t size, size_again;
    assert_ok(phasor_builder_bytes(b, &bytes, &size));
    void *first = memcpy(test_malloc(size), bytes, size);
    assert_gives(b, "y", FLOATS(4, 4, 16));
    assert_ok(phasor_builder_bytes(b, &bytes, &size_again));
    assert_int_equal(size_again, size);
    assert_memory_equal(bytes, first, size);
    test_free(first);

    phasor_add_output(b, "z", PHASOR_FLOAT32, "[n]", PHASOR_NODE(b, "Neg", y));
    assert_gives(b, "z", FLOATS(-4, -4, -16));
    phasor_builder_free(b);
}

static void a_subgraph_must_come_before_its_node(void **state)
{
    (void)state;
    phasor_value *x;
    phasor_builder *b = begin(&x), *branch = phasor_add_subgraph(b);
    phasor_value *node = PHASOR_NODE(b, "If", x);
    phasor_add_output(branch, NULL, PHASOR_UNDEFINED, NULL, PHASOR_NODE(b, "Neg", x));
    phasor_set_graph(node, "then_branch", branch);
    assert_refused(b, PHASOR_INVALID_ARGUMENT, "add the node last");
}

static void the_first_failure_is_kept_and_later_calls_do_nothing(void **state)
{
    (void)state;
    phasor_value *x, *real = NULL, *imaginary = NULL;
    phasor_builder *b = begin(&x);
    phasor_value *nothing = PHASOR_NODE(b, "Fourier", x);
    assert_null(nothing);
    assert_null(phasor_set_int(phasor_node_output(nothing, 1), "axis", 0));
    assert_null(phasor_add_input(b, "x", PHASOR_FLOAT32, "oops"));
    assert_null(phasor_add_fftn(b, "dct", x, NULL, 0));
    phasor_add_split_complex(b, x, &real, &imaginary);
    assert_null(phasor_add_join_complex(b, real, imaginary));
    assert_null(phasor_add_join_complex(phasor_add_subgraph(b), x, x));
    phasor_model *model;
    assert_fails(phasor_builder_load(b, NULL, &model), PHASOR_INVALID_ARGUMENT, "'Fourier'");
    assert_null(model);
    assert_refused(b, PHASOR_INVALID_ARGUMENT, "there is no operator 'Fourier'");
    assert_refused(NULL, PHASOR_OUT_OF_MEMORY, "there is no builder");
}

/* The call may use a new builder `b` and its input `x`. */
#define assert_rejects(call, fragment)                                                             \
    do {                                                                                           \
        phasor_value *x;                                                                           \
        phasor_builder *b = begin(&x);                                                             \
        (void)(call);                                                                              \
        assert_refused(b, PHASOR_INVALID_ARGUMENT, fragment);                                      \
    } while (0)

static void bad_calls_are_named(void **state)
{
    (void)state;
    assert_refused(phasor_builder_create("g", 6), PHASOR_INVALID_ARGUMENT, "must be from 7 to");
    assert_refused(phasor_builder_create(NULL, 18), PHASOR_INVALID_ARGUMENT, "needs a name");
    assert_rejects(phasor_add_input(b, "x", PHASOR_FLOAT32, "[]"), "the name 'x' is taken");
    assert_rejects(phasor_add_input(b, NULL, PHASOR_FLOAT32, "[]"), "needs a name");
    assert_rejects(phasor_add_input(b, "s", (phasor_type)8, "[]"), "unsupported type");
    assert_rejects(phasor_add_output(b, "y", PHASOR_FLOAT32, "[]", NULL), "'y' has no value");
    assert_rejects(phasor_add_output(b, "y", PHASOR_FLOAT32, NULL, x), "needs a type and a shape");
    assert_rejects(PHASOR_NODE(b, "Gelu", x), "Gelu needs opset 20 or later");
    assert_rejects(phasor_node_output(PHASOR_NODE(b, "Neg", x), 1), "Neg has no output 1");
    assert_rejects(phasor_set_int(x, "axis", 0), "'x' is not the output of a node");
    assert_rejects(phasor_set_string(PHASOR_NODE(b, "Pad", x), "mode", NULL), "'mode'");
    assert_rejects(phasor_add_ints(b, NULL, 2), "has no data");
    assert_rejects(phasor_add_optional_input(b, "gain", "[]", NULL), "is NULL");
    assert_rejects(PHASOR_NODE(b, "Neg", number(phasor_add_subgraph(b), 1)), "another graph");
    assert_rejects(phasor_add_fftn(b, "dct", x, NULL, 0),
                   "function is 'dct', but must be one of 'fftn', 'ifftn', 'rfftn', 'irfftn'");
    const char *shapes[] = {"",
                            "3",
                            "[3",
                            "[3,]",
                            "[-1]",
                            "[2n]",
                            "[n]x",
                            "[99999999999999999999]",
                            "[1,1,1,1,1,1,1,1,1,1,1,1,1]"};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
        assert_rejects(phasor_add_input(b, "s", PHASOR_FLOAT32, shapes[i]), "has the shape");
}

static void a_failed_save_leaves_the_file_alone(void **state)
{
    (void)state;
    const char *path = "builder-ñ模.onnx";
    assert_ok(ph_replace_file(path, "old", 3));
    phasor_value *x;
    phasor_builder *b = begin(&x);
    assert_fails(phasor_builder_save(b, path), PHASOR_INVALID_MODEL, "no outputs");
    phasor_add_output(b, "y", PHASOR_FLOAT32, "[n]", x);
    assert_fails(phasor_builder_save(b, "no/such/folder.onnx"), PHASOR_IO_ERROR, "no/such");
    assert_ok(phasor_builder_save(b, path));
    phasor_add_output(b, "z", PHASOR_FLOAT32, "[n]", PHASOR_NODE(b, "Add", x));
    assert_fails(phasor_builder_save(b, path), PHASOR_INVALID_MODEL, "but takes 2");
    phasor_builder_free(b);

    phasor_model *model;
    assert_ok(phasor_model_load(path, NULL, &model));
    assert_int_equal(phasor_model_output_count(model), 1);
    phasor_model_free(model);
#ifdef _WIN32
    assert_int_equal(_wremove(L"builder-ñ模.onnx"), 0);
#else
    assert_int_equal(remove(path), 0);
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_outlives_its_builder_and_the_callers_arguments),
        cmocka_unit_test(attributes_omitted_inputs_and_further_outputs),
        cmocka_unit_test(any_value_can_be_an_output_and_more_than_once),
        cmocka_unit_test(an_optional_input_has_its_default_unless_bound),
        cmocka_unit_test(ports_and_metadata_are_as_declared),
        cmocka_unit_test(subgraphs_nest_and_finishing_can_be_repeated),
        cmocka_unit_test(a_subgraph_must_come_before_its_node),
        cmocka_unit_test(the_first_failure_is_kept_and_later_calls_do_nothing),
        cmocka_unit_test(bad_calls_are_named),
        cmocka_unit_test(a_failed_save_leaves_the_file_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
