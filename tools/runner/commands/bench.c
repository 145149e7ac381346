#include <inttypes.h>
#include <phasor/inspect.h>
#include <string.h>
#include <sys/resource.h>

#include "commands/commands.h"
#include "inspect/steps.h"
#include "inspect/trial_inputs.h"
#include "model/load.h"
#include "support/progress.h"

enum { DEFAULT_RUNS = 100, WARM_UP_RUNS = 3 };

typedef struct measurement {
    int64_t runs;
    double load_us, first_run_us, min_us, median_us, p99_us;
    int64_t peak_bytes;
} measurement;

/* getrusage's peak counts what the parent held when it forked us, so Linux's own comes first. */
static int64_t peak_bytes(void)
{
    struct rusage usage;
    int64_t kibibytes = getrusage(RUSAGE_SELF, &usage) ? 0 : usage.ru_maxrss;
    FILE *status = fopen("/proc/self/status", "r");
    for (char line[256]; status && fgets(line, sizeof line, status);)
        if (!strncmp(line, "VmHWM:", 6))
            kibibytes = strtoll(line + 6, NULL, 10);
    if (status)
        (void)fclose(status);
    return kibibytes * 1024;
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool time_run(phasor_session *session, double *micros)
{
    double start = now();
    phasor_status *status = phasor_session_run(session);
    *micros = 1e6 * (now() - start);
    return succeeded(status);
}

static bool time_runs(arena *memory, phasor_session *session, measurement *found)
{
    size_t runs = (size_t)found->runs;
    double *times = arena_resize(memory, NULL, runs, sizeof *times);
    TRY(times && time_run(session, &found->first_run_us));
    for (int i = 0; i < WARM_UP_RUNS; i++)
        TRY(time_run(session, times));
    progress bar = progress_start();
    for (size_t i = 0; i < runs; i++) {
        TRY(time_run(session, &times[i]));
        progress_update(&bar, (double)i / (double)runs, 0);
    }
    progress_end();
    found->peak_bytes = peak_bytes();
    qsort(times, runs, sizeof *times, ascending);
    found->min_us = times[0];
    found->median_us = (times[(runs - 1) / 2] + times[runs / 2]) / 2;
    found->p99_us = times[(runs * 99 + 99) / 100 - 1];
    return true;
}

static bool report(arena *memory, const options *given, const phasor_model *model,
                   const phasor_session *session, const measurement *found)
{
    const char *isa = phasor_model_inspect(model)->isa;
    const char *provider = given->provider ? given->provider : "cpu";
    int64_t threads = given->threads > 0 ? given->threads : 1;
    if (given->json) {
        json_t *root =
            json_pack("{sI ss sI sf sf sf sf sf sI}", "runs", (json_int_t)found->runs, "isa", isa,
                      "threads", (json_int_t)threads, "load_us", found->load_us, "first_run_us",
                      found->first_run_us, "min_us", found->min_us, "median_us", found->median_us,
                      "p99_us", found->p99_us, "peak_bytes", (json_int_t)found->peak_bytes);
        json_object_set_new(root, "provider", json_text(provider));
        if (given->profile)
            json_object_set_new(root, "steps", steps_json(session, found->runs));
        return print_json(root);
    }
    printf("%" PRId64 " runs, %s, %" PRId64 " thread%s\n", found->runs,
           strcmp(provider, "cpu") ? provider : isa, threads, threads == 1 ? "" : "s");
    printf("load        %12.1f us\nfirst run   %12.1f us\n", found->load_us, found->first_run_us);
    printf("min         %12.1f us\nmedian      %12.1f us\np99         %12.1f us\n", found->min_us,
           found->median_us, found->p99_us);
    printf("peak memory %12.1f MB\n", (double)found->peak_bytes / 1e6);
    if (given->profile)
        print_steps(memory, session, found->runs);
    return true;
}

int bench_command(arena *memory, const options *given)
{
    measurement found = {.runs = given->runs > 0 ? given->runs : DEFAULT_RUNS};
    phasor_options settings = load_options(given);
    phasor_model *model = NULL;
    phasor_session *session = NULL;
    double start = now();
    bool done = load_model(memory, given->arguments.words[0], &settings, &model) &&
                open_session(model, given, &session);
    found.load_us = 1e6 * (now() - start);
    done = done && bind_trial_inputs(memory, given, model, session) &&
           time_runs(memory, session, &found) &&
           (!given->profile || record_steps(session, found.runs)) &&
           report(memory, given, model, session, &found);
    phasor_session_free(session);
    phasor_model_free(model);
    return exit_status(done);
}
