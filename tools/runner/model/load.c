#include "model/load.h"

#include <string.h>
#include <unistd.h>

#include "recipes.h"
#include "support/paths.h"

static bool load_ready_model(const recipe *ready, const phasor_options *settings,
                             phasor_model **model)
{
    phasor_builder *builder = follow_recipe(ready);
    const bool is_loaded = succeeded(phasor_builder_load(builder, settings, model));
    phasor_builder_free(builder);
    return is_loaded;
}

bool load_model(arena *memory, const char *name, const phasor_options *settings,
                phasor_model **model)
{
    const char *path = is_folder(name) ? arena_format(memory, "%s/model.onnx", name) : name;
    const bool is_there = !access(path, F_OK);
    if (!is_there && find_recipe(name))
        return load_ready_model(find_recipe(name), settings, model);
    if (succeeded(phasor_model_load(path, settings, model)))
        return true;
    TRY(!is_there && !strchr(name, '/'));
    /* A missing file is not taken for the ready model, as the user's own may differ from it. */
    const recipe *alike = find_recipe(arena_format(memory, "%.*s", (int)strcspn(name, "."), name));
    return alike ? fail("%s; the ready model is called '%s'", failure(), alike->name)
                 : fail("%s; 'onnx-runner models' lists the ready ones", failure());
}
