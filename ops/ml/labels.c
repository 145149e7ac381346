/* ZipMap and LabelEncoder, for labels that are numbers. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ops/ml/scores.h"

/* The maps stay a matrix. Linking puts their keys on the model's output. The schema asks for
 * float32, but skl2onnx hands over float64 if the features have that type. */
static void zip_map(ph_lowering *l)
{
    const ph_view *x = ph_feature_rows(l);
    const int64_t labels = ph_attr_ints(l, "classlabels_int64s").count;
    PH_REQUIRE(l, labels && ph_equal(ph_length(x, 1), labels),
               "it has %" PRId64 " labels for scores of shape %s", labels, PH_SHAPE_OF(x));
    ph_output_as(l, 0, x, PHASOR_FLOAT32);
}

/* ---- LabelEncoder ---- */

typedef struct entry {
    int64_t key, position;
} entry;

/* Equal for equal numbers, and for any two NaNs. */
static int64_t key_of(phasor_type type, const void *data, int64_t index)
{
    if (!ph_type_in(type, PH_FLOATS))
        return ph_load_int(type, data, index);
    const double value = ph_load_double(type, data, index);
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? -1 : value == 0 ? 0 : bits;
}

/* Of equal keys, the later comes first. */
static int compare_entries(const void *first, const void *second)
{
    const entry *a = first, *b = second;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->position < b->position) - (a->position > b->position);
}

/* x, sorted entries -> the position of each element's key, or else the number of keys */
static phasor_status *find_keys(const ph_host_call *call)
{
    const ph_tensor *x = call->inputs;
    const entry *entries = call->inputs[1].data;
    const int64_t keys = call->inputs[1].shape.dims[0], count = ph_shape_count(&x->shape);
    int64_t *positions = call->outputs[0];
    for (int64_t i = 0; i < count; i++) {
        PH_TRY(ph_pace(call->stop, i));
        const int64_t key = key_of(x->type, x->data, i);
        int64_t low = 0;
        for (int64_t high = keys; low < high;) {
            const int64_t middle = (low + high) / 2;
            if (entries[middle].key < key)
                low = middle + 1;
            else
                high = middle;
        }
        positions[i] = low < keys && entries[low].key == key ? entries[low].position : keys;
    }
    return NULL;
}

static const ph_view *only_list(ph_lowering *l, const char *const *names)
{
    const bool given[] = {ph_has_attr(l, names[0]), ph_has_attr(l, names[1]),
                          ph_has_attr(l, names[2])};
    PH_REQUIRE(l, given[0] + given[1] + given[2] == 1,
               "it needs exactly one of '%s', '%s' and '%s'", names[0], names[1], names[2]);
    return ph_attr_vector(l, names[given[1] + 2 * given[2]], PHASOR_UNDEFINED);
}

static const ph_view *default_value(ph_lowering *l, phasor_type type)
{
    const bool is_real = ph_type_in(type, PH_FLOATS);
    const char *name = ph_has_attr(l, "default_tensor") ? "default_tensor"
                       : is_real                        ? "default_float"
                                                        : "default_int64";
    return ph_has_attr(l, name) ? ph_attr_table(l, name, type, PH_EXTENTS(1))
                                : ph_insert_axis(l, ph_scalar(l, type, is_real ? -0.0 : -1), 0);
}

static void label_encoder(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    const ph_view *keys = only_list(l, PH_CHOICES("keys_int64s", "keys_floats", "keys_tensor"));
    const ph_view *values =
        only_list(l, PH_CHOICES("values_int64s", "values_floats", "values_tensor"));
    const int64_t count = ph_count(keys);
    PH_REQUIRE(l, keys->type == x->type, "the input is %s, but the keys are %s",
               phasor_type_name(x->type), phasor_type_name(keys->type));
    PH_REQUIRE(l, count && count == ph_count(values),
               "it has %" PRId64 " keys and %" PRId64 " values", count, ph_count(values));
    entry *entries = PH_NEW_ARRAY(ph_work(l), entry, count);
    const void *listed = ph_elements(l, keys);
    for (int64_t i = 0; i < count; i++)
        entries[i] = (entry){key_of(keys->type, listed, i), i};
    qsort(entries, (size_t)count, sizeof *entries, compare_entries);
    const ph_view *sorted = ph_literal(l, PHASOR_INT64, &PH_SHAPE(count, 2), entries);
    const ph_view *positions = ph_host(
        l, (ph_host_params){"find_keys", find_keys, .separable_axes = (size_t)x->shape.rank},
        &(ph_emission){PH_INPUTS(x, sorted), PH_OUTPUT(PHASOR_INT64, x->shape)})[0];
    const ph_view *choices[] = {values, default_value(l, values->type)};
    ph_output(l, 0, ph_take(l, ph_concat(l, choices, 2, 0), positions, 0));
}

const ph_operator ph_label_operators[] = {
    {"LabelEncoder", 2, 1, 1, 1, PH_FEATURE_TYPES | PH_TYPE(INT16), .lower = label_encoder,
     .domain = PH_ML_DOMAIN, .refusal = ph_refuse_string_labels},
    {"ZipMap", 1, 1, 1, 1, PH_REALS, .lower = zip_map, .domain = PH_ML_DOMAIN,
     .refusal = ph_refuse_string_labels},
    {0},
};
