/* Texts by key. */
#include "onnxruntime/layer.h"

static size_t position_of(const OrtKeyValuePairs *pairs, const char *key)
{
    size_t at = 0;
    while (at < pairs->count && strcmp(pairs->keys[at], key) != 0)
        at++;
    return at;
}

static bool lengthen(char ***list, size_t count)
{
    char **longer = realloc(*list, count * sizeof *longer);
    if (longer)
        *list = longer;
    return longer;
}

OrtStatus *ort_pairs_set(OrtKeyValuePairs *pairs, const char *key, const char *value)
{
    char *kept_key = strdup(key), *kept_value = strdup(value);
    if (!kept_key || !kept_value || !lengthen(&pairs->keys, pairs->count + 1) ||
        !lengthen(&pairs->values, pairs->count + 1)) {
        free(kept_key);
        free(kept_value);
        return &ort_no_memory;
    }
    ort_RemoveKeyValuePair(pairs, kept_key);
    pairs->keys[pairs->count] = kept_key;
    pairs->values[pairs->count++] = kept_value;
    return NULL;
}

OrtStatus *ort_pairs_add_all(OrtKeyValuePairs *pairs, const OrtKeyValuePairs *others)
{
    for (size_t i = 0; i < others->count; i++)
        ORT_TRY(ort_pairs_set(pairs, others->keys[i], others->values[i]));
    return NULL;
}

void ort_pairs_clear(OrtKeyValuePairs *pairs)
{
    for (size_t i = 0; i < pairs->count; i++) {
        free(pairs->keys[i]);
        free(pairs->values[i]);
    }
    free(pairs->keys);
    free(pairs->values);
    *pairs = (OrtKeyValuePairs){0};
}

void ort_CreateKeyValuePairs(OrtKeyValuePairs **out)
{
    if (out)
        *out = calloc(1, sizeof **out);
}

void ort_AddKeyValuePair(OrtKeyValuePairs *pairs, const char *key, const char *value)
{
    if (pairs && key && *key && value)
        ort_ReleaseStatus(ort_pairs_set(pairs, key, value));
}

const char *ort_GetKeyValue(const OrtKeyValuePairs *pairs, const char *key)
{
    if (!pairs || !key)
        return NULL;
    const size_t at = position_of(pairs, key);
    return at < pairs->count ? pairs->values[at] : NULL;
}

void ort_GetKeyValuePairs(const OrtKeyValuePairs *pairs, const char *const **keys,
                          const char *const **values, size_t *count)
{
    if (!pairs || !keys || !values || !count)
        return;
    *keys = (const char *const *)pairs->keys;
    *values = (const char *const *)pairs->values;
    *count = pairs->count;
}

void ort_RemoveKeyValuePair(OrtKeyValuePairs *pairs, const char *key)
{
    if (!ort_GetKeyValue(pairs, key))
        return;
    const size_t at = position_of(pairs, key), later = --pairs->count - at;
    free(pairs->keys[at]);
    free(pairs->values[at]);
    memmove(pairs->keys + at, pairs->keys + at + 1, later * sizeof(char *));
    memmove(pairs->values + at, pairs->values + at + 1, later * sizeof(char *));
}

void ort_ReleaseKeyValuePairs(OrtKeyValuePairs *pairs)
{
    if (pairs)
        ort_pairs_clear(pairs);
    free(pairs);
}
