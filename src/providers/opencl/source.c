#include <stdio.h>
#include <string.h>

#include "providers/opencl/launch.h"

/* Gives the place for `length` more characters and their terminator. */
static char *extend(ph_cl_source *source, size_t length)
{
    size_t needed = source->length + length + 1;
    if (needed > source->capacity) {
        char *larger = ph_region_alloc_data(source->region, 2 * needed);
        if (source->length)
            memcpy(larger, source->text, source->length);
        source->text = larger;
        source->capacity = 2 * needed;
    }
    source->length += length;
    return source->text + source->length - length;
}

void ph_cl_append(ph_cl_source *source, const char *text)
{
    size_t length = strlen(text);
    memcpy(extend(source, length), text, length + 1);
}

void ph_cl_print(ph_cl_source *source, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t length = (size_t)ph_max(vsnprintf(NULL, 0, format, arguments), 0);
    va_end(arguments);
    char *place = extend(source, length);
    va_start(arguments, format);
    (void)vsnprintf(place, length + 1, format, arguments);
    va_end(arguments);
}

const char *ph_cl_type_name(phasor_type type)
{
    static const char *const names[] = {
        [PHASOR_FLOAT32] = "float",   [PHASOR_FLOAT64] = "double", [PHASOR_FLOAT16] = "ushort",
        [PHASOR_BFLOAT16] = "ushort", [PHASOR_BOOL] = "uchar",     [PHASOR_INT8] = "char",
        [PHASOR_UINT8] = "uchar",     [PHASOR_INT16] = "short",    [PHASOR_UINT16] = "ushort",
        [PHASOR_INT32] = "int",       [PHASOR_UINT32] = "uint",    [PHASOR_INT64] = "long",
        [PHASOR_UINT64] = "ulong"};
    return names[type];
}
