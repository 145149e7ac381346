/* What the layer's files share. They see Phasor as any program does, through its public headers. */
#ifndef PH_ONNXRUNTIME_LAYER_H
#define PH_ONNXRUNTIME_LAYER_H

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/system.h"
#include "onnxruntime/interface.h"

/* ---- status.c ---- */

struct OrtStatus {
    OrtErrorCode code;
    const char *message;
    bool is_allocated;
};

extern OrtStatus ort_no_memory;

/* NULL for want of memory. */
PH_PRINTF(2, 3) OrtStatus *ort_new_status(OrtErrorCode code, const char *format, ...);

static inline OrtStatus *ort_or_no_memory(OrtStatus *status)
{
    return status ? status : &ort_no_memory;
}

#define ort_error(...) ort_or_no_memory(ort_new_status(__VA_ARGS__))

/* Frees one of Phasor's, which may be NULL. */
OrtStatus *ort_status_of(phasor_status *status);

#define ORT_TRY(call)                                                                              \
    do {                                                                                           \
        OrtStatus *failure = (call);                                                               \
        if (failure)                                                                               \
            return failure;                                                                        \
    } while (0)

/* What the caller's arguments must meet. */
#define ORT_REQUIRE(condition)                                                                     \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return ort_error(ORT_INVALID_ARGUMENT, "%s needs: %s", __func__, #condition);          \
    } while (0)

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */

/* Defines a call that gives a `result` about its `self`. */
#define ORT_GETTER(name, owner, type, result)                                                      \
    OrtStatus *ort_##name(const owner *self, type *out)                                            \
    {                                                                                              \
        ORT_REQUIRE(self &&out);                                                                   \
        *out = (result);                                                                           \
        return NULL;                                                                               \
    }

/* Defines a call that sets a field. */
#define ORT_SETTER(name, owner, type, field)                                                       \
    OrtStatus *ort_##name(owner *self, type value)                                                 \
    {                                                                                              \
        ORT_REQUIRE(self);                                                                         \
        self->field = value;                                                                       \
        return NULL;                                                                               \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

static inline OrtStatus *ort_unless_made(const void *made)
{
    return made ? NULL : &ort_no_memory;
}

/* ---- memory.c ---- */

enum { ORT_ALIGNMENT = 64 };

struct OrtMemoryInfo {
    char name[64];
    OrtAllocatorType allocator_type;
    OrtMemType memory_type;
    OrtMemoryInfoDeviceType device;
    int id;
};

extern const OrtMemoryInfo ort_cpu_memory;
extern OrtAllocator ort_default_allocator;

OrtStatus *ort_require_cpu(const OrtMemoryInfo *memory);
/* A copy that the caller frees with this allocator. */
OrtStatus *ort_give_text(const char *text, OrtAllocator *allocator, char **out);

/* ---- pairs.c ---- */

/* Zero is empty. Both lists are owned, and in the order of adding. */
struct OrtKeyValuePairs {
    char **keys, **values;
    size_t count;
};

OrtStatus *ort_pairs_set(OrtKeyValuePairs *pairs, const char *key, const char *value);
OrtStatus *ort_pairs_add_all(OrtKeyValuePairs *pairs, const OrtKeyValuePairs *others);
void ort_pairs_clear(OrtKeyValuePairs *pairs);

/* ---- environment.c, options.c ---- */

typedef struct ort_logger {
    OrtLoggingFunction log;
    void *context;
    int level;
    char id[128];
} ort_logger;

struct OrtEnv {
    ort_logger logger;
    int threads;
};

/* What the logger leaves empty, or its level negative, comes from the environment. */
struct OrtSessionOptions {
    ort_logger logger;
    int threads;
    bool takes_environments_threads, has_memory_pattern;
    GraphOptimizationLevel optimization;
    ExecutionMode mode;
    OrtKeyValuePairs entries, fixed_dims;
};

extern const OrtSessionOptions ort_default_options;

/* ---- tensor.c, sequence.c ---- */

struct OrtValue {
    atomic_int holders;
    ONNXType kind;
    phasor_tensor tensor;
    OrtAllocator *allocator; /* frees `memory`, unless NULL */
    void *memory;
    OrtValue **items; /* of a sequence; or a map's keys, and its values */
    size_t count;
};

/* With the shape copied, and with a copy of the elements too unless they are `in_place`. */
OrtStatus *ort_new_tensor(const phasor_tensor *tensor, bool in_place, OrtValue **out);
/* With `count` items that are NULL. */
OrtStatus *ort_new_collection(ONNXType kind, size_t count, OrtValue **out);
/* A map from label to score for each row. */
OrtStatus *ort_new_maps(const phasor_port *port, const phasor_tensor *scores, OrtValue **out);
OrtValue *ort_hold(const OrtValue *value);

static inline size_t ort_bytes_of(const phasor_tensor *tensor)
{
    return phasor_tensor_count(tensor) * phasor_type_size(tensor->type);
}

/* ---- types.c ---- */

OrtStatus *ort_describe_port(const phasor_port *port, const OrtKeyValuePairs *fixed_dims,
                             OrtTypeInfo **out);

/* ---- session.c, run.c, async.c ---- */

/* A session of Phasor's has one caller at a time, so each run borrows one. */
typedef struct ort_runner {
    phasor_session *session;
    struct ort_runner *next; /* that is idle too, or runs under the same options */
} ort_runner;

struct OrtSession {
    atomic_int holders; /* the caller, bindings, and threads of asynchronous runs */
    phasor_model *model;
    OrtKeyValuePairs fixed_dims;
    bool gives_maps;
    ph_mutex lock; /* for all below */
    ort_runner *idle;
    struct ort_request *first_waiting, *last_waiting;
    size_t thread_count, most_threads;
};

struct OrtRunOptions {
    int level, verbosity;
    char *tag;
    OrtKeyValuePairs entries;
    ph_mutex lock; /* for all below */
    bool terminates;
    ort_runner *running;
};

/* NULL if there is none. */
const phasor_port *ort_output_named(const OrtSession *session, const char *name);

#endif
