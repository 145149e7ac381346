#include "plan/bind/fit.h"

#include <string.h>

/* Fewer elements are measured sooner than they are looked up. */
enum { LEAST_KEPT_ELEMENTS = 256 };

/* The symbols, as they are found. */
typedef struct reading {
    int64_t *values;
    uint64_t seen;
} reading;

static bool matches(reading *r, ph_extent expected, int64_t found)
{
    if (!expected.formula)
        return found == expected.example;
    const int symbol = expected.formula->index;
    if (r->seen >> symbol & 1)
        return found == r->values[symbol];
    r->seen |= (uint64_t)1 << symbol;
    r->values[symbol] = found;
    return true;
}

static bool import_fits(reading *r, const ph_crossing *import, const ph_slot *slot)
{
    if (!slot || slot->is_sequence != import->is_sequence || slot->tensor.type != import->type ||
        slot->half != import->half || slot->outer_axis != import->outer_axis)
        return false;
    if (import->is_sequence)
        return !import->shape.rank || matches(r, import->shape.dims[0], (int64_t)slot->count);
    bool fits = slot->tensor.shape.rank == import->shape.rank;
    for (int axis = 0; fits && axis < import->shape.rank; axis++)
        fits = matches(r, import->shape.dims[axis], slot->tensor.shape.dims[axis]);
    return fits;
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
    ph_float_mode runs = ph_keep_denormals(); /* as when it was planned */
    phasor_status *status = measure->function(call, results);
    ph_float_mode_set(runs);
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

static ph_tensor tensor_of(const ph_segment *segment, const ph_source *source, ph_slot *slots)
{
    ph_tensor tensor = source->tensor;
    if (source->is_imported) {
        const ph_slot *slot =
            ph_crossed_slot(segment, &segment->imports.items[source->import], slots);
        tensor = source->is_whole ? slot->tensor : tensor;
        tensor.data = (const char *)slot->tensor.data + source->offset;
    }
    return tensor;
}

static phasor_status *check_guard(const ph_segment *segment, const ph_guard *guard,
                                  const ph_request *request, reading *r, bool *holds)
{
    const ph_measure *measure = &guard->measure;
    if (!measure->function) {
        const ph_tensor found = tensor_of(segment, guard->sources, request->slots->data);
        *holds = memcmp(found.data, guard->bytes, ph_tensor_bytes(&found)) == 0;
        return NULL;
    }
    const size_t listed = ph_align(measure->input_count * sizeof(ph_tensor));
    PH_TRY(ph_block_reserve(request->scratch, request->heap,
                            ph_size_add(listed, measure->scratch_bytes), 0));
    ph_tensor *inputs = request->scratch->data;
    for (int i = 0; i < measure->input_count; i++)
        inputs[i] = tensor_of(segment, &guard->sources[i], request->slots->data);
    ph_host_call call = {measure->arguments, inputs, .scratch = (char *)inputs + listed,
                         .stop = request->stop};
    int64_t fresh[PH_MAX_RANK] = {0};
    const int64_t *results = NULL;
    if (ph_shape_count(&inputs[0].shape) >= LEAST_KEPT_ELEMENTS)
        results = recall(request->measured, measure, &call);
    else if (take_measure(measure, &call, fresh))
        results = fresh;
    *holds = results;
    for (int i = 0; *holds && i < measure->result_count; i++)
        *holds = matches(r, guard->results[i], results[i]);
    return results ? NULL : ph_check_stop(request->stop);
}

phasor_status *ph_try_segment(const ph_segment *segment, const ph_request *request,
                              const int64_t *bound, ph_fit *fit)
{
    int64_t symbols[PH_MOST_SYMBOLS];
    reading r = {symbols, 0};
    bool fits = ph_hash_equal(segment->overrides, request->overrides);
    *fit = PH_MISFIT;
    for (size_t i = 0; fits && i < segment->imports.count; i++) {
        const ph_crossing *import = &segment->imports.items[i];
        fits = import_fits(&r, import, ph_crossed_slot(segment, import, request->slots->data));
    }
    for (size_t i = 0; fits && i < segment->guards.count; i++)
        PH_TRY(check_guard(segment, &segment->guards.items[i], request, &r, &fits));
    if (!fits)
        return NULL;
    const ph_sheet *sheet = &segment->sheet;
    const uint64_t bytes = sheet->symbol_count * sizeof *symbols;
    if (segment->binding || (bound && memcmp(symbols, bound, bytes) == 0)) {
        *fit = PH_SAME_LENGTHS;
        return NULL;
    }
    PH_TRY(ph_block_reserve(request->values, request->heap, sheet->formulas.count * sizeof *symbols,
                            0));
    if (ph_sheet_evaluate(sheet, memcpy(request->values->data, symbols, bytes)))
        *fit = PH_NEW_LENGTHS;
    return NULL;
}
