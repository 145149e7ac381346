#include "signal/samples.h"

#include <math.h>

bool store_samples(phasor_type type, const source *signal, const double *samples, size_t count,
                   void *data)
{
    double scale = signal->is_audio && type == PHASOR_INT16 ? 32768 : 1;
    if (type == PHASOR_FLOAT32) {
        float *floats = data;
        size_t i = 0;
        for (; i + VECTOR_RUN <= count; i += VECTOR_RUN)
            for (size_t k = 0; k < VECTOR_RUN; k++)
                floats[i + k] = (float)samples[i + k];
        for (; i < count; i++)
            floats[i] = (float)samples[i];
        return true;
    }
    for (size_t i = 0; i < count; i++)
        TRY(set_element(type, data, i,
                        scale == 1 ? samples[i]
                                   : fmax(fmin(rint(samples[i] * scale), scale - 1), -scale)));
    return true;
}

bool read_whole_signal(arena *memory, source *signal, phasor_type type, buffer *bytes)
{
    size_t capacity = BLOCK_VALUES / signal->channels + 1, size = phasor_type_size(type), count;
    double *block = ARENA_NEW(memory, double, capacity * signal->channels);
    do {
        TRY(signal->read(signal, block, capacity, &count));
        size_t values = count * signal->channels;
        TRY(buffer_reserve(bytes, memory, values * size) &&
            store_samples(type, signal, block, values, bytes->data + bytes->size));
        bytes->size += values * size;
    } while (count);
    return true;
}
