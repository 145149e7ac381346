#include "providers/cpu/tile/wide.h"

#define EACH(statement)                                                                            \
    for (int64_t i = 0; i < n; i++)                                                                \
        (statement);                                                                               \
    return

#define FROM(element) (*(const element *)(from + i * stride))
#define TO(element) (*(element *)(to + i * stride))

void ph_load_ints(phasor_type type, const char *from, int64_t stride, int64_t n, int64_t *values)
{
    switch (type) {
    case PHASOR_BOOL:
        EACH(values[i] = FROM(uint8_t) != 0);
    case PHASOR_UINT8:
        EACH(values[i] = FROM(uint8_t));
    case PHASOR_INT8:
        EACH(values[i] = (int64_t)FROM(int8_t));
    case PHASOR_UINT16:
        EACH(values[i] = FROM(uint16_t));
    case PHASOR_INT16:
        EACH(values[i] = FROM(int16_t));
    case PHASOR_UINT32:
        EACH(values[i] = FROM(uint32_t));
    case PHASOR_INT32:
        EACH(values[i] = FROM(int32_t));
    default:
        EACH(values[i] = FROM(int64_t));
    }
}

void ph_load_doubles(phasor_type type, const char *from, int64_t stride, int64_t n, double *values)
{
    switch (type) {
    case PHASOR_FLOAT32:
        EACH(values[i] = FROM(float));
    case PHASOR_FLOAT64:
        EACH(values[i] = FROM(double));
    default:
        EACH(values[i] = ph_load_double(type, &FROM(char), 0));
    }
}

void ph_store_ints(phasor_type type, char *to, int64_t stride, int64_t n, const int64_t *values)
{
    switch (type) {
    case PHASOR_BOOL:
        EACH(TO(uint8_t) = values[i] != 0);
    case PHASOR_UINT8:
    case PHASOR_INT8:
        EACH(TO(uint8_t) = (uint8_t)values[i]);
    case PHASOR_UINT16:
    case PHASOR_INT16:
        EACH(TO(uint16_t) = (uint16_t)values[i]);
    case PHASOR_UINT32:
    case PHASOR_INT32:
        EACH(TO(uint32_t) = (uint32_t)values[i]);
    case PHASOR_UINT64:
    case PHASOR_INT64:
        EACH(TO(int64_t) = values[i]);
    case PHASOR_FLOAT32:
        EACH(TO(float) = (float)values[i]);
    case PHASOR_FLOAT64:
        EACH(TO(double) = (double)values[i]);
    default:
        EACH(ph_store_int(type, &TO(char), 0, values[i]));
    }
}

void ph_store_doubles(phasor_type type, char *to, int64_t stride, int64_t n, const double *values)
{
    switch (type) {
    case PHASOR_FLOAT32:
        EACH(TO(float) = (float)values[i]);
    case PHASOR_FLOAT64:
        EACH(TO(double) = values[i]);
    case PHASOR_INT64:
        EACH(TO(int64_t) = ph_saturate_int(values[i]));
    default:
        EACH(ph_store_double(type, &TO(char), 0, values[i]));
    }
}
