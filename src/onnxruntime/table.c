/* The entry points, and the function table with what stands in for the calls that are not offered.
 * A stand-in reads no argument past the first, so one type serves for any slot. */
#include <stdio.h>

#include "onnxruntime/layer.h"

#define REFUSAL(name, kind, text)                                                                  \
    static OrtStatus *ort_##name(void)                                                             \
    {                                                                                              \
        static OrtStatus refusal = {.code = (kind), .message = (text)};                            \
        return &refusal;                                                                           \
    }

#define CALL(...)
#define PLAIN(...)
#define TUNING(name)
#define PROVIDER(name) REFUSAL(name, ORT_FAIL, #name ": the provider is not enabled in this build")
#define ABSENT(name) REFUSAL(name, ORT_NOT_IMPLEMENTED, "Phasor does not offer " #name)
#define EMPTY(name)
#define TABLE(name)
#include "onnxruntime/slots.def"

REFUSAL(further_call, ORT_NOT_IMPLEMENTED,
        "Phasor does not offer the model editor, compile, provider and interop interfaces")

static OrtStatus *accept_tuning(const void *object)
{
    ORT_REQUIRE(object);
    return NULL;
}

static intptr_t give_zero(void)
{
    return 0;
}

#define FOUR(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__

/* The C# binding reads such a table whole as it starts. */
static const ort_slot *give_further_table(void)
{
    static const ort_slot refusals[] = {FOUR(FOUR(FOUR(FOUR((ort_slot)ort_further_call))))};
    return refusals;
}

static const ort_slot slots[] = {
#define CALL(name, ...) (ort_slot) ort_##name,
#define PLAIN(type, name, ...) (ort_slot) ort_##name,
#define TUNING(name) (ort_slot) accept_tuning,
#define PROVIDER(name) (ort_slot) ort_##name,
#define ABSENT(name) (ort_slot) ort_##name,
#define EMPTY(name) (ort_slot) give_zero,
#define TABLE(name) (ort_slot) give_further_table,
#include "onnxruntime/slots.def"
};

static const ort_slot *get_api(uint32_t version)
{
    if (version >= 1 && version <= ORT_API_VERSION)
        return slots;
    /* There is no status to say it in, and most callers go on to crash. */
    fprintf(stderr, "Phasor serves versions 1 to %d of ONNX Runtime's API, but %u was asked for\n",
            ORT_API_VERSION, (unsigned)version);
    return NULL;
}

static const char *get_version(void)
{
    return ORT_RELEASE;
}

const OrtApiBase *OrtGetApiBase(void)
{
    static const OrtApiBase base = {get_api, get_version};
    return &base;
}

OrtStatus *OrtSessionOptionsAppendExecutionProvider_CPU(OrtSessionOptions *options, int use_arena)
{
    (void)use_arena;
    return accept_tuning(options);
}

const char *ort_GetBuildInfoString(void)
{
    return "ORT Build Info: Phasor, with the interface of ONNX Runtime " ORT_RELEASE;
}
