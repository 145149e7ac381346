#include "model/catalogue.h"

#include <jansson.h>
#include <phasor/inspect.h>
#include <string.h>

#include "model/model.h"

static const char catalogue[] =
#include "tools/runner/catalogue.inc"
    ;

/* As "state[2,?,128]". Exporters name free axes as they please. */
static bool has_input(arena *memory, const phasor_model *model, const char *entry)
{
    const char *shape = strrchr(entry, '[');
    const phasor_port *port =
        find_input(model, arena_format(memory, "%.*s", (int)(shape - entry), entry));
    TRY(port && port->rank >= 0);
    const char *found = "";
    for (int axis = 0; axis < port->rank; axis++)
        found = port->shape[axis] < 0
                    ? arena_format(memory, "%s?,", found)
                    : arena_format(memory, "%s%lld,", found, (long long)port->shape[axis]);
    return !strcmp(shape,
                   arena_format(memory, "[%.*s]", (int)strlen(found) - (*found != 0), found));
}

static bool has_operator(const phasor_model *model, const char *name)
{
    const phasor_operator_use *use;
    for (size_t i = 0; (use = phasor_model_operator(model, i)); i++)
        if (!strcmp(use->name, name))
            return true;
    return false;
}

static const char *text_at(const json_t *entry, const char *key, size_t index)
{
    return json_string_value(json_array_get(json_object_get(entry, key), index));
}

static bool describes(arena *memory, const json_t *entry, const phasor_model *model)
{
    const char *text;
    TRY(json_array_size(json_object_get(entry, "inputs")) >= phasor_model_input_count(model));
    for (size_t i = 0; (text = text_at(entry, "inputs", i)); i++)
        TRY(has_input(memory, model, text));
    for (size_t i = 0; (text = text_at(entry, "outputs", i)); i++)
        TRY(find_output(model, text));
    for (size_t i = 0; (text = text_at(entry, "operators", i)); i++)
        TRY(has_operator(model, text));
    return true;
}

static const char *copy_text(arena *memory, const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? arena_format(memory, "%s", text) : NULL;
}

static int64_t count_or(const json_t *object, const char *key, int64_t unknown)
{
    return json_object_get(object, key) ? json_integer_value(json_object_get(object, key))
                                        : unknown;
}

known_model find_in_catalogue(arena *memory, const phasor_model *model, double rate)
{
    json_t *entries = json_loads(catalogue, 0, NULL);
    const json_t *entry;
    for (size_t i = 0; (entry = json_array_get(entries, i)) && !describes(memory, entry, model);)
        i++;
    const json_t *choices = json_object_get(entry, "settings"),
                 *settings = json_array_get(choices, 0);
    for (size_t i = 1; i < json_array_size(choices); i++)
        if (json_number_value(json_object_get(json_array_get(choices, i), "rate")) == rate)
            settings = json_array_get(choices, i);
    known_model known = {copy_text(memory, entry, "name"),
                         copy_text(memory, entry, "features"),
                         json_number_value(json_object_get(settings, "rate")),
                         count_or(settings, "chunk", 0),
                         count_or(settings, "context", -1),
                         count_or(settings, "delay", -1),
                         count_or(settings, "stft_size", 0),
                         count_or(settings, "stft_hop", 0),
                         copy_text(memory, settings, "stft_window")};
    json_decref(entries);
    return known;
}
