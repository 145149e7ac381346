#define _GNU_SOURCE /* fopencookie */

#include "support/live.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "support/progress.h"

typedef struct live_pipe {
    FILE *file;
    double deadline; /* 0 until the interrupt is seen */
    ssize_t owed;    /* of the bytes that were in the pipe then */
} live_pipe;

static atomic_int first_signal;

/* A second signal also breaks off a write to a pipe whose reader has stalled. */
static void note_signal(int number)
{
    int none = 0;
    atomic_compare_exchange_strong(&first_signal, &none, number);
    (void)sigaction(number, &(struct sigaction){.sa_handler = note_signal}, NULL);
}

/* After an interrupt, what the pipe holds is still read, and so is the last buffer of a recorder
 * that the same Ctrl-C stopped. */
static ssize_t read_live(void *context, char *bytes, size_t size)
{
    const double grace_seconds = 0.25;
    const int patience_ms = 50;
    live_pipe *from = context;
    struct pollfd input = {fileno(from->file), POLLIN, 0};
    for (;;) {
        if (first_signal && from->deadline == 0) {
            int waiting = 0;
            (void)ioctl(input.fd, FIONREAD, &waiting);
            *from = (live_pipe){from->file, now() + grace_seconds, waiting};
        }
        if (from->deadline > 0 && from->owed <= 0 && now() > from->deadline)
            return 0;
        if (poll(&input, 1, patience_ms) <= 0) {
            from->owed = 0;
            continue;
        }
        ssize_t got = read(input.fd, bytes, size);
        from->owed -= got > 0 ? got : 0;
        if (got >= 0 || (errno != EINTR && errno != EAGAIN))
            return got;
    }
}

static int close_live(void *context)
{
    FILE *file = ((live_pipe *)context)->file;
    return file == stdin ? 0 : fclose(file);
}

bool make_live(arena *memory, FILE **pipe)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    live_pipe *from = ARENA_NEW(memory, live_pipe, 1);
    from->file = *pipe;
    FILE *file =
        fopencookie(from, "r", (cookie_io_functions_t){.read = read_live, .close = close_live});
    if (!file)
        return fail("%s", strerror(errno));
    *pipe = file;
    for (size_t i = 0; i < COUNT(numbers); i++) {
        struct sigaction old, action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
        if (!sigaction(numbers[i], NULL, &old) && old.sa_handler != SIG_IGN)
            (void)sigaction(numbers[i], &action, NULL);
    }
    return true;
}

int interruption(void)
{
    return first_signal;
}

void pass_interruption_on(void)
{
    if (!first_signal)
        return;
    (void)fflush(stdout);
    (void)signal(first_signal, SIG_DFL);
    (void)raise(first_signal);
}
