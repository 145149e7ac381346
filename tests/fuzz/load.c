/* Any bytes as a model, and then all that can be asked of it. */
#include <phasor/inspect.h>

#include "tests/fuzz/targets.h"

typedef const phasor_port *port_list(const phasor_model *model, size_t index);

static void touch_ports(const phasor_model *model, port_list *list)
{
    const phasor_port *port;
    for (size_t i = 0; (port = list(model, i)); i++) {
        fuzz_touch_text(port->name);
        fuzz_touch_text(phasor_type_name(port->type));
        for (int axis = 0; axis < port->rank; axis++) {
            FUZZ_REQUIRE(port->shape[axis] >= -1);
            fuzz_touch_text(port->dim_names[axis]);
        }
    }
}

static void touch_description(const phasor_model *model)
{
    const phasor_model_info *info = phasor_model_inspect(model);
    fuzz_touch_text(info->producer);
    for (size_t i = 0; i < info->metadata_count; i++)
        fuzz_touch_text(phasor_model_metadata(model, info->metadata[i].key));
    for (size_t i = 0; i < info->warning_count; i++)
        fuzz_touch_text(info->warnings[i]);
    for (size_t i = 0; i < info->unsupported_count; i++)
        fuzz_touch_text(info->unsupported[i]);
    size_t nodes = 0;
    const phasor_operator_use *use;
    for (size_t i = 0; (use = phasor_model_operator(model, i)); i++) {
        fuzz_touch_text(use->domain);
        fuzz_touch_text(use->name);
        nodes += use->count;
    }
    FUZZ_REQUIRE(nodes == info->node_count);
}

bool fuzz_load(const uint8_t *bytes, size_t size)
{
    phasor_options options = PHASOR_OPTIONS_INIT;
    options.max_memory = FUZZ_MEMORY_LIMIT;
    options.flags = PHASOR_INSPECT_ONLY;
    phasor_model *model;
    if (!fuzz_ok(phasor_model_load_bytes(bytes, size, &options, &model)))
        return false;
    touch_ports(model, phasor_model_input);
    touch_ports(model, phasor_model_optional_input);
    touch_ports(model, phasor_model_output);
    touch_description(model);
    phasor_session *session = NULL;
    bool can_run = fuzz_ok(phasor_session_create(model, &session));
    phasor_session_free(session);
    phasor_model_free(model);
    return can_run;
}
