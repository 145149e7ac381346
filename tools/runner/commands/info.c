#include <inttypes.h>
#include <phasor/inspect.h>
#include <phasor/stream.h>

#include "commands/commands.h"
#include "inspect/steps.h"
#include "inspect/stream_info.h"
#include "inspect/trial_inputs.h"
#include "model/catalogue.h"
#include "model/load.h"

typedef const phasor_port *port_list(const phasor_model *model, size_t index);

static void print_ports(const char *title, port_list *list, const phasor_model *model)
{
    if (list(model, 0))
        printf("\n%s\n", title);
    const phasor_port *port;
    for (size_t i = 0; (port = list(model, i)); i++) {
        print_line(stdout, "  %-24s %s", port->name, port_text(port).chars);
        for (size_t k = 0; k < port->label_count; k++)
            printf("%s %" PRId64 "%s", k ? "" : "    labels", port->labels[k],
                   k + 1 < port->label_count ? "," : "\n");
    }
}

static void print_texts(const char *title, const char *const *texts, size_t count)
{
    if (count)
        printf("\n%s\n", title);
    for (size_t i = 0; i < count; i++)
        print_line(stdout, "  %s", texts[i]);
}

static void print_links(arena *memory, const phasor_model *model)
{
    phasor_stream_link *links;
    size_t count;
    bool is_clear = find_links(memory, model, &links, &count);
    if (count || !is_clear)
        printf("\nlikely state\n");
    if (!is_clear)
        print_line(stdout, "  %s", failure());
    for (size_t i = 0; i < count; i++)
        print_line(stdout, "  %s -> %s", links[i].output, links[i].input);
}

static void print_model(arena *memory, const char *path, const phasor_model *model,
                        const json_t *stream)
{
    const phasor_model_info *info = phasor_model_inspect(model);
    print_line(stdout, "%s: IR version %" PRId64 ", %zu nodes, %zu bytes of weights%s%s", path,
               info->ir_version, info->node_count, info->weight_bytes,
               *info->producer ? ", made by " : "", info->producer);
    const char *known = find_in_catalogue(memory, model, 0).name;
    if (known)
        print_line(stdout, "known as %s, whose settings are in the catalogue", known);
    print_ports("inputs", phasor_model_input, model);
    print_ports("inputs with defaults", phasor_model_optional_input, model);
    print_ports("outputs", phasor_model_output, model);
    print_links(memory, model);
    print_stream(stream);
    if (info->metadata_count)
        printf("\nmetadata\n");
    for (size_t i = 0; i < info->metadata_count; i++)
        print_line(stdout, "  %-24s %.200s", info->metadata[i].key, info->metadata[i].value);
    printf("\noperators\n");
    const phasor_operator_use *use;
    for (size_t i = 0; (use = phasor_model_operator(model, i)); i++)
        print_line(stdout, "  %-24s opset %-3" PRId64 " %6zu%s",
                   arena_format(memory, "%s%s%s", use->domain, *use->domain ? "." : "", use->name),
                   use->opset, use->count, use->supported ? "" : "  unsupported");
    print_texts("warnings", info->warnings, info->warning_count);
    print_texts("unsupported", info->unsupported, info->unsupported_count);
}

/* A free dimension is its name, or null. */
static json_t *shape_json(const phasor_port *port)
{
    json_t *shape = port->rank < 0 ? json_null() : json_array();
    for (int axis = 0; axis < port->rank; axis++) {
        const char *name = port->dim_names[axis];
        if (port->shape[axis] >= 0)
            json_array_append_new(shape, json_integer(port->shape[axis]));
        else
            json_array_append_new(shape, *name ? json_text(name) : json_null());
    }
    return shape;
}

