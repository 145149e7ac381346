/* onnx-runner models: the ready ones, which MODEL can name. */
#include "commands/commands.h"
#include "recipes.h"
#include "support/json.h"

int models_command(arena *memory, const options *given)
{
    json_t *list = given->json ? json_array() : NULL;
    for (const recipe *ready = recipes; ready->name; ready++) {
        const int rate = ready->sample_rate;
        if (list)
            json_array_append_new(list, json_pack("{ss so ss}", "name", ready->name, "sample_rate",
                                                  rate ? json_integer(rate) : json_null(),
                                                  "description", ready->description));
        else
            printf("%-15s %8s  %s\n", ready->name,
                   rate ? arena_format(memory, "%d Hz", rate) : "any rate", ready->description);
    }
    return exit_status(!list || print_json(list));
}
