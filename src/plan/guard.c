#include "plan/guard.h"

#include <string.h>

/* Fewer elements are measured sooner than they are looked up. */
enum { LEAST_KEPT_ELEMENTS = 256 };

static size_t inputs_bytes(const ph_guard *guard)
{
    return ph_align((size_t)guard->measure.input_count * sizeof(ph_tensor));
}

size_t ph_guard_scratch_bytes(const ph_guard *guard)
{
    return ph_size_add(inputs_bytes(guard), guard->measure.scratch_bytes);
}

static ph_hash key_of(const ph_measure *measure, const ph_tensor *inputs)
{
    ph_hash key = ph_hash_bytes((ph_hash){(uintptr_t)measure->function, 0}, measure->arguments,
                                measure->arguments_size);
    for (const ph_tensor *x = inputs; x < inputs + measure->input_count; x++)
        key = ph_hash_bytes(ph_hash_pair(key, x->type, (uintptr_t)x->data), x->shape.dims,
                            (size_t)x->shape.rank * sizeof(int64_t));
    return key;
}

static bool take_measure(const ph_measure *measure, const ph_host_call *call, int64_t *results)
{
    phasor_status *status = measure->function(call, results);
    bool succeeded = !status;
    phasor_status_free(status); /* planning will meet the fault again, and name its node */
    return succeeded;
}

/* NULL if the measure fails. */
static const int64_t *recall(ph_measured *measured, const ph_measure *measure,
                             const ph_host_call *call)
{
    ph_hash key = key_of(measure, call->inputs);
    for (size_t i = 0; i < measured->count; i++)
        if (ph_hash_equal(measured->keys[i], key))
            return measured->results[i];
    measured->count -= measured->count == PH_KEPT_MEASURES;
    if (!take_measure(measure, call, measured->results[measured->count]))
        return NULL;
    measured->keys[measured->count] = key;
    return measured->results[measured->count++];
}

static bool holds(const ph_guard *guard, const uintptr_t *bases, char *scratch,
                  ph_measured *measured, const ph_stop *stop)
{
    const ph_measure *measure = &guard->measure;
    if (!measure->function)
        return memcmp(ph_resolve(bases, guard->addresses[0]), guard->expected, guard->bytes) == 0;

    ph_tensor *inputs = (ph_tensor *)scratch;
    for (int i = 0; i < measure->input_count; i++) {
        inputs[i] = guard->measured[i];
        inputs[i].data = ph_resolve(bases, guard->addresses[i]);
    }
    ph_host_call call = {measure->arguments, inputs, .scratch = scratch + inputs_bytes(guard),
                         .stop = stop};
    int64_t fresh[PH_MAX_RANK] = {0};
    const int64_t *results = NULL;
    if (ph_shape_count(&guard->measured[0].shape) >= LEAST_KEPT_ELEMENTS)
        results = recall(measured, measure, &call);
    else if (take_measure(measure, &call, fresh))
        results = fresh;
    return results && memcmp(results, guard->expected, guard->bytes) == 0;
}

bool ph_guards_hold(const ph_segment *segment, void *memory, ph_measured *measured,
                    const ph_stop *stop)
{
    char *scratch = (char *)memory + segment->scratch_offset;
    for (size_t i = 0; i < segment->guards.count; i++)
        if (!holds(&segment->guards.items[i], memory, scratch, measured, stop))
            return false;
    return true;
}
