#include <string.h>

#include "lower/context.h"

bool ph_has_attr(const ph_lowering *l, const char *name)
{
    return ph_node_attribute(l->node, name) != NULL;
}

const ph_attribute *ph_attr(ph_lowering *l, const char *name, ph_attribute_kind kind)
{
    const ph_attribute *attribute = ph_node_attribute(l->node, name);
    if (attribute && attribute->kind != kind)
        ph_throwf(l->planning->trap, PHASOR_INVALID_MODEL, "attribute '%s' is %s, but must be %s",
                  name, ph_attribute_kind_name(attribute->kind), ph_attribute_kind_name(kind));
    return attribute;
}

const ph_attribute *ph_required_attr(ph_lowering *l, const char *name, ph_attribute_kind kind)
{
    const ph_attribute *attribute = ph_attr(l, name, kind);
    if (!attribute)
        ph_throwf(l->planning->trap, PHASOR_INVALID_MODEL, "attribute '%s' is missing", name);
    return attribute;
}

int64_t ph_attr_int(ph_lowering *l, const char *name, int64_t otherwise)
{
    const ph_attribute *attribute = ph_attr(l, name, PH_ATTRIBUTE_INT);
    return attribute ? attribute->i : otherwise;
}

double ph_attr_float(ph_lowering *l, const char *name, double otherwise)
{
    const ph_attribute *attribute = ph_attr(l, name, PH_ATTRIBUTE_FLOAT);
    return attribute ? attribute->f : otherwise;
}

ph_ints ph_attr_ints(ph_lowering *l, const char *name)
{
    static const int64_t present_but_empty[1];
    const ph_attribute *attribute = ph_attr(l, name, PH_ATTRIBUTE_INTS);
    if (!attribute)
        return (ph_ints){0};
    return (ph_ints){(int64_t)attribute->count,
                     attribute->count ? attribute->ints : present_but_empty};
}

ph_doubles ph_attr_floats(ph_lowering *l, const char *name)
{
    const ph_attribute *attribute = ph_attr(l, name, PH_ATTRIBUTE_FLOATS);
    if (!attribute)
        return (ph_doubles){0};
    double *values = PH_NEW_ARRAY(ph_work(l), double, attribute->count);
    for (size_t i = 0; i < attribute->count; i++)
        values[i] = attribute->floats[i];
    return (ph_doubles){(int64_t)attribute->count, values};
}

int ph_attr_choice(ph_lowering *l, const char *name, const char *const *choices)
{
    const ph_attribute *attribute = ph_attr(l, name, PH_ATTRIBUTE_STRING);
    if (!attribute)
        return 0;
    for (int i = 0; choices[i]; i++)
        if (strcmp(attribute->s, choices[i]) == 0)
            return i;
    const char *allowed = "";
    for (int i = 0; choices[i]; i++)
        allowed = ph_region_format(ph_work(l), "%s%s'%s'", allowed, i ? ", " : "", choices[i]);
    ph_fail(l, "attribute '%s' is '%s', but must be one of %s", name, attribute->s, allowed);
}

phasor_type ph_attr_type(ph_lowering *l, const char *name, phasor_type otherwise)
{
    const ph_attribute *attribute = ph_attr(l, name, PH_ATTRIBUTE_INT);
    if (attribute && !ph_onnx_type_supported(attribute->i))
        ph_refuse(l, "attribute '%s' names the type %s (%" PRId64 "), which is not supported", name,
                  ph_onnx_type_name(attribute->i), attribute->i);
    return attribute ? (phasor_type)attribute->i : otherwise;
}
