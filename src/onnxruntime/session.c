/* Loading a model, and what a session tells of its inputs and outputs. */
#include <phasor/inspect.h>

#include "onnxruntime/layer.h"

typedef const phasor_port *port_fn(const phasor_model *model, size_t index);

static size_t count_of(const OrtSession *session, port_fn *port_at)
{
    size_t count = 0;
    while (port_at(session->model, count))
        count++;
    return count;
}

const phasor_port *ort_output_named(const OrtSession *session, const char *name)
{
    const phasor_port *port;
    for (size_t i = 0; (port = phasor_model_output(session->model, i)); i++)
        if (strcmp(port->name, name) == 0)
            break;
    return port;
}

static void log_warnings(const phasor_model *model, const ort_logger *own, const ort_logger *shared)
{
    const phasor_model_info *info = phasor_model_inspect(model);
    const ort_logger *sink = own->log ? own : shared;
    if ((own->level >= 0 ? own : shared)->level > ORT_LOGGING_LEVEL_WARNING)
        return;
    for (size_t i = 0; i < info->warning_count; i++)
        sink->log(sink->context, ORT_LOGGING_LEVEL_WARNING, "phasor", (*own->id ? own : shared)->id,
                  "", info->warnings[i]);
}

static phasor_options settings_of(const OrtEnv *env, const OrtSessionOptions *options)
{
    const int threads = options->takes_environments_threads ? env->threads : options->threads;
    phasor_options settings = PHASOR_OPTIONS_INIT;
    settings.threads = threads > 0 ? threads : PHASOR_ALL_CORES;
    settings.flags = options->optimization ? 0 : PHASOR_NO_OPTIMIZE;
    settings.external_data_dir =
        ort_GetKeyValue(&options->entries, "session.model_external_initializers_file_folder_path");
    return settings;
}

/* From `path`, or if that is NULL from the bytes. */
static OrtStatus *create(const OrtEnv *env, const char *path, const void *bytes, size_t size,
                         const OrtSessionOptions *options, OrtSession **out)
{
    *out = NULL;
    options = options ? options : &ort_default_options;
    const phasor_options settings = settings_of(env, options);
    OrtSession *session = malloc(sizeof *session);
    if (!session)
        return &ort_no_memory;
    *session = (OrtSession){.holders = 1};
    ph_mutex_init(&session->lock);
    OrtStatus *status =
        ort_status_of(path ? phasor_model_load(path, &settings, &session->model)
                           : phasor_model_load_bytes(bytes, size, &settings, &session->model));
    if (!status)
        status = ort_pairs_add_all(&session->fixed_dims, &options->fixed_dims);
    if (status) {
        ort_ReleaseSession(session);
        return status;
    }
    for (size_t i = 0; i < phasor_model_output_count(session->model); i++)
        session->gives_maps |= phasor_model_output(session->model, i)->label_count > 0;
    log_warnings(session->model, &options->logger, &env->logger);
    *out = session;
    return NULL;
}

OrtStatus *ort_CreateSession(const OrtEnv *env, const ORTCHAR_T *path,
                             const OrtSessionOptions *options, OrtSession **out)
{
    ORT_REQUIRE(env && path && out);
#ifdef _WIN32
    char narrow[PH_PATH_SIZE];
    return ph_narrow_path(path, narrow) ? create(env, narrow, NULL, 0, options, out)
                                        : ort_status_of(ph_io_error("open", NULL));
#else
    return create(env, path, NULL, 0, options, out);
#endif
}

OrtStatus *ort_CreateSessionFromArray(const OrtEnv *env, const void *bytes, size_t size,
                                      const OrtSessionOptions *options, OrtSession **out)
{
    ORT_REQUIRE(env && bytes && out);
    return create(env, NULL, bytes, size, options, out);
}

OrtStatus *ort_CreateSessionWithPrepackedWeightsContainer(const OrtEnv *env, const ORTCHAR_T *path,
                                                          const OrtSessionOptions *options,
                                                          OrtPrepackedWeightsContainer *container,
                                                          OrtSession **out)
{
    (void)container;
    return ort_CreateSession(env, path, options, out);
}

OrtStatus *ort_CreateSessionFromArrayWithPrepackedWeightsContainer(
    const OrtEnv *env, const void *bytes, size_t size, const OrtSessionOptions *options,
    OrtPrepackedWeightsContainer *container, OrtSession **out)
{
    (void)container;
    return ort_CreateSessionFromArray(env, bytes, size, options, out);
}

void ort_ReleaseSession(OrtSession *session)
{
    if (!session || atomic_fetch_sub(&session->holders, 1) > 1)
        return;
    for (ort_runner *runner; (runner = session->idle); free(runner)) {
        session->idle = runner->next;
        phasor_session_free(runner->session);
    }
    phasor_model_free(session->model);
    ort_pairs_clear(&session->fixed_dims);
    ph_mutex_destroy(&session->lock);
    free(session);
}

/* ---- Ports ---- */

static OrtStatus *name_port(const OrtSession *session, port_fn *port_at, size_t index,
                            OrtAllocator *allocator, char **out)
{
    ORT_REQUIRE(session && index < count_of(session, port_at));
    return ort_give_text(port_at(session->model, index)->name, allocator, out);
}

static OrtStatus *describe_port(const OrtSession *session, port_fn *port_at, size_t index,
                                OrtTypeInfo **out)
{
    ORT_REQUIRE(session && index < count_of(session, port_at) && out);
    return ort_describe_port(port_at(session->model, index), &session->fixed_dims, out);
}

#define PORT_CALLS(kind, port_at)                                                                  \
    ORT_GETTER(SessionGet##kind##Count, OrtSession, size_t, count_of(self, port_at))               \
    OrtStatus *ort_SessionGet##kind##Name(const OrtSession *session, size_t index,                 \
                                          OrtAllocator *allocator, char **out)                     \
    {                                                                                              \
        return name_port(session, port_at, index, allocator, out);                                 \
    }                                                                                              \
    OrtStatus *ort_SessionGet##kind##TypeInfo(const OrtSession *session, size_t index,             \
                                              OrtTypeInfo **out)                                   \
    {                                                                                              \
        return describe_port(session, port_at, index, out);                                        \
    }

PORT_CALLS(Input, phasor_model_input)
PORT_CALLS(Output, phasor_model_output)
PORT_CALLS(OverridableInitializer, phasor_model_optional_input)

static OrtStatus *locate_ports(const OrtSession *session, port_fn *port_at,
                               const OrtMemoryInfo **out, size_t count)
{
    ORT_REQUIRE(session && count == count_of(session, port_at) && (out || !count));
    for (size_t i = 0; i < count; i++)
        out[i] = &ort_cpu_memory;
    return NULL;
}

OrtStatus *ort_SessionGetMemoryInfoForInputs(const OrtSession *session, const OrtMemoryInfo **out,
                                             size_t count)
{
    return locate_ports(session, phasor_model_input, out, count);
}

OrtStatus *ort_SessionGetMemoryInfoForOutputs(const OrtSession *session, const OrtMemoryInfo **out,
                                              size_t count)
{
    return locate_ports(session, phasor_model_output, out, count);
}

/* Programs call these two whether or not they have asked for a profile. */

ORT_GETTER(SessionGetProfilingStartTimeNs, OrtSession, uint64_t, 0)

OrtStatus *ort_SessionEndProfiling(OrtSession *session, OrtAllocator *allocator, char **out)
{
    ORT_REQUIRE(session);
    return ort_give_text("", allocator, out);
}
