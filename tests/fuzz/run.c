/* A model, loaded and run at changing shapes.
 *
 * The bytes are all that there is, so an input with a default is bound to a copy of it: that is how
 * a case gives a value at run time. Other inputs get small numbers in their declared shapes. */
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "onnx/read.h"
#include "tests/fuzz/targets.h"

enum { MAX_INPUT_ELEMENTS = 1 << 16, SEQUENCE_LENGTH = 2 };

typedef struct trial {
    const uint8_t *bytes;
    size_t size;
    phasor_model *model;
    phasor_session *session;
    ph_region region; /* holds what is bound */
    bool has_run;
} trial;

static void bind_defaults(trial *t)
{
    if (!phasor_model_optional_input(t->model, 0))
        return;
    const ph_graph *graph = &ph_onnx_read_bytes(&t->region, t->bytes, t->size, NULL)->graph;
    for (size_t i = 0; i < graph->initializers.count; i++) {
        const ph_initializer *given = &graph->initializers.items[i];
        const ph_tensor *x = &given->tensor;
        /* This fails for those that are not inputs. */
        phasor_status_free(phasor_session_set_input(
            t->session, given->name.text,
            &(phasor_tensor){x->type, (size_t)x->shape.rank, x->shape.dims, x->data}));
    }
}

static void bind_made_up(trial *t, const phasor_port *port, int64_t free_extent)
{
    ph_shape shape = {.rank = port->rank < 0 ? 2 : port->rank};
    for (int i = 0; i < shape.rank; i++)
        shape.dims[i] = port->rank < 0 || port->shape[i] < 0 ? free_extent : port->shape[i];
    if (!ph_shape_valid(&shape) || ph_shape_count(&shape) > MAX_INPUT_ELEMENTS)
        return;
    phasor_type type = port->type ? port->type : PHASOR_FLOAT32;
    int64_t count = ph_shape_count(&shape);
    void *data = ph_region_alloc_data(&t->region, (size_t)count * phasor_type_size(type));
    for (int64_t i = 0; i < count; i++)
        ph_store_int(type, data, i, (i + free_extent) % (type == PHASOR_BOOL ? 2 : 3));
    phasor_tensor tensor = {type, (size_t)shape.rank, shape.dims, data};
    phasor_tensor items[SEQUENCE_LENGTH] = {tensor, tensor};
    (void)fuzz_ok(port->is_sequence ? phasor_session_set_input_sequence(t->session, port->name,
                                                                        items, SEQUENCE_LENGTH)
                                    : phasor_session_set_input(t->session, port->name, &tensor));
}

static void touch_outputs(const trial *t)
{
    const phasor_port *port;
    for (size_t i = 0; (port = phasor_model_output(t->model, i)); i++) {
        phasor_tensor tensor;
        const phasor_tensor *items = &tensor;
        size_t count = 1;
        if (!fuzz_ok(phasor_session_get_output(t->session, port->name, &tensor)))
            FUZZ_REQUIRE(fuzz_ok(
                phasor_session_get_output_sequence(t->session, port->name, &items, &count)));
        for (size_t k = 0; k < count; k++)
            fuzz_touch_tensor(&items[k]);
    }
}

/* The last run finds the plans of the first, or what its failure left. */
static void run_thrice(void *argument)
{
    static const int64_t free_extents[] = {19, 2, 19};
    trial *t = argument;
    bind_defaults(t);
    for (size_t run = 0; run < PH_COUNT(free_extents); run++) {
        const phasor_port *port;
        for (size_t i = 0; (port = phasor_model_input(t->model, i)); i++)
            bind_made_up(t, port, free_extents[run]);
        phasor_status *status = phasor_session_run(t->session);
        bool was_slow = phasor_status_code(status) == PHASOR_CANCELLED;
        if (fuzz_ok(status)) {
            touch_outputs(t);
            t->has_run = true;
        }
        if (was_slow)
            return;
    }
}

/* Mostly as users have them. */
static phasor_options options_for(const uint8_t *bytes, size_t size)
{
    uint64_t dice = ph_hash_bytes((ph_hash){0}, bytes, size).low;
    size_t isas = 1;
    while (phasor_isa_name(isas))
        isas++;
    phasor_options options = PHASOR_OPTIONS_INIT;
    options.max_memory = FUZZ_MEMORY_LIMIT;
    options.seed = 1;
    options.flags = PHASOR_NO_OPENBLAS | (dice % 8 ? 0 : PHASOR_NO_OPTIMIZE);
    options.isa = phasor_isa_name(dice / 8 % 4 ? isas - 1 : 0);
    return options;
}

bool fuzz_run(const uint8_t *bytes, size_t size)
{
    ph_heap heap;
    ph_heap_init(&heap, NULL, FUZZ_MEMORY_LIMIT);
    ph_trap trap = {0};
    trial t = {bytes, size, .region = {.heap = &heap, .trap = &trap}};
    phasor_options options = options_for(bytes, size);
    if (fuzz_ok(phasor_model_load_bytes(bytes, size, &options, &t.model)) &&
        fuzz_ok(phasor_session_create(t.model, &t.session))) {
        phasor_session_set_timeout(t.session, 0.5);
        (void)fuzz_ok(ph_catch(&trap, run_thrice, &t));
    }
    phasor_session_free(t.session);
    phasor_model_free(t.model);
    ph_region_release(&t.region);
    return t.has_run;
}
