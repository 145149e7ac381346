/* Runs models for remote.py, which says what passes through the pipes. With it, a build for another
 * machine needs no more than the library to be tested. */
#include <phasor/phasor.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

enum { MOST_BLOCKS = 4096, NOT_A_SEQUENCE = -1 };

static void *blocks[MOST_BLOCKS];
static size_t block_count;

/* Lasts until the next request. */
static void *allocate(size_t size)
{
    void *block = block_count < MOST_BLOCKS ? calloc(1, size + 1) : NULL;
    if (!block)
        exit(EXIT_FAILURE);
    return blocks[block_count++] = block;
}

static int64_t get_word(void)
{
    int64_t word;
    if (fread(&word, sizeof word, 1, stdin) != 1)
        exit(EXIT_SUCCESS);
    return word;
}

static void *get_bytes(size_t *size)
{
    *size = (size_t)get_word();
    void *bytes = allocate(*size);
    if (fread(bytes, 1, *size, stdin) != *size)
        exit(EXIT_FAILURE);
    return bytes;
}

static phasor_status *get_input(phasor_session *session)
{
    size_t size;
    const char *name = get_bytes(&size);
    const int64_t length = get_word();
    const size_t count = length == NOT_A_SEQUENCE ? 1 : (size_t)length;
    phasor_tensor *tensors = allocate(count * sizeof *tensors);
    for (size_t i = 0; i < count; i++) {
        tensors[i].type = (phasor_type)get_word();
        tensors[i].shape = get_bytes(&size);
        tensors[i].rank = size / sizeof(int64_t);
        tensors[i].data = get_bytes(&size);
    }
    if (!session)
        return NULL;
    return length == NOT_A_SEQUENCE
               ? phasor_session_set_input(session, name, tensors)
               : phasor_session_set_input_sequence(session, name, tensors, count);
}

static void put_word(int64_t word)
{
    (void)fwrite(&word, sizeof word, 1, stdout);
}

static void put_bytes(const void *bytes, size_t size)
{
    put_word((int64_t)size);
    if (size)
        (void)fwrite(bytes, 1, size, stdout);
}

static void put_output(const phasor_session *session, const phasor_port *port)
{
    phasor_tensor only;
    const phasor_tensor *tensors = &only;
    size_t count = 1;
    if (port->is_sequence
            ? phasor_session_get_output_sequence(session, port->name, &tensors, &count)
            : phasor_session_get_output(session, port->name, &only))
        exit(EXIT_FAILURE);
    put_bytes(port->name, strlen(port->name));
    put_word(port->is_sequence ? (int64_t)count : NOT_A_SEQUENCE);
    for (const phasor_tensor *t = tensors; t < tensors + count; t++) {
        put_word(t->type);
        put_bytes(t->shape, t->rank * sizeof(int64_t));
        put_bytes(t->data, phasor_tensor_count(t) * phasor_type_size(t->type));
    }
}

static phasor_status *first_of(phasor_status *earlier, phasor_status *later)
{
    if (earlier)
        phasor_status_free(later);
    return earlier ? earlier : later;
}

/* Usage: serve [ISA [THREADS]] */
int main(int argc, char **argv)
{
#ifdef _WIN32
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
#endif
    phasor_options options = PHASOR_OPTIONS_INIT;
    options.isa = argc > 1 ? argv[1] : NULL;
    options.threads = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1;
    phasor_model *model = NULL;
    phasor_session *session = NULL;
    for (;;) {
        size_t size;
        const char *path = get_bytes(&size);
        phasor_status *status = NULL;
        if (size) {
            phasor_session_free(session);
            phasor_model_free(model);
            model = NULL;
            session = NULL;
            status = phasor_model_load(path, &options, &model);
            status = status ? status : phasor_session_create(model, &session);
        }
        (void)get_bytes(&size); /* the settings of a stream, which only the web package is given */
        for (int64_t inputs = get_word(); inputs > 0; inputs--)
            status = first_of(status, get_input(session));
        status = status ? status : phasor_session_run(session);

        put_word(phasor_status_code(status));
        put_bytes(phasor_status_message(status), strlen(phasor_status_message(status)));
        const size_t outputs = status ? 0 : phasor_model_output_count(model);
        put_word((int64_t)outputs);
        for (size_t i = 0; i < outputs; i++)
            put_output(session, phasor_model_output(model, i));
        (void)fflush(stdout);
        phasor_status_free(status);
        while (block_count)
            free(blocks[--block_count]);
    }
}
