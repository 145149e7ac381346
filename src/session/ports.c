/* What a model says about itself. */
#include <string.h>

#include "session/model.h"

static const phasor_port *listed(const ph_port_list *list, size_t index)
{
    return index < list->count ? &list->items[index]->declared : NULL;
}

size_t phasor_model_input_count(const phasor_model *model)
{
    return model->required_inputs.count;
}

size_t phasor_model_output_count(const phasor_model *model)
{
    return model->program.graph->outputs.count;
}

const phasor_port *phasor_model_input(const phasor_model *model, size_t index)
{
    return listed(&model->required_inputs, index);
}

const phasor_port *phasor_model_optional_input(const phasor_model *model, size_t index)
{
    return listed(&model->optional_inputs, index);
}

const phasor_port *phasor_model_output(const phasor_model *model, size_t index)
{
    const ph_graph *graph = model->program.graph;
    return index < graph->outputs.count ? &graph->outputs.items[index].declared : NULL;
}

const char *phasor_model_metadata(const phasor_model *model, const char *key)
{
    for (size_t i = 0; key && i < model->info.metadata_count; i++)
        if (strcmp(model->info.metadata[i].key, key) == 0)
            return model->info.metadata[i].value;
    return NULL;
}

const phasor_model_info *phasor_model_inspect(const phasor_model *model)
{
    return &model->info;
}

const phasor_operator_use *phasor_model_operator(const phasor_model *model, size_t index)
{
    return index < model->program.operators.count ? &model->program.operators.items[index] : NULL;
}
