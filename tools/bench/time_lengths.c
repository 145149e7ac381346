/* A first run at a new length beside a second run at that length. tools/bench/lengths makes the
 * table. */
#include <phasor/phasor.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const char usage[] =
    "usage: time-lengths MODEL NAME LOW HIGH [NAME=LENGTH]...\n"
    "The free dimension NAME takes 50 random lengths from LOW to HIGH, or with a smaller range "
    "each\n"
    "in turn, as a cache does. Other free dimensions are 1 unless they are given, and\n"
    "step=N keeps to multiples of N.\n"
    "Prints the microseconds of a first and of a warm run, and the warm run's share.\n";

enum { LENGTHS = 50, ROUNDS = 9, MOST_RANK = 12, FIRST_SETTING = 5 };

typedef struct trial {
    const char *name;
    int64_t low, high;
    char **settings;
    void *filler[3]; /* floats, int64 and bools, for inputs of any size */
} trial;

typedef struct totals {
    double first, warm;
} totals;

static void require(phasor_status *status)
{
    if (!status)
        return;
    fprintf(stderr, "time-lengths: %s\n", phasor_status_message(status));
    exit(1);
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33);
}

static int64_t free_length(const trial *t, const char *name, int64_t length)
{
    for (char **setting = t->settings; *setting; setting++)
        if (!strncmp(*setting, name, strlen(name)) && (*setting)[strlen(name)] == '=')
            return strtoll(*setting + strlen(name) + 1, NULL, 10);
    return strcmp(name, t->name) ? 1 : length;
}

static double timed_run(const trial *t, const phasor_model *model, phasor_session *session,
                        int64_t length)
{
    const phasor_port *port;
    for (size_t i = 0; (port = phasor_model_input(model, i)); i++) {
        int64_t shape[MOST_RANK];
        for (int axis = 0; axis < port->rank; axis++)
            shape[axis] = port->shape[axis] >= 0 ? port->shape[axis]
                                                 : free_length(t, port->dim_names[axis], length);
        const void *data = t->filler[port->type == PHASOR_INT64  ? 1
                                     : port->type == PHASOR_BOOL ? 2
                                                                 : 0];
        require(phasor_session_set_input(
            session, port->name, &(phasor_tensor){port->type, (size_t)port->rank, shape, data}));
    }
    const double start = now();
    require(phasor_session_run(session));
    return now() - start;
}

/* With a model of its own. Its very first run belongs to loading, and is left out. */
static totals one_round(const trial *t, const char *path, uint64_t seed)
{
    phasor_model *model;
    phasor_session *session;
    require(phasor_model_load(path, NULL, &model));
    require(phasor_session_create(model, &session));
    const int64_t span = t->high - t->low + 1, step = free_length(t, "step", 1);
    totals sum = {0, 0};
    for (int i = 0; i <= LENGTHS; i++) {
        const int64_t turn = span > LENGTHS + 1 ? (int64_t)next_random(&seed) : i;
        const int64_t length = (t->low + turn % span) / step * step;
        const double first = timed_run(t, model, session, length);
        const double warm = timed_run(t, model, session, length);
        sum.first += i ? first / LENGTHS : 0;
        sum.warm += i ? warm / LENGTHS : 0;
    }
    phasor_session_free(session);
    phasor_model_free(model);
    return sum;
}

static int by_share(const void *a, const void *b)
{
    const totals *x = a, *y = b;
    return (x->warm * y->first > y->warm * x->first) - (x->warm * y->first < y->warm * x->first);
}

int main(int argc, char **argv)
{
    enum { MOST_ELEMENTS = 1 << 23, A_TOKEN = 1000 };
    static float floats[MOST_ELEMENTS];
    static int64_t integers[MOST_ELEMENTS / 64];
    static bool bools[MOST_ELEMENTS / 64];
    if (argc < FIRST_SETTING) {
        fputs(usage, stderr);
        return 2;
    }
    uint64_t seed = 1;
    for (size_t i = 0; i < MOST_ELEMENTS; i++) {
        floats[i] = (float)next_random(&seed) * 0x1p-31F - 0.5F;
        integers[i / 64] = A_TOKEN;
        bools[i / 64] = true;
    }
    const trial t = {argv[2],
                     strtoll(argv[3], NULL, 10),
                     strtoll(argv[4], NULL, 10),
                     argv + FIRST_SETTING,
                     {floats, integers, bools}};
    totals rounds[ROUNDS];
    for (int i = 0; i < ROUNDS; i++)
        rounds[i] = one_round(&t, argv[1], (uint64_t)i + 1);
    qsort(rounds, ROUNDS, sizeof *rounds, by_share);
    const totals median = rounds[ROUNDS / 2];
    printf("%.1f %.1f %.3f\n", 1e6 * median.first, 1e6 * median.warm, median.warm / median.first);
    return 0;
}
