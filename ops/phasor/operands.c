#include "ops/phasor/operands.h"

#include <math.h>
#include <string.h>

/* ---- Attributes and scalars ---- */

void ph_allow_attrs(ph_lowering *l, const char *const *names)
{
    const ph_node *node = ph_current_node(l);
    for (int a = 0; a < node->attribute_count; a++) {
        const char *const *name = names;
        while (*name && strcmp(*name, node->attributes[a].name) != 0)
            name++;
        if (*name)
            continue;
        const char *allowed = names[0];
        for (name = names + 1; *name; name++)
            allowed = ph_region_format(ph_work(l), "%s, %s", allowed, *name);
        ph_fail(l, "there is no attribute '%.100s'; the attributes are %s",
                node->attributes[a].name, allowed);
    }
}

bool ph_flag(ph_lowering *l, const char *name, bool otherwise)
{
    int64_t value = ph_attr_int(l, name, otherwise);
    PH_REQUIRE(l, value == 0 || value == 1, "%s is %" PRId64 ", but must be 0 or 1", name, value);
    return value;
}

int64_t ph_count_attr(ph_lowering *l, const char *name, int64_t otherwise, int64_t least)
{
    int64_t value = ph_at_least(l, name, ph_attr_int(l, name, otherwise), least);
    PH_REQUIRE(l, value <= PH_MAX_ELEMENTS, "%s is %" PRId64 ", but must be at most %" PRId64, name,
               value, PH_MAX_ELEMENTS);
    return value;
}

static const ph_view *one_number(ph_lowering *l, int index, const char *name)
{
    const ph_view *x = ph_input(l, index);
    PH_REQUIRE(l, ph_type_in(x->type, PH_NUMBERS) && ph_count(x) == 1,
               "%s is %s%s, but must be one number", name,
               phasor_type_name(ph_input_type(l, index)), PH_SHAPE_OF(x));
    return x;
}

const ph_view *ph_scalar_input(ph_lowering *l, int index, const char *name)
{
    return ph_cast(l, ph_reshape(l, one_number(l, index, name), (ph_shape){0}), PHASOR_FLOAT64);
}

double ph_number_input(ph_lowering *l, int index, const char *name)
{
    one_number(l, index, name);
    return ph_input_double(l, index);
}

double ph_positive_input(ph_lowering *l, int index, const char *name)
{
    double value = ph_number_input(l, index, name);
    PH_REQUIRE(l, value > 0 && isfinite(value), "%s is %g, but must be finite and above 0", name,
               value);
    return value;
}
