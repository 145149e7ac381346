/* Element types, and sets of them. */
#ifndef PH_GRAPH_TYPE_H
#define PH_GRAPH_TYPE_H

#include <phasor/phasor.h>

/* A bit per phasor_type. */
typedef uint32_t ph_types;

#define PH_TYPE(name) (1U << PHASOR_##name)
enum {
    PH_HALVES = PH_TYPE(FLOAT16) | PH_TYPE(BFLOAT16),
    PH_REALS = PH_TYPE(FLOAT32) | PH_TYPE(FLOAT64),
    PH_FLOATS = PH_HALVES | PH_REALS,
    PH_SIGNED = PH_TYPE(INT8) | PH_TYPE(INT16) | PH_TYPE(INT32) | PH_TYPE(INT64),
    PH_UNSIGNED = PH_TYPE(UINT8) | PH_TYPE(UINT16) | PH_TYPE(UINT32) | PH_TYPE(UINT64),
    PH_INTEGERS = PH_SIGNED | PH_UNSIGNED,
    PH_INDICES = PH_TYPE(INT32) | PH_TYPE(INT64),
    PH_BYTES = PH_TYPE(INT8) | PH_TYPE(UINT8),
    PH_NUMBERS = PH_FLOATS | PH_INTEGERS,
    PH_BOOLS = PH_TYPE(BOOL),
    PH_ANY_TYPE = PH_NUMBERS | PH_BOOLS,
    /* No kernel sees these, and only an operator that lists them. */
    PH_NIBBLES = PH_TYPE(INT4) | PH_TYPE(UINT4),
    PH_STORED_TYPES = PH_ANY_TYPE | PH_NIBBLES
};

static inline bool ph_type_in(phasor_type type, ph_types set)
{
    return (unsigned)type < 32 && (set >> type & 1);
}

/* What a view of it holds: bytes for 4 bits, and else the type itself. */
static inline phasor_type ph_element_type(phasor_type type)
{
    return type == PHASOR_INT4 ? PHASOR_INT8 : type == PHASOR_UINT4 ? PHASOR_UINT8 : type;
}

/* The name of any ONNX element type, also of those that we refuse. */
const char *ph_onnx_type_name(int64_t onnx_type);
bool ph_onnx_type_supported(int64_t onnx_type);

/* Element `index` of an array of any type. Floats become integers by ph_saturate_int. */
double ph_load_double(phasor_type type, const void *data, int64_t index);
int64_t ph_load_int(phasor_type type, const void *data, int64_t index);
/* Narrower integers wrap. */
void ph_store_double(phasor_type type, void *data, int64_t index, double value);
void ph_store_int(phasor_type type, void *data, int64_t index, int64_t value);

/* Towards zero, to the nearest limit if out of range, and 0 for NaN. */
int64_t ph_saturate_int(double value);

#endif
