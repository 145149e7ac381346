/* run --each: one model over many files, on several threads. */
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

#include "cases/cases.h"
#include "commands/commands.h"
#include "commands/run.h"
#include "support/progress.h"

typedef struct batch {
    const options *given;
    phasor_model *model;
    input_set shared;     /* what -i gave */
    target_list suffixes; /* targets whose paths are only the endings of names */
    const char **files;
    size_t file_count;

    pthread_mutex_t lock; /* for the rest */
    size_t next, written, skipped, failed;
    double seconds;
    progress bar;
} batch;

/* The output folder, and the file's name without its folder and extension. */
static const char *stem_of(arena *memory, const batch *work, const char *path)
{
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    const char *dot = strrchr(name, '.');
    return arena_format(memory, "%s/%.*s", work->given->output_dir,
                        (int)(dot && dot > name ? (size_t)(dot - name) : strlen(name)), name);
}

static target_list targets_of(arena *memory, const batch *work, const char *path)
{
    target_list list = {ARENA_NEW(memory, target, work->suffixes.count), work->suffixes.count};
    for (size_t i = 0; i < list.count; i++) {
        target *to = &list.targets[i];
        *to = work->suffixes.targets[i];
        to->path = to->output.label =
            arena_format(memory, "%s%s", stem_of(memory, work, path), to->path);
    }
    return list;
}

static bool all_exist(const target_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (!is_file(list->targets[i].path))
            return false;
    return true;
}

static bool run_file(batch *work, input_set *inputs, const char *path, target_list *targets)
{
    for (size_t i = 0; i < work->shared.count; i++)
        add_value(inputs, work->shared.values[i]);
    TRY(add_bare_input(inputs, path));
    phasor_session *session = NULL;
    bool done = open_session(work->model, work->given, &session) &&
                run_once(inputs, work->model, session, targets);
    phasor_session_free(session);
    return done || fail_in("%s", path);
}

static void *work_on_files(void *context)
{
    batch *work = context;
    pthread_mutex_lock(&work->lock);
    while (work->next < work->file_count) {
        const char *path = work->files[work->next++];
        pthread_mutex_unlock(&work->lock);

        arena memory = {0};
        input_set inputs = {&memory, work->model, work->given, .count = 0};
        target_list targets = targets_of(&memory, work, path);
        size_t *outcome = &work->skipped;
        if (!work->given->skip_existing || !all_exist(&targets))
            outcome = run_file(work, &inputs, path, &targets) ? &work->written : &work->failed;
        if (outcome == &work->failed)
            report_failure();
        arena_free(&memory);

        pthread_mutex_lock(&work->lock);
        ++*outcome;
        work->seconds += signal_seconds(&inputs);
        size_t finished = work->written + work->skipped + work->failed;
        progress_update(&work->bar, (double)finished / (double)work->file_count, work->seconds);
    }
    pthread_mutex_unlock(&work->lock);
    return NULL;
}

static bool plan_suffixes(arena *memory, batch *work, const word_list *outputs)
{
    const options *given = work->given;
    word_list asked = given->outputs, requests = {0};
    const char *fallback = outputs->count > 1 ? "npz" : "npy";
    if (!asked.count)
        add_word(memory, &asked, given->output_format ? given->output_format : fallback);
    for (size_t i = 0; i < asked.count; i++) {
        const char *name, *suffix = split_request(memory, work->model, asked.words[i], &name);
        if (strchr(suffix, '/') || !strcmp(suffix, "-"))
            return fail("with --each, -o takes the ending of a name, such as .png, not '%s'",
                        suffix);
        add_word(memory, &requests,
                 arena_format(memory, "%s%s%s%s", name ? name : "", name ? "=" : "",
                              strchr(".-_", *suffix) ? "" : ".", suffix));
    }
    return plan_targets(memory, given, work->model, &requests, outputs, &work->suffixes);
}

/* What a file is known by: its output's name, or its place on a disk. */
typedef struct identity {
    const char *key, *path;
    bool is_output;
} identity;

static int compare_identities(const void *a, const void *b)
{
    const identity *first = a, *second = b;
    int order = strcmp(first->key, second->key);
    return order ? order : (int)first->is_output - (int)second->is_output;
}

static identity identify(arena *memory, const char *path, bool is_output, const char *owner)
{
    struct stat status;
    const char *key = stat(path, &status)
                          ? arena_format(memory, "path %s", path)
                          : arena_format(memory, "file %ju %ju", (uintmax_t)status.st_dev,
                                         (uintmax_t)status.st_ino);
    return (identity){key, owner, is_output};
}

/* Before any work: no output may be an input, or the output of another file. */
static bool check_collisions(arena *memory, const batch *work)
{
    word_list inputs = work->shared.paths;
    for (size_t i = 0; i < work->given->arguments.count; i++)
        add_word(memory, &inputs, work->given->arguments.words[i]);
    identity *all = ARENA_NEW(memory, identity, inputs.count * (1 + work->suffixes.count));
    size_t count = 0;
    for (size_t i = 0; i < inputs.count; i++)
        all[count++] = identify(memory, inputs.words[i], false, inputs.words[i]);
    for (size_t i = 0; i < work->file_count; i++) {
        target_list list = targets_of(memory, work, work->files[i]);
        for (size_t k = 0; k < list.count; k++)
            all[count++] = identify(memory, list.targets[k].path, true, work->files[i]);
    }
    qsort(all, count, sizeof *all, compare_identities);
    for (size_t i = 1; i < count; i++) {
        if (!all[i].is_output || strcmp(all[i].key, all[i - 1].key) != 0)
            continue;
        if (all[i - 1].is_output)
            return fail("%s and %s would write the same file; run them into different folders",
                        all[i - 1].path, all[i].path);
        return fail("the output of %s would overwrite the input %s", all[i].path, all[i - 1].path);
    }
    return true;
}

static void work_in_parallel(arena *memory, batch *work)
{
    size_t jobs = work->given->jobs > 0 ? (size_t)work->given->jobs : 1, started = 0;
    pthread_t *threads = ARENA_NEW(memory, pthread_t, work->file_count);
    while (started + 1 < jobs && started + 1 < work->file_count &&
           !pthread_create(&threads[started], NULL, work_on_files, work))
        started++;
    work_on_files(work);
    while (started)
        pthread_join(threads[--started], NULL);
}

int run_each(arena *memory, const options *given, phasor_model *model, const word_list *outputs)
{
    batch work = {given,
                  model,
                  {memory, model, given, .count = 0},
                  .files = given->arguments.words + 1,
                  .file_count = given->arguments.count - 1,
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .bar = progress_start()};
    if (!plan_suffixes(memory, &work, outputs) || !add_named_inputs(&work.shared) ||
        !check_collisions(memory, &work) || !make_folders(memory, given->output_dir))
        return exit_status(false);
    work_in_parallel(memory, &work);
    print_line(stdout, "%zu done, %zu skipped, %zu failed", work.written, work.skipped,
               work.failed);
    return work.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
