#include "commands/job.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "inputs/folders.h"
#include "inputs/inputs.h"
#include "outputs/targets.h"
#include "support/paths.h"
#include "support/progress.h"

/* One model over many files, on several threads. */
typedef struct batch {
    job_function *job;
    job_order order;
    input_set shared;
    word_list names, suffixes; /* of each -o: "NAME=" or "", and the ending of a path */
    file_list files;

    pthread_mutex_t lock; /* for the rest */
    size_t next, written, skipped, failed;
    double seconds;
    progress bar;
} batch;

static const char *output_path(arena *memory, const batch *work, size_t file, size_t output)
{
    return arena_format(memory, "%s/%s%s", work->order.given->output_dir,
                        work->files.stems.words[file], work->suffixes.words[output]);
}

static bool all_exist(arena *memory, const batch *work, size_t file)
{
    for (size_t i = 0; i < work->suffixes.count; i++)
        TRY(is_file(output_path(memory, work, file, i)));
    return true;
}

static bool do_file(arena *memory, const batch *work, size_t file, double *seconds)
{
    const char *path = work->files.paths.words[file], *first = output_path(memory, work, file, 0);
    options given = *work->order.given;
    given.arguments = (word_list){(const char *[]){*given.arguments.words, path}, 2};
    given.outputs = (word_list){0};
    for (size_t i = 0; i < work->suffixes.count; i++) {
        const char *output = output_path(memory, work, file, i);
        add_word(memory, &given.outputs,
                 arena_format(memory, "%s%s%s", work->names.words[i],
                              strchr(output, '=') && *output != '/' ? "./" : "", output));
    }
    job_order order = work->order;
    order.given = &given;
    if (make_folders(memory,
                     arena_format(memory, "%.*s", (int)(name_of(first) - first - 1), first)) &&
        work->job(memory, &order, seconds))
        return true;
    if (*failure() && strncmp(failure(), path, strlen(path)) != 0)
        prefix_failure("%s", path);
    report_failure();
    return false;
}

static void *work_on_files(void *context)
{
    batch *work = context;
    const size_t count = work->files.paths.count;
    pthread_mutex_lock(&work->lock);
    while (work->next < count) {
        const size_t file = work->next++;
        pthread_mutex_unlock(&work->lock);

        arena memory = {0};
        double seconds = 0;
        size_t *outcome = &work->skipped;
        if (!work->order.given->skip_existing || !all_exist(&memory, work, file))
            outcome = do_file(&memory, work, file, &seconds) ? &work->written : &work->failed;
        arena_free(&memory);

        pthread_mutex_lock(&work->lock);
        ++*outcome;
        work->seconds += seconds;
        size_t finished = work->written + work->skipped + work->failed;
        progress_update(&work->bar, (double)finished / (double)count, work->seconds);
    }
    pthread_mutex_unlock(&work->lock);
    return NULL;
}

/* A stream keeps its state to itself. */
static const char *default_suffix(arena *memory, const job_order *order)
{
    phasor_stream_link *links;
    size_t states = 0;
    if (order->given->command == STREAM)
        (void)find_links(memory, order->model, &links, &states);
    return order->given->output_format         ? order->given->output_format
           : order->outputs.count > 1 + states ? "npz"
                                               : "npy";
}

static bool plan_suffixes(arena *memory, batch *work)
{
    const job_order *order = &work->order;
    word_list asked = order->given->outputs, requests = {0};
    if (!asked.count)
        add_word(memory, &asked, default_suffix(memory, order));
    for (size_t i = 0; i < asked.count; i++) {
        const char *name, *suffix = split_request(memory, order->model, asked.words[i], &name);
        if (strchr(suffix, '/') || !strcmp(suffix, "-"))
            return fail("with --each, -o takes the ending of a name, such as .png, not '%s'",
                        suffix);
        add_word(memory, &work->names, name ? arena_format(memory, "%s=", name) : "");
        add_word(memory, &work->suffixes,
                 arena_format(memory, "%s%s", strchr(".-_", *suffix) ? "" : ".", suffix));
        add_word(memory, &requests,
                 arena_format(memory, "%s%s", work->names.words[i], work->suffixes.words[i]));
    }
    target_list trial;
    return plan_targets(memory, order->given, order->model, &requests, &order->outputs, &trial);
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
    const word_list *files = &work->files.paths;
    word_list inputs = work->shared.paths;
    add_word(memory, &inputs, *work->order.given->arguments.words);
    for (size_t i = 0; i < files->count; i++)
        add_word(memory, &inputs, files->words[i]);
    identity *all = ARENA_NEW(memory, identity, inputs.count * (1 + work->suffixes.count));
    size_t count = 0;
    for (size_t i = 0; i < inputs.count; i++)
        all[count++] = identify(memory, inputs.words[i], false, inputs.words[i]);
    for (size_t k = 0; k < work->suffixes.count; k++) {
        /* Several outputs may share an archive. */
        if (has_word(&(word_list){work->suffixes.words, k}, work->suffixes.words[k]))
            continue;
        for (size_t i = 0; i < files->count; i++)
            all[count++] = identify(memory, output_path(memory, work, i, k), true, files->words[i]);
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
    size_t jobs = work->order.given->jobs > 0 ? (size_t)work->order.given->jobs : 1, started = 0;
    pthread_t *threads = ARENA_NEW(memory, pthread_t, work->files.paths.count);
    while (started + 1 < jobs && started + 1 < work->files.paths.count &&
           !pthread_create(&threads[started], NULL, work_on_files, work))
        started++;
    work_on_files(work);
    while (started)
        pthread_join(threads[--started], NULL);
}

static int do_each(arena *memory, const job_order *order, job_function *job)
{
    const options *given = order->given;
    batch work = {job,
                  *order,
                  {memory, order->model, given, .count = 0},
                  .lock = PTHREAD_MUTEX_INITIALIZER,
                  .bar = progress_start()};
    work.order.shared = &work.shared;
    if (!plan_suffixes(memory, &work) || !add_named_inputs(&work.shared) ||
        !list_files(memory, given->arguments.words + 1, given->arguments.count - 1,
                    given->output_dir, &work.files) ||
        !check_collisions(memory, &work) || !make_folders(memory, given->output_dir))
        return exit_status(false);
    work_in_parallel(memory, &work);
    print_line(stdout, "%zu done, %zu skipped, %zu failed", work.written, work.skipped,
               work.failed);
    return work.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int do_job(arena *memory, const options *given, job_function *job)
{
    job_order order = {.given = given};
    double seconds;
    const bool is_loaded = load_model_for_targets(memory, given, &order.model, &order.outputs);
    const int status = is_loaded && given->each
                           ? do_each(memory, &order, job)
                           : exit_status(is_loaded && job(memory, &order, &seconds));
    phasor_model_free(order.model);
    return status;
}
