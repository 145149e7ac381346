/* The options of sessions and of runs. */
#include <inttypes.h>
#include <stdio.h>

#include "onnxruntime/layer.h"

enum { ALL_OPTIMIZATIONS = 99 };

const OrtSessionOptions ort_default_options = {
    .logger.level = -1, .has_memory_pattern = true, .optimization = ALL_OPTIMIZATIONS};

OrtStatus *ort_CloneSessionOptions(const OrtSessionOptions *options, OrtSessionOptions **out)
{
    ORT_REQUIRE(options && out);
    OrtSessionOptions *copy = malloc(sizeof *copy);
    if (!copy)
        return &ort_no_memory;
    *copy = *options;
    copy->entries = copy->fixed_dims = (OrtKeyValuePairs){0};
    OrtStatus *status = ort_pairs_add_all(&copy->entries, &options->entries);
    if (!status)
        status = ort_pairs_add_all(&copy->fixed_dims, &options->fixed_dims);
    if (status)
        ort_ReleaseSessionOptions(copy);
    else
        *out = copy;
    return status;
}

OrtStatus *ort_CreateSessionOptions(OrtSessionOptions **out)
{
    return ort_CloneSessionOptions(&ort_default_options, out);
}

void ort_ReleaseSessionOptions(OrtSessionOptions *options)
{
    if (!options)
        return;
    ort_pairs_clear(&options->entries);
    ort_pairs_clear(&options->fixed_dims);
    free(options);
}

ORT_SETTER(SetIntraOpNumThreads, OrtSessionOptions, int, threads)
ORT_SETTER(SetSessionLogSeverityLevel, OrtSessionOptions, int, logger.level)
ORT_SETTER(SetSessionExecutionMode, OrtSessionOptions, ExecutionMode, mode)
ORT_GETTER(GetSessionExecutionMode, OrtSessionOptions, ExecutionMode, self->mode)
ORT_GETTER(GetMemPatternEnabled, OrtSessionOptions, int, self->has_memory_pattern)

OrtStatus *ort_SetSessionGraphOptimizationLevel(OrtSessionOptions *options,
                                                GraphOptimizationLevel level)
{
    ORT_REQUIRE(options && ((level >= 0 && level <= 3) || level == ALL_OPTIMIZATIONS));
    options->optimization = level;
    return NULL;
}

OrtStatus *ort_EnableMemPattern(OrtSessionOptions *options)
{
    ORT_REQUIRE(options);
    options->has_memory_pattern = true;
    return NULL;
}

OrtStatus *ort_DisableMemPattern(OrtSessionOptions *options)
{
    ORT_REQUIRE(options);
    options->has_memory_pattern = false;
    return NULL;
}

OrtStatus *ort_DisablePerSessionThreads(OrtSessionOptions *options)
{
    ORT_REQUIRE(options);
    options->takes_environments_threads = true;
    return NULL;
}

OrtStatus *ort_SetSessionLogId(OrtSessionOptions *options, const char *id)
{
    ORT_REQUIRE(options && id);
    snprintf(options->logger.id, sizeof options->logger.id, "%s", id);
    return NULL;
}

OrtStatus *ort_SetUserLoggingFunction(OrtSessionOptions *options, OrtLoggingFunction log,
                                      void *context)
{
    ORT_REQUIRE(options);
    options->logger.log = log;
    options->logger.context = context;
    return NULL;
}

OrtStatus *ort_AddFreeDimensionOverrideByName(OrtSessionOptions *options, const char *name,
                                              int64_t extent)
{
    ORT_REQUIRE(options && name && *name && extent >= 0);
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, extent);
    return ort_pairs_set(&options->fixed_dims, name, digits);
}

OrtStatus *ort_AddSessionConfigEntry(OrtSessionOptions *options, const char *key, const char *value)
{
    ORT_REQUIRE(options && key && *key && value);
    return ort_pairs_set(&options->entries, key, value);
}

OrtStatus *ort_HasSessionConfigEntry(const OrtSessionOptions *options, const char *key, int *out)
{
    ORT_REQUIRE(options && key && out);
    *out = ort_GetKeyValue(&options->entries, key) != NULL;
    return NULL;
}

OrtStatus *ort_GetSessionConfigEntry(const OrtSessionOptions *options, const char *key, char *text,
                                     size_t *size)
{
    ORT_REQUIRE(options && key && size);
    const char *value = ort_GetKeyValue(&options->entries, key);
    if (!value)
        return ort_error(ORT_INVALID_ARGUMENT, "the session options have no entry '%s'", key);
    const size_t room = *size;
    *size = strlen(value) + 1;
    ORT_REQUIRE(!text || room >= *size);
    if (text)
        memcpy(text, value, *size);
    return NULL;
}

OrtStatus *ort_GetSessionOptionsConfigEntries(const OrtSessionOptions *options,
                                              OrtKeyValuePairs **out)
{
    ORT_REQUIRE(options && out);
    ort_CreateKeyValuePairs(out);
    OrtStatus *status = *out ? ort_pairs_add_all(*out, &options->entries) : &ort_no_memory;
    if (status) {
        ort_ReleaseKeyValuePairs(*out);
        *out = NULL;
    }
    return status;
}

OrtStatus *ort_SessionOptionsAppendExecutionProvider(OrtSessionOptions *options, const char *name,
                                                     const char *const *keys,
                                                     const char *const *values, size_t count)
{
    ORT_REQUIRE(options && name && (!count || (keys && values)));
    if (strcmp(name, "CPU") == 0 || strcmp(name, "CPUExecutionProvider") == 0)
        return NULL;
    return ort_error(ORT_INVALID_ARGUMENT, "%s execution provider is not supported in this build",
                     name);
}

/* ---- Runs ---- */

OrtStatus *ort_CreateRunOptions(OrtRunOptions **out)
{
    ORT_REQUIRE(out);
    *out = malloc(sizeof **out);
    if (*out) {
        **out = (OrtRunOptions){.level = -1};
        ph_mutex_init(&(*out)->lock);
    }
    return ort_unless_made(*out);
}

void ort_ReleaseRunOptions(OrtRunOptions *options)
{
    if (!options)
        return;
    ort_pairs_clear(&options->entries);
    free(options->tag);
    ph_mutex_destroy(&options->lock);
    free(options);
}

ORT_SETTER(RunOptionsSetRunLogVerbosityLevel, OrtRunOptions, int, verbosity)
ORT_GETTER(RunOptionsGetRunLogVerbosityLevel, OrtRunOptions, int, self->verbosity)
ORT_SETTER(RunOptionsSetRunLogSeverityLevel, OrtRunOptions, int, level)
ORT_GETTER(RunOptionsGetRunLogSeverityLevel, OrtRunOptions, int, self->level)
ORT_GETTER(RunOptionsGetRunTag, OrtRunOptions, const char *, self->tag ? self->tag : "")

OrtStatus *ort_RunOptionsSetRunTag(OrtRunOptions *options, const char *tag)
{
    ORT_REQUIRE(options && tag);
    char *copy = strdup(tag);
    free(options->tag);
    return ort_unless_made(options->tag = copy);
}

OrtStatus *ort_AddRunConfigEntry(OrtRunOptions *options, const char *key, const char *value)
{
    ORT_REQUIRE(options && key && *key && value);
    return ort_pairs_set(&options->entries, key, value);
}

const char *ort_GetRunConfigEntry(const OrtRunOptions *options, const char *key)
{
    return options ? ort_GetKeyValue(&options->entries, key) : NULL;
}
