/* What holds for all of a program's sessions: its log, its threads and the providers. */
#include <stdio.h>

#include "onnxruntime/layer.h"

struct OrtThreadingOptions {
    int threads;
};

static void print(void *context, OrtLoggingLevel level, const char *category, const char *id,
                  const char *location, const char *message)
{
    (void)context, (void)level, (void)location;
    fprintf(stderr, "[%s%s%s] %s\n", category, *id ? " " : "", id, message);
}

OrtStatus *ort_CreateEnvWithOptions(const OrtEnvCreationOptions *options, OrtEnv **out)
{
    ORT_REQUIRE(options && out);
    OrtEnv *env = *out = malloc(sizeof *env);
    if (!env)
        return &ort_no_memory;
    *env = (OrtEnv){{options->log ? options->log : print, options->context, options->level, ""},
                    options->threading ? options->threading->threads : 0};
    snprintf(env->logger.id, sizeof env->logger.id, "%s", options->id ? options->id : "");
    return NULL;
}

OrtStatus *ort_CreateEnvWithCustomLoggerAndGlobalThreadPools(OrtLoggingFunction log, void *context,
                                                             OrtLoggingLevel level, const char *id,
                                                             const OrtThreadingOptions *threading,
                                                             OrtEnv **out)
{
    return ort_CreateEnvWithOptions(
        &(OrtEnvCreationOptions){ORT_API_VERSION, (int32_t)level, id, log, context, threading},
        out);
}

OrtStatus *ort_CreateEnvWithGlobalThreadPools(OrtLoggingLevel level, const char *id,
                                              const OrtThreadingOptions *threading, OrtEnv **out)
{
    return ort_CreateEnvWithCustomLoggerAndGlobalThreadPools(NULL, NULL, level, id, threading, out);
}

OrtStatus *ort_CreateEnvWithCustomLogger(OrtLoggingFunction log, void *context,
                                         OrtLoggingLevel level, const char *id, OrtEnv **out)
{
    return ort_CreateEnvWithCustomLoggerAndGlobalThreadPools(log, context, level, id, NULL, out);
}

OrtStatus *ort_CreateEnv(OrtLoggingLevel level, const char *id, OrtEnv **out)
{
    return ort_CreateEnvWithCustomLogger(NULL, NULL, level, id, out);
}

ORT_SETTER(UpdateEnvWithCustomLogLevel, OrtEnv, OrtLoggingLevel, logger.level)

void ort_ReleaseEnv(OrtEnv *env)
{
    free(env);
}

OrtStatus *ort_CreateThreadingOptions(OrtThreadingOptions **out)
{
    ORT_REQUIRE(out);
    return ort_unless_made(*out = calloc(1, sizeof **out));
}

ORT_SETTER(SetGlobalIntraOpNumThreads, OrtThreadingOptions, int, threads)

void ort_ReleaseThreadingOptions(OrtThreadingOptions *threading)
{
    free(threading);
}

OrtStatus *ort_GetAvailableProviders(char ***out, int *count)
{
    static char cpu[] = "CPUExecutionProvider", *providers[] = {cpu};
    ORT_REQUIRE(out && count);
    *out = providers;
    *count = 1;
    return NULL;
}

OrtStatus *ort_ReleaseAvailableProviders(char **providers, int count)
{
    (void)providers, (void)count;
    return NULL;
}
