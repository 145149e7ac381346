/* Phasor: load an ONNX model and run it.
 *
 * A model is loaded once and may be shared by any number of threads. A session runs it, is cheap to
 * make, and has one caller at a time. The library never prints, exits or aborts. */
#ifndef PHASOR_PHASOR_H
#define PHASOR_PHASOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if defined(_WIN32) && defined(PHASOR_BUILDING)
#define PHASOR_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define PHASOR_API __attribute__((visibility("default")))
#else
#define PHASOR_API
#endif

/* The library's version, such as "0.1.0". */
PHASOR_API const char *phasor_version(void);

/* ---- Status ---- */

/* A call that can fail returns NULL on success, and otherwise a status for the caller to free. */
typedef struct phasor_status phasor_status;

typedef enum phasor_code {
    PHASOR_OK = 0,
    PHASOR_INVALID_ARGUMENT = 1, /* a bad call, or input that the model cannot take */
    PHASOR_INVALID_MODEL = 2,
    PHASOR_UNSUPPORTED = 3,
    PHASOR_IO_ERROR = 4,
    PHASOR_OUT_OF_MEMORY = 5,
    PHASOR_LIMIT_EXCEEDED = 6,
    PHASOR_CANCELLED = 7,
    PHASOR_DEVICE_ERROR = 8 /* there is no such device, or its driver failed */
} phasor_code;

/* All three take NULL. The message is one line, and lives as long as the status. */
PHASOR_API phasor_code phasor_status_code(const phasor_status *status);
PHASOR_API const char *phasor_status_message(const phasor_status *status);
PHASOR_API void phasor_status_free(phasor_status *status);

/* ---- Tensors ---- */

/* The numbers are ONNX's. A bool is one byte, 0 or 1. */
typedef enum phasor_type {
    PHASOR_UNDEFINED = 0,
    PHASOR_FLOAT32 = 1,
    PHASOR_UINT8 = 2,
    PHASOR_INT8 = 3,
    PHASOR_UINT16 = 4,
    PHASOR_INT16 = 5,
    PHASOR_INT32 = 6,
    PHASOR_INT64 = 7,
    PHASOR_BOOL = 9,
    PHASOR_FLOAT16 = 10,
    PHASOR_FLOAT64 = 11,
    PHASOR_UINT32 = 12,
    PHASOR_UINT64 = 13,
    PHASOR_BFLOAT16 = 16,
    /* Each element takes a byte, and only its low four bits are read. Those of an output can be
     * read as uint8 and int8. */
    PHASOR_UINT4 = 21,
    PHASOR_INT4 = 22
} phasor_type;

/* NumPy's name for a type, such as "float32". */
PHASOR_API const char *phasor_type_name(phasor_type type);
/* Bytes per element; 0 for a type that is not in the list above. */
PHASOR_API size_t phasor_type_size(phasor_type type);

/* Dense elements in row-major order, aligned for their type. It owns neither shape nor data. */
typedef struct phasor_tensor {
    phasor_type type;
    size_t rank;
    const int64_t *shape;
    const void *data;
} phasor_tensor;

PHASOR_API size_t phasor_tensor_count(const phasor_tensor *tensor);

/* ---- Options ---- */

/* Both functions may be called from any thread that uses the model. `allocate` returns memory
 * aligned as malloc's is, or NULL; `release` is told the size that was asked for. */
typedef struct phasor_allocator {
    void *(*allocate)(void *context, size_t size);
    void (*release)(void *context, void *memory, size_t size);
    void *context;
} phasor_allocator;

enum {
    PHASOR_NO_OPTIMIZE = 1 << 0,    /* turn off every rewrite of the plan */
    PHASOR_KEEP_DENORMALS = 1 << 1, /* have no step flush denormal numbers to zero */
    PHASOR_NO_OPENBLAS = 1 << 2,    /* use our own kernels for matrix products of any size */
    PHASOR_INSPECT_ONLY = 1 << 3    /* load a model that cannot run; see <phasor/inspect.h> */
};

/* As `threads`: one for each core that the process may use. Streams then stay on the caller's. */
enum { PHASOR_ALL_CORES = -1 };

/* Start from PHASOR_OPTIONS_INIT. Zero is the default of every field, and later versions only add
 * fields at the end. Nothing that the options point to is used after the call, but the contexts. */
typedef struct phasor_options {
    size_t size; /* of this struct, as the caller was compiled */
    unsigned flags;
    int threads;     /* for large steps, shared by the model's sessions; 0 means 1 */
    const char *isa; /* a name from phasor_isa_name, such as "avx2"; NULL for the best */
    uint64_t seed;   /* for random operators that have no seed of their own; 0 for a fresh one */
    size_t
        max_memory; /* bytes for the model and its sessions; 0 for all that the process may use */
    const char *external_data_dir;    /* for a model in memory that keeps its weights in files */
    const char *const *extra_outputs; /* inner tensors to append to the outputs, ending in NULL */
    const phasor_allocator *allocator;
    void (*warn)(void *context, const char *message); /* called for each warning while loading */
    void *warn_context;
    const char *provider;  /* "cpu", "opencl" or "opencl:N"; NULL for the CPU */
    void *opencl_queue;    /* the host's own cl_command_queue; see <phasor/opencl.h> */
    const char *cache_dir; /* for compiled device programs; NULL for the user's, "" for none */
    const char *disabled_rewrites; /* names with commas between, as "baked-dft,layout" */
} phasor_options;

#ifdef __cplusplus
#define PHASOR_OPTIONS_INIT                                                                        \
    ([] {                                                                                          \
        phasor_options o{};                                                                        \
        o.size = sizeof o;                                                                         \
        return o;                                                                                  \
    }())
