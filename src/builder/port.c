/* A graph's inputs and outputs, and the notation for their shapes. */
#include <stdlib.h>
#include <string.h>

#include "builder/builder.h"

#define DIGITS "0123456789"
#define NAME_CHARACTERS DIGITS "_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* Moves past `token` and the spaces after it, if it is next. */
static bool accept(const char **text, const char *token)
{
    size_t length = strlen(token);
    if (strncmp(*text, token, length) != 0)
        return false;
    *text += length + strspn(*text + length, " ");
    return true;
}

static bool parse_dimension(ph_region *region, const char **text, int64_t *extent,
                            const char **name)
{
    *extent = -1;
    *name = "";
    if (accept(text, "?"))
        return true;
    size_t length = strspn(*text, NAME_CHARACTERS), digits = strspn(*text, DIGITS);
    const char *word = ph_region_format(region, "%.*s", (int)length, *text);
    if (digits)
        *extent = strtoll(word, NULL, 10);
    else
        *name = word;
    return length && (!digits || digits == length) && *extent <= PH_MAX_ELEMENTS &&
           accept(text, word);
}

static bool parse_shape(ph_region *region, const char *text, phasor_port *port)
{
    port->is_sequence = accept(&text, "sequence");
    if (!accept(&text, "["))
        return port->is_sequence && !*text;
    int64_t *shape = PH_NEW_ARRAY(region, int64_t, PH_MAX_RANK);
    const char **names = PH_NEW_ARRAY(region, const char *, PH_MAX_RANK);
    port->shape = shape;
    port->dim_names = names;
    for (port->rank = 0; !accept(&text, "]"); port->rank++)
        if (port->rank == PH_MAX_RANK || (port->rank && !accept(&text, ",")) ||
            !parse_dimension(region, &text, &shape[port->rank], &names[port->rank]))
            return false;
    return !*text;
}

static ph_port make_port(phasor_builder *builder, const char *role, const char *name,
                         phasor_type type, const char *shape)
{
    bool named = name && *name;
    PH_EXPECT(builder, named || builder->parent, "an %s of the main graph needs a name", role);
    name = named ? ph_claim_name(builder, name) : ph_invent_name(builder, role);
    PH_EXPECT(builder, !builder->is_attached,
              "%s '%s' cannot be added to a subgraph that is already a node's attribute", role,
              name);
    PH_EXPECT(builder, type == PHASOR_UNDEFINED || phasor_type_size(type),
              "%s '%s' has the unsupported type %s", role, name, phasor_type_name(type));
    ph_port port = {{.name = name, .type = type, .rank = -1}, PH_NO_VALUE};
    PH_EXPECT(builder, !shape || parse_shape(&builder->shop->region, shape, &port.declared),
              "%s '%s' has the shape \"%s\"; write one of up to %d dimensions as \"[batch,80,?]\"",
              role, name, shape, PH_MAX_RANK);
    return port;
}

static phasor_value *add_input(phasor_builder *builder, ph_port port)
{
    PH_APPEND(&builder->shop->region, builder->graph.inputs, port);
    return ph_new_value(builder, port.declared.name, NULL);
}

phasor_value *phasor_add_input(phasor_builder *builder, const char *name, phasor_type type,
                               const char *shape)
{
    PH_BUILDING(builder, NULL);
    return add_input(builder, make_port(builder, "input", name, type, shape));
}

static bool fits(const phasor_port *port, const ph_shape *shape)
{
    if (port->is_sequence || (port->rank >= 0 && port->rank != shape->rank))
        return false;
    for (int i = 0; i < port->rank; i++)
        if (port->shape[i] >= 0 && port->shape[i] != shape->dims[i])
            return false;
    return true;
}

/* To ONNX, a default is an initializer with the input's name. */
static phasor_value *add_optional_input(phasor_builder *builder, const char *name,
                                        const char *shape, const phasor_tensor *otherwise)
{
    PH_EXPECT(builder, !builder->parent, "only an input of the main graph can have a default");
    ph_tensor tensor = ph_copy_tensor(builder, otherwise);
    ph_port port = make_port(builder, "input", name, tensor.type, shape);
    PH_EXPECT(builder, fits(&port.declared, &tensor.shape),
              "input '%s' has the shape \"%s\", but its default has the shape %s", name, shape,
              ph_shape_text(&tensor.shape).text);
    PH_APPEND(&builder->shop->region, builder->graph.initializers,
              (ph_initializer){{port.declared.name, PH_NO_VALUE}, tensor});
    return add_input(builder, port);
}

phasor_value *phasor_add_optional_input(phasor_builder *builder, const char *name,
                                        const char *shape, const phasor_tensor *otherwise)
{
    PH_BUILDING(builder, NULL);
    return add_optional_input(builder, name, shape, otherwise);
}

static void add_output(phasor_builder *builder, ph_port port, phasor_value *value)
{
    PH_EXPECT(builder, value, "output '%s' has no value", port.declared.name);
    if (!value->node || value->is_output || value->builder != builder)
        value = ph_new_node(builder, "Identity", &value, 1);
    value->name = port.declared.name;
    value->is_output = true;
    PH_APPEND(&builder->shop->region, builder->graph.outputs, port);
}

void phasor_add_output(phasor_builder *builder, const char *name, phasor_type type,
                       const char *shape, phasor_value *value)
{
    PH_BUILDING(builder, );
    add_output(builder, make_port(builder, "output", name, type, shape), value);
}
