/* A sequence of maps from labels to scores is a matrix here, whose port has the labels. */
#include <string.h>

#include "link/linker.h"

/* Those of the ZipMap that gives a value; or NULL. */
static const ph_attribute *labels_of(const ph_program *program, int32_t id)
{
    const ph_node *node = program->values[id].producer;
    while (node && node->op && node->op->flags & PH_PASSES_ON && node->inputs[0].id != PH_NO_VALUE)
        node = program->values[node->inputs[0].id].producer;
    if (!node || !node->op || strcmp(node->op->name, "ZipMap") != 0)
        return NULL;
    const ph_attribute *labels = ph_node_attribute(node, "classlabels_int64s");
    return labels && labels->count ? labels : NULL;
}

static phasor_port labelled_port(ph_region *region, const char *name, const ph_attribute *labels)
{
    static const char *const unnamed[] = {"", ""};
    const int64_t shape[] = {-1, (int64_t)labels->count};
    return (phasor_port){.name = name,
                         .type = PHASOR_FLOAT32,
                         .rank = 2,
                         .shape = ph_region_copy(region, shape, sizeof shape),
                         .dim_names = unnamed,
                         .labels = labels->ints,
                         .label_count = labels->count};
}

static bool has_string_labels(const ph_linker *linker, const ph_program *program)
{
    bool is_classical = false, has_strings = false;
    for (size_t i = 0; i < program->operators.count; i++)
        is_classical |= strcmp(program->operators.items[i].domain, PH_ML_DOMAIN) == 0;
    for (size_t i = 0; i < linker->document->unsupported.count; i++) {
        const char *reason = linker->document->unsupported.items[i];
        has_strings |= strstr(reason, "type string") || strstr(reason, "string labels");
    }
    return is_classical && has_strings;
}

void ph_label_outputs(ph_linker *linker, const ph_program *program)
{
    ph_document *document = linker->document;
    if (has_string_labels(linker, program))
        PH_APPEND(linker->region, document->unsupported,
                  "strings as labels: fit the model on integers, such as those that "
                  "sklearn.preprocessing.LabelEncoder gives, and export it again");
    for (size_t i = 0; i < document->graph.outputs.count; i++) {
        ph_port *port = &document->graph.outputs.items[i];
        const ph_attribute *labels = labels_of(program, port->id);
        if (labels)
            port->declared = labelled_port(linker->region, port->declared.name, labels);
        else if (port->declared.labels && !document->unsupported.count)
            PH_APPEND(linker->region, document->unsupported,
                      ph_region_format(linker->region,
                                       "type sequence of map (output '%.200s'), unless a ZipMap "
                                       "with labels in the main graph gives it",
                                       port->declared.name));
    }
}
