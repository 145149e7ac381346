/* Serves one model over HTTP, with a session for each worker thread.
 *
 *     http_service [-a ADDRESS] [-p PORT] [-w WORKERS] [-b BODY_BYTES] [-t SECONDS] MODEL
 *     sox speech.wav -t f32 -r 16000 -c 1 - | curl -s --data-binary @- -o mel.f32 localhost:8080
 *
 * A POST's body is the model's input as raw float32 samples, which fill its last free axis. The
 * reply is the first output's raw elements, with their type and shape in headers. Port 0 picks a
 * free one. There is no TLS and no authentication, so it listens on loopback by default. */
#include <arpa/inet.h>
#include <microhttpd.h>
#include <phasor/phasor.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MOST_AXES = 8, MOST_CONNECTIONS = 128 };

typedef struct service {
    phasor_model *model;
    pthread_key_t session; /* each worker's own */
    size_t body_limit;
    double seconds; /* for a body to arrive, and again for the run */
} service;

typedef struct request {
    char *body;
    size_t size, announced;
    double deadline;
} request;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static enum MHD_Result reply(struct MHD_Connection *connection, unsigned code, const void *body,
                             size_t size, const char *const *headers)
{
    struct MHD_Response *response =
        MHD_create_response_from_buffer(size, (void *)body, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    for (; *headers; headers += 2)
        MHD_add_response_header(response, headers[0], headers[1]);
    enum MHD_Result result = MHD_queue_response(connection, code, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned code, const char *why)
{
    return reply(connection, code, why, strlen(why),
                 (const char *[]){"Content-Type", "text/plain", "Allow", "POST", NULL});
}

static enum MHD_Result send_tensor(struct MHD_Connection *connection, const phasor_tensor *tensor)
{
    char shape[512] = "";
    for (size_t axis = 0, at = 0; axis < tensor->rank && at < sizeof shape; axis++)
        at += (size_t)snprintf(shape + at, sizeof shape - at, "%s%lld", axis ? "," : "",
                               (long long)tensor->shape[axis]);
    return reply(connection, MHD_HTTP_OK, tensor->data,
                 phasor_tensor_count(tensor) * phasor_type_size(tensor->type),
                 (const char *[]){"Content-Type", "application/octet-stream", "Tensor-Type",
                                  phasor_type_name(tensor->type), "Tensor-Shape", shape, NULL});
}

/* The last free axis takes what the others leave. False if the samples do not fill the shape. */
static bool fit_shape(const phasor_port *port, size_t bytes, int64_t shape[MOST_AXES])
{
    int free_axis = -1;
    size_t slice = sizeof(float);
    for (int axis = 0; axis < port->rank; axis++) {
        free_axis = port->shape[axis] < 0 ? axis : free_axis;
        shape[axis] = port->shape[axis] < 0 ? 1 : port->shape[axis];
        slice *= (size_t)shape[axis];
    }
    if (free_axis < 0 || slice == 0)
        return bytes == slice;
    shape[free_axis] = (int64_t)(bytes / slice);
    return bytes % slice == 0;
}

static phasor_status *run_model(const service *self, const phasor_tensor *input,
                                phasor_tensor *output)
{
    phasor_status *error = NULL;
    phasor_session *session = pthread_getspecific(self->session);
    if (!session) {
        if ((error = phasor_session_create(self->model, &session)))
            return error;
        phasor_session_set_timeout(session, self->seconds);
        pthread_setspecific(self->session, session);
    }
    const char *in = phasor_model_input(self->model, 0)->name;
    if ((error = phasor_session_set_input(session, in, input)) ||
        (error = phasor_session_run(session))) {
        phasor_session_trim(session); /* the memory limit is shared with the other workers */
        return error;
    }
    return phasor_session_get_output(session, phasor_model_output(self->model, 0)->name, output);
}

static enum MHD_Result answer(const service *self, struct MHD_Connection *connection,
                              const request *asked)
{
    const phasor_port *port = phasor_model_input(self->model, 0);
    int64_t shape[MOST_AXES];
    if (!fit_shape(port, asked->size, shape))
        return refuse(connection, MHD_HTTP_BAD_REQUEST, "the body does not fill the input's shape");
    phasor_tensor input = {PHASOR_FLOAT32, (size_t)port->rank, shape, asked->body}, output = {0};
    phasor_status *error = run_model(self, &input, &output);
    if (!error)
        return send_tensor(connection, &output);
    bool is_the_clients = phasor_status_code(error) == PHASOR_INVALID_ARGUMENT;
    enum MHD_Result result =
        refuse(connection, is_the_clients ? MHD_HTTP_BAD_REQUEST : MHD_HTTP_SERVICE_UNAVAILABLE,
               phasor_status_message(error));
    phasor_status_free(error);
    return result;
}

static enum MHD_Result begin(const service *self, struct MHD_Connection *connection,
                             const char *method, void **state)
{
    const char *length = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Content-Length");
    if (strcmp(method, "POST") != 0)
        return refuse(connection, MHD_HTTP_METHOD_NOT_ALLOWED, "POST the samples");
    if (!length)
        return refuse(connection, MHD_HTTP_LENGTH_REQUIRED, "give a Content-Length");
    size_t size = strtoull(length, NULL, 10);
    if (size > self->body_limit)
        return refuse(connection, 413, "the body is past the limit");
    request *asked = *state = malloc(sizeof *asked + size);
    if (!asked)
        return MHD_NO;
    *asked = (request){(char *)(asked + 1), 0, size, now() + self->seconds};
    return MHD_YES;
}

/* Called for the headers, then for each piece of the body, then once more. MHD_NO hangs up. */
static enum MHD_Result handle(void *context, struct MHD_Connection *connection, const char *url,
                              const char *method, const char *version, const char *piece,
                              size_t *piece_size, void **state)
{
    (void)url;
    (void)version;
    request *asked = *state;
    if (!asked)
        return begin(context, connection, method, state);
    if (*piece_size == 0)
        return answer(context, connection, asked);
    if (*piece_size > asked->announced - asked->size || now() > asked->deadline)
        return MHD_NO;
    memcpy(asked->body + asked->size, piece, *piece_size);
    asked->size += *piece_size;
    *piece_size = 0;
    return MHD_YES;
}

static void end(void *context, struct MHD_Connection *connection, void **state,
                enum MHD_RequestTerminationCode reason)
{
    (void)context;
    (void)connection;
    (void)reason;
    free(*state);
}

static void free_session(void *session)
{
    phasor_session_free(session);
}

/* Until SIGINT or SIGTERM. */
static bool serve(service *self, const struct sockaddr_in *address, unsigned workers)
{
    const phasor_port *port = phasor_model_input(self->model, 0);
    if (phasor_model_input_count(self->model) != 1 || port->type != PHASOR_FLOAT32 ||
        port->rank < 1 || port->rank > MOST_AXES || !phasor_model_output(self->model, 0)) {
        fprintf(stderr, "the model must have one input, of float32 and with a shape\n");
        return false;
    }
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);
    pthread_key_create(&self->session, free_session);
    /* Not epoll, under which a client that hangs up in mid-request keeps its place until it times
     * out. */
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD, ntohs(address->sin_port), NULL, NULL, handle, self,
        MHD_OPTION_SOCK_ADDR, address, MHD_OPTION_THREAD_POOL_SIZE, workers,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)(2 * self->seconds) + 1, MHD_OPTION_NOTIFY_COMPLETED, end, NULL, MHD_OPTION_END);
    if (!daemon) {
        perror("cannot listen");
        return false;
    }
    printf("listening on %s:%d\n", inet_ntoa(address->sin_addr),
           MHD_get_daemon_info(daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
    fflush(stdout);
    sigwait(&stops, &(int){0});
    MHD_stop_daemon(daemon);
    return true;
}

int main(int argc, char **argv)
{
    service self = {.body_limit = 16 << 20, .seconds = 5};
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    long port = 8080, workers = 4;
    bool is_valid = true;
    for (int option; (option = getopt(argc, argv, "a:p:w:b:t:")) != -1;) {
        if (option == 'p')
            port = strtol(optarg, NULL, 10);
        else if (option == 'w')
            workers = strtol(optarg, NULL, 10);
        else if (option == 'b')
            self.body_limit = strtoul(optarg, NULL, 10);
        else if (option == 't')
            self.seconds = strtod(optarg, NULL);
        else
            is_valid &= option == 'a' && inet_pton(AF_INET, optarg, &address.sin_addr) == 1;
    }
    if (!is_valid || optind != argc - 1 || port < 0 || port > UINT16_MAX || workers < 1 ||
        workers > MOST_CONNECTIONS || self.body_limit > INT32_MAX || !(self.seconds > 0)) {
        fprintf(stderr, "usage: http_service [-a ADDRESS] [-p PORT] [-w WORKERS] [-b BODY_BYTES] "
                        "[-t SECONDS] MODEL\n");
        return 2;
    }
    address.sin_port = htons((uint16_t)port);

    phasor_options options = PHASOR_OPTIONS_INIT;
    options.max_memory = (size_t)1 << 30;
    phasor_status *error = phasor_model_load(argv[optind], &options, &self.model);
    if (error)
        fprintf(stderr, "%s\n", phasor_status_message(error));
    bool served = !error && serve(&self, &address, (unsigned)workers);
    phasor_status_free(error);
    phasor_model_free(self.model);
    return !served;
}
