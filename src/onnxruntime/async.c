/* Runs that wait in a session's queue. Its threads end when the queue is empty. */
#include "onnxruntime/layer.h"

/* The caller keeps all that this points to until the callback. */
typedef struct ort_request {
    const OrtRunOptions *options;
    const char *const *input_names;
    const OrtValue *const *inputs;
    size_t input_count;
    const char *const *output_names;
    size_t output_count;
    OrtValue **outputs;
    RunAsyncCallbackFn callback;
    void *context;
    struct ort_request *next;
} ort_request;

static ort_request *next_request(OrtSession *session)
{
    ph_mutex_lock(&session->lock);
    ort_request *request = session->first_waiting;
    if (request)
        session->first_waiting = request->next;
    else
        session->thread_count--;
    ph_mutex_unlock(&session->lock);
    return request;
}

static void *serve(void *session)
{
    for (ort_request *r; (r = next_request(session)); free(r)) {
        OrtStatus *status = ort_Run(session, r->options, r->input_names, r->inputs, r->input_count,
                                    r->output_names, r->output_count, r->outputs);
        r->callback(r->context, r->outputs, status ? 0 : r->output_count, status);
    }
    ort_ReleaseSession(session);
    return NULL;
}

/* One more than the cores, so that a callback that waits for another run does not stop it. */
static void add_thread(OrtSession *session)
{
    if (!session->most_threads)
        session->most_threads = ph_core_limit() + 1;
    if (session->thread_count == session->most_threads || !ph_thread_start(NULL, serve, session))
        return;
    atomic_fetch_add(&session->holders, 1);
    session->thread_count++;
}

OrtStatus *ort_RunAsync(OrtSession *session, const OrtRunOptions *options,
                        const char *const *input_names, const OrtValue *const *inputs,
                        size_t input_count, const char *const *output_names, size_t output_count,
                        OrtValue **outputs, RunAsyncCallbackFn callback, void *context)
{
    ORT_REQUIRE(session && callback);
    ort_request *request = malloc(sizeof *request);
    if (!request)
        return &ort_no_memory;
    *request = (ort_request){options,      input_names, inputs,   input_count, output_names,
                             output_count, outputs,     callback, context,     NULL};
    ph_mutex_lock(&session->lock);
    add_thread(session);
    const bool is_served = session->thread_count > 0;
    if (is_served) {
        *(session->first_waiting ? &session->last_waiting->next : &session->first_waiting) =
            request;
        session->last_waiting = request;
    }
    ph_mutex_unlock(&session->lock);
    if (is_served)
        return NULL;
    free(request);
    return ort_error(ORT_FAIL, "no thread could be started for the run");
}
