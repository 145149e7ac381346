/* One measurement of one case, printed as JSON. tools/bench/corpus makes the tables. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "cases/cases.h"
#include "engines/engine.h"
#include "formats/pb.h"

static const char usage[] =
    "usage: time-model warm|cold|CHUNK ENGINE LIBRARY CASE SECONDS THREADS [ISA]\n"
    "  warm  times Phasor beside ENGINE for about SECONDS, after checking our outputs\n"
    "  cold  times ENGINE's load and first run, and reports the process's peak memory\n"
    "  CHUNK times streams of so many frames a call, as warm does runs\n";

enum { MAX_INPUTS = 256, MIN_PAIRS = 3, MAX_PAIRS = 1000 };
/* Long enough to outlast a change of engine in the caches, short against the machine's swings. */
static const double sample_seconds = 4e-3;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int by_value(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static bool read_workload(const char *case_path, workload *work)
{
    phasor_tensor *inputs = ARENA_NEW(work->memory, phasor_tensor, MAX_INPUTS);
    work->inputs = inputs;
    work->time_axes = ARENA_NEW(work->memory, int, MAX_INPUTS);
    work->model_path = arena_format(work->memory, "%s/model.onnx", case_path);
    for (size_t i = 0; i < MAX_INPUTS; i++) {
        FILE *file = fopen(
            arena_format(work->memory, "%s/test_data_set_0/input_%zu.pb", case_path, i), "rb");
        if (!file)
            break;
        value input;
        bool done = read_pb(work->memory, file, &(phasor_port){0}, &input);
        (void)fclose(file);
        TRY(done);
        inputs[work->input_count++] = input.tensors[0];
    }
    return true;
}

/* Seconds per call. A first call that is short only warms the caches, and sizes the batch. */
static bool sample(const engine *subject, int threads, double *seconds)
{
    if (threads > 1) /* until the other engine's workers have stopped spinning */
        nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
    double start = now();
    TRY(subject->run());
    *seconds = now() - start;
    if (*seconds > sample_seconds)
        return true;
    int calls = (int)ceil(sample_seconds / fmax(*seconds, 1e-7));
    start = now();
    for (int i = 0; i < calls; i++)
        TRY(subject->run());
    *seconds = (now() - start) / calls;
    return true;
}

/* A peer that cannot run the case leaves its reason on stderr, and Phasor is timed alone. */
static bool time_warm(const engine *peer, const char *library, const workload *work,
                      const char *case_path, double budget)
{
    const engine *phasor = work->chunk ? &phasor_stream_engine : &phasor_engine;
    TRY(phasor->load(work) && phasor->run());
    bool has_answers =
        !work->chunk &&
        is_file(arena_format(work->memory, "%s/test_data_set_0/output_0.pb", case_path));
    TRY(!has_answers || check_phasor_outputs(work->memory, case_path));
    TRY(peer->start(library));
    bool paired = peer != &phasor_engine;
    if (paired && !(peer->load(work) && peer->run())) {
        report_failure();
        paired = false;
    }

    static double ours[MAX_PAIRS], theirs[MAX_PAIRS], ratios[MAX_PAIRS];
    const int threads = paired ? work->options.threads : 1;
    size_t pairs = 0;
    for (double end = now() + budget; pairs < MIN_PAIRS || (pairs < MAX_PAIRS && now() < end);
         pairs++) {
        TRY(sample(phasor, threads, &ours[pairs]) &&
            (!paired || sample(peer, threads, &theirs[pairs])));
        ratios[pairs] = theirs[pairs] / ours[pairs];
    }
    TRY(!has_answers || check_phasor_outputs(work->memory, case_path));
    printf("{\"checked\": %d, \"phasor_us\": %g", has_answers, 1e6 * median(ours, pairs));
    if (paired)
        printf(", \"peer_us\": %g, \"ratio\": %g", 1e6 * median(theirs, pairs),
               median(ratios, pairs));
    puts("}");
    return true;
}

/* getrusage would count the pages of the parent that forked us. */
static double peak_bytes(void)
{
    FILE *file = fopen("/proc/self/status", "r");
    if (!file)
        return 0;
    char line[256];
    double bytes = 0;
    while (fgets(line, sizeof line, file))
        if (!strncmp(line, "VmHWM:", 6))
            bytes = 1024 * strtod(line + 6, NULL);
    (void)fclose(file);
    return bytes;
}

static bool time_cold(const engine *subject, const char *library, const workload *work)
{
    TRY(subject->start(library));
    double start = now();
    TRY(subject->load(work));
    double loaded = now();
    TRY(subject->run());
    double end = now();
    printf("{\"load_us\": %g, \"first_run_us\": %g, \"peak_bytes\": %.0f}\n",
           1e6 * (loaded - start), 1e6 * (end - loaded), peak_bytes());
    return true;
}

static const engine *find_engine(const char *name)
{
    const engine *const all[] = {&phasor_engine, &onnxruntime_engine, &openvino_engine,
                                 &tract_engine};
    for (size_t i = 0; i < COUNT(all); i++)
        if (!strcmp(name, all[i]->name))
            return all[i];
    return NULL;
}

int main(int argc, char **argv)
{
    const engine *subject = argc == 7 || argc == 8 ? find_engine(argv[2]) : NULL;
    if (!subject) {
        fputs(usage, stderr);
        return EXIT_USAGE;
    }
    static arena memory;
    static workload work = {&memory, .options = PHASOR_OPTIONS_INIT};
    work.options.threads = (int)strtol(argv[6], NULL, 10);
    double seconds = strtod(argv[5], NULL);
    work.options.isa = argv[7];
    work.chunk = strtol(argv[1], NULL, 10);
    bool done = read_workload(argv[4], &work) &&
                (strcmp(argv[1], "cold") ? time_warm(subject, argv[3], &work, argv[4], seconds)
                                         : time_cold(subject, argv[3], &work));
    if (!done)
        report_failure();
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