static json_t *ports_json(port_list *list, const phasor_model *model)
{
    json_t *ports = json_array();
    const phasor_port *port;
    for (size_t i = 0; (port = list(model, i)); i++) {
        json_t *labels = port->labels ? json_array() : NULL;
        for (size_t k = 0; labels && k < port->label_count; k++)
            json_array_append_new(labels, json_integer(port->labels[k]));
        json_array_append_new(
            ports, json_pack("{so ss? so sb so*}", "name", json_text(port->name), "type",
                             port->type ? phasor_type_name(port->type) : NULL, "shape",
                             shape_json(port), "sequence", port->is_sequence, "labels", labels));
    }
    return ports;
}

static json_t *operators_json(const phasor_model *model)
{
    json_t *uses = json_array();
    const phasor_operator_use *use;
    for (size_t i = 0; (use = phasor_model_operator(model, i)); i++)
        json_array_append_new(uses, json_pack("{so so sI sI sb}", "domain", json_text(use->domain),
                                              "name", json_text(use->name), "opset",
                                              (json_int_t)use->opset, "count",
                                              (json_int_t)use->count, "supported", use->supported));
    return uses;
}

static json_t *metadata_json(const phasor_model_info *info)
{
    json_t *entries = json_object();
    for (size_t i = 0; i < info->metadata_count; i++) {
        json_t *key = json_text(info->metadata[i].key);
        json_object_set_new(entries, json_string_value(key), json_text(info->metadata[i].value));
        json_decref(key);
    }
    return entries;
}

static json_t *links_json(arena *memory, const phasor_model *model)
{
    phasor_stream_link *links;
    size_t count;
    json_t *pairs = find_links(memory, model, &links, &count) ? json_array() : json_null();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(pairs, json_pack("{so so}", "output", json_text(links[i].output),
                                               "input", json_text(links[i].input)));
    return pairs;
}

static json_t *model_json(arena *memory, const phasor_model *model)
{
    const phasor_model_info *info = phasor_model_inspect(model);
    json_t *root =
        json_pack("{sI so sI sI}", "ir_version", (json_int_t)info->ir_version, "producer",
                  json_text(info->producer), "nodes", (json_int_t)info->node_count, "weight_bytes",
                  (json_int_t)info->weight_bytes);
    json_object_set_new(root, "inputs", ports_json(phasor_model_input, model));
    json_object_set_new(root, "optional_inputs", ports_json(phasor_model_optional_input, model));
    json_object_set_new(root, "outputs", ports_json(phasor_model_output, model));
    json_object_set_new(root, "state", links_json(memory, model));
    json_object_set_new(root, "metadata", metadata_json(info));
    json_object_set_new(root, "operators", operators_json(model));
    json_object_set_new(root, "warnings", json_text_list(info->warnings, info->warning_count));
    json_object_set_new(root, "unsupported",
                        json_text_list(info->unsupported, info->unsupported_count));
    return root;
}

static bool describe(arena *memory, const options *given, const char *path, phasor_model *model,
                     const phasor_session *planned)
{
    json_t *stream = stream_json(memory, given, model);
    if (given->json) {
        json_t *root = model_json(memory, model);
        json_object_set_new(root, "stream", stream);
        if (planned)
            json_object_set_new(root, "steps", steps_json(planned, 0));
        return print_json(root);
    }
    print_model(memory, path, model, stream);
    json_decref(stream);
    if (planned)
        print_steps(memory, planned, 0);
    return true;
}

int info_command(arena *memory, const options *given)
{
    if (!given->plan && given->arguments.count > 1) {
        set_failure("info takes one model, and inputs only with --plan");
        return usage_error();
    }
    const char *path = given->arguments.words[0];
    phasor_options settings = load_options(given);
    settings.flags |= given->plan ? 0 : PHASOR_INSPECT_ONLY;
    settings.warn = NULL;
    phasor_model *model = NULL;
    phasor_session *session = NULL;
    bool done = load_model(memory, path, &settings, &model);
    if (done && given->plan)
        done = open_session(model, given, &session) &&
               bind_trial_inputs(memory, given, model, session) && record_steps(session, 1);
    done = done && describe(memory, given, path, model, session);
    phasor_session_free(session);
    phasor_model_free(model);
    return exit_status(done);
}
