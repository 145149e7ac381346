#include "graph/shape.h"

#include <inttypes.h>
#include <stdio.h>

bool ph_shape_valid(const ph_shape *shape)
{
    if (shape->rank < 0 || shape->rank > PH_MAX_RANK)
        return false;
    int64_t count = 1;
    for (int i = 0; i < shape->rank; i++) {
        int64_t extent = shape->dims[i];
        if (extent < 0 || __builtin_mul_overflow(count, extent ? extent : 1, &count))
            return false;
    }
    return count <= PH_MAX_ELEMENTS;
}

bool ph_shape_equal(const ph_shape *a, const ph_shape *b)
{
    if (a->rank != b->rank)
        return false;
    for (int i = 0; i < a->rank; i++)
        if (a->dims[i] != b->dims[i])
            return false;
    return true;
}

ph_text ph_ints_text(const int64_t *values, size_t count)
{
    ph_text out = {"["};
    size_t length = 1;
    for (size_t i = 0; i < count && i < PH_MAX_RANK; i++)
        length += (size_t)snprintf(out.text + length, sizeof out.text - length, "%s%" PRId64,
                                   i ? "," : "", values[i]);
    (void)snprintf(out.text + length, sizeof out.text - length, "%s]",
                   count > PH_MAX_RANK ? ",..." : "");
    return out;
}

ph_text ph_shape_text(const ph_shape *shape)
{
    return ph_ints_text(shape->dims, (size_t)shape->rank);
}

ph_text ph_types_text(ph_types set)
{
    ph_text out = {""};
    size_t length = 0;
    for (phasor_type type = PHASOR_FLOAT32; type <= PHASOR_INT4; type++)
        if (ph_type_in(type, set))
            length += (size_t)snprintf(out.text + length, sizeof out.text - length, "%s%s",
                                       length ? ", " : "", phasor_type_name(type));
    return out;
}
