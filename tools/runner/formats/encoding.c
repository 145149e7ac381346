#include "formats/encoding.h"

#include <strings.h>

static const encoding encodings[] = {
    {"u8", 8, .is_unsigned = true},
    {"s8", 8, .is_unsigned = false},
    {"mulaw", 8, .law = MU_LAW},
    {"alaw", 8, .law = A_LAW},
    {"s16le", 16, .is_big_endian = false},
    {"s24le", 24, .is_big_endian = false},
    {"s32le", 32, .is_big_endian = false},
    {"s16be", 16, .is_big_endian = true},
    {"s24be", 24, .is_big_endian = true},
    {"s32be", 32, .is_big_endian = true},
    {"f32le", 32, .is_float = true},
    {"f64le", 64, .is_float = true},
    {"f32be", 32, .is_float = true, .is_big_endian = true},
    {"f64be", 64, .is_float = true, .is_big_endian = true},
};

const encoding *find_encoding(const char *name)
{
    for (size_t i = 0; i < COUNT(encodings); i++)
        if (!strcasecmp(name, encodings[i].name))
            return &encodings[i];
    return NULL;
}