#else
#define PHASOR_OPTIONS_INIT                                                                        \
    {                                                                                              \
        .size = sizeof(phasor_options)                                                             \
    }
#endif

/* The instruction sets that this build can use on this machine, best last; NULL past the end. */
PHASOR_API const char *phasor_isa_name(size_t index);

/* ---- Models ---- */

typedef struct phasor_model phasor_model;

/* `options` may be NULL. The bytes are not used after the call. */
PHASOR_API phasor_status *phasor_model_load(const char *path, const phasor_options *options,
                                            phasor_model **model);
PHASOR_API phasor_status *phasor_model_load_bytes(const void *bytes, size_t size,
                                                  const phasor_options *options,
                                                  phasor_model **model);
/* Takes NULL. Sessions keep their model alive, so the order of freeing does not matter. */
PHASOR_API void phasor_model_free(phasor_model *model);

/* An input or output as the model declares it. Later versions only add fields at the end. */
typedef struct phasor_port {
    const char *name;
    phasor_type type;             /* of the elements; PHASOR_UNDEFINED if not declared */
    bool is_sequence;             /* a list of tensors, each as described here */
    int rank;                     /* -1 if not declared */
    const int64_t *shape;         /* -1 for a free dimension */
    const char *const *dim_names; /* "" for a dimension with no name */
    /* Where the model gives a map from label to score for each row (ZipMap), the output is float32
     * [rows, label_count], and these are the labels of its columns. Otherwise NULL and 0. */
    const int64_t *labels;
    size_t label_count;
} phasor_port;

/* Ports are in graph order, live as long as the model, and are NULL past the end. */
PHASOR_API size_t phasor_model_input_count(const phasor_model *model);
PHASOR_API size_t phasor_model_output_count(const phasor_model *model);
PHASOR_API const phasor_port *phasor_model_input(const phasor_model *model, size_t index);
PHASOR_API const phasor_port *phasor_model_output(const phasor_model *model, size_t index);
/* Inputs that have a default in the model. They are not among the inputs above. */
PHASOR_API const phasor_port *phasor_model_optional_input(const phasor_model *model, size_t index);
/* The value of a metadata key, or NULL. */
PHASOR_API const char *phasor_model_metadata(const phasor_model *model, const char *key);

/* ---- Sessions ---- */

typedef struct phasor_session phasor_session;

PHASOR_API phasor_status *phasor_session_create(phasor_model *model, phasor_session **session);
PHASOR_API void phasor_session_free(phasor_session *session);

/* Binds an input until it is bound again. The shape is copied and the data is not: every run reads
 * it anew. An output of the last run may be fed back. A NULL tensor unbinds the input. */
PHASOR_API phasor_status *phasor_session_set_input(phasor_session *session, const char *name,
                                                   const phasor_tensor *tensor);
PHASOR_API phasor_status *phasor_session_set_input_sequence(phasor_session *session,
                                                            const char *name,
                                                            const phasor_tensor *tensors,
                                                            size_t count);

/* Has runs write an output straight into `capacity` bytes at `buffer`, and fail if it does not fit.
 * The buffer may be an input's. NULL goes back to the session's own memory. */
PHASOR_API phasor_status *phasor_session_set_output_buffer(phasor_session *session,
                                                           const char *name, void *buffer,
                                                           size_t capacity);

/* The first run at given shapes makes a plan. Later ones neither allocate nor lock. A session stays
 * usable after a failure. */
PHASOR_API phasor_status *phasor_session_run(phasor_session *session);

/* A run whose outputs come early, in pieces. The first call does what needs the whole input. Each
 * call leaves the next piece of every output, until it sets `*is_last`. The inputs must stay as
 * they are until then: binding one, a plain run or a failure gives up the rest. */
PHASOR_API phasor_status *phasor_session_run_piece(phasor_session *session, bool *is_last);
/* The axis along which an output's pieces join; or -1 if each call gives the whole of it. With an
 * axis, `*length` is the extent that they will have together. It may be NULL. */
PHASOR_API int phasor_session_piece_axis(const phasor_session *session, const char *name,
                                         int64_t *length);

/* An output of the last run, valid until the next one. */
PHASOR_API phasor_status *phasor_session_get_output(const phasor_session *session, const char *name,
                                                    phasor_tensor *tensor);
PHASOR_API phasor_status *phasor_session_get_output_sequence(const phasor_session *session,
                                                             const char *name,
                                                             const phasor_tensor **tensors,
                                                             size_t *count);
/* As phasor_session_get_output, but the elements become the caller's, with no copy if the session
 * holds them. They lie in `*size` bytes at `*memory`: give those to the `release` of the model's
 * allocator, or else to free. The shape stays the session's, and the next run allocates. */
PHASOR_API phasor_status *phasor_session_take_output(phasor_session *session, const char *name,
                                                     phasor_tensor *tensor, void **memory,
                                                     size_t *size);

/* Stops the run in progress, or else the next one, with PHASOR_CANCELLED. The one call that is safe
 * from any thread, and from a signal handler. */
PHASOR_API void phasor_session_cancel(phasor_session *session);
/* Forgets a cancel that came too late for the run that it was meant for. */
PHASOR_API void phasor_session_withdraw_cancel(phasor_session *session);
/* Stops each later run that takes longer than this with PHASOR_CANCELLED; 0 for no limit. */
PHASOR_API void phasor_session_set_timeout(phasor_session *session, double seconds);

/* The bytes that the session holds, with an even share of what its model has cached for its
 * sessions: plans, tables and packed weights. */
PHASOR_API size_t phasor_session_memory(const phasor_session *session);
/* Gives back working memory, outputs, and the cached plans that no other session uses. The bindings
 * stay. */
PHASOR_API void phasor_session_trim(phasor_session *session);

#ifdef __cplusplus
}
#endif
#endif
