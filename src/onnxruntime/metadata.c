/* What a model says of itself, in a copy that may outlive the session. */
#include <phasor/inspect.h>

#include "onnxruntime/layer.h"

struct OrtModelMetadata {
    char *producer, *graph_name, *domain, *description, *graph_description;
    int64_t version;
    OrtKeyValuePairs custom;
};

OrtStatus *ort_SessionGetModelMetadata(const OrtSession *session, OrtModelMetadata **out)
{
    ORT_REQUIRE(session && out);
    const phasor_model_info *info = phasor_model_inspect(session->model);
    OrtModelMetadata *m = malloc(sizeof *m);
    if (!m)
        return &ort_no_memory;
    *m = (OrtModelMetadata){.producer = strdup(info->producer_name),
                            .graph_name = strdup(info->graph_name),
                            .domain = strdup(info->domain),
                            .description = strdup(info->description),
                            .graph_description = strdup(info->graph_description),
                            .version = info->version};
    const bool has_texts =
        m->producer && m->graph_name && m->domain && m->description && m->graph_description;
    OrtStatus *status = has_texts ? NULL : &ort_no_memory;
    for (size_t i = 0; !status && i < info->metadata_count; i++)
        status = ort_pairs_set(&m->custom, info->metadata[i].key, info->metadata[i].value);
    if (status)
        ort_ReleaseModelMetadata(m);
    else
        *out = m;
    return status;
}

void ort_ReleaseModelMetadata(OrtModelMetadata *metadata)
{
    if (!metadata)
        return;
    free(metadata->producer);
    free(metadata->graph_name);
    free(metadata->domain);
    free(metadata->description);
    free(metadata->graph_description);
    ort_pairs_clear(&metadata->custom);
    free(metadata);
}

#define TEXT_GETTER(name, field)                                                                   \
    OrtStatus *ort_ModelMetadataGet##name(const OrtModelMetadata *metadata,                        \
                                          OrtAllocator *allocator, char **out)                     \
    {                                                                                              \
        ORT_REQUIRE(metadata);                                                                     \
        return ort_give_text(metadata->field, allocator, out);                                     \
    }

TEXT_GETTER(ProducerName, producer)
TEXT_GETTER(GraphName, graph_name)
TEXT_GETTER(Domain, domain)
TEXT_GETTER(Description, description)
TEXT_GETTER(GraphDescription, graph_description)
ORT_GETTER(ModelMetadataGetVersion, OrtModelMetadata, int64_t, self->version)

OrtStatus *ort_ModelMetadataLookupCustomMetadataMap(const OrtModelMetadata *metadata,
                                                    OrtAllocator *allocator, const char *key,
                                                    char **out)
{
    ORT_REQUIRE(metadata && key && out);
    const char *value = ort_GetKeyValue(&metadata->custom, key);
    *out = NULL;
    return value ? ort_give_text(value, allocator, out) : NULL;
}

OrtStatus *ort_ModelMetadataGetCustomMetadataMapKeys(const OrtModelMetadata *metadata,
                                                     OrtAllocator *allocator, char ***out,
                                                     int64_t *count)
{
    ORT_REQUIRE(metadata && allocator && out && count);
    const OrtKeyValuePairs *custom = &metadata->custom;
    *out = NULL;
    *count = 0;
    if (!custom->count)
        return NULL;
    char **keys = allocator->Alloc(allocator, custom->count * sizeof *keys);
    if (!keys)
        return &ort_no_memory;
    for (size_t i = 0; i < custom->count; i++) {
        OrtStatus *status = ort_give_text(custom->keys[i], allocator, &keys[i]);
        if (status) {
            while (i-- > 0)
                allocator->Free(allocator, keys[i]);
            allocator->Free(allocator, keys);
            return status;
        }
    }
    *out = keys;
    *count = (int64_t)custom->count;
    return NULL;
}
