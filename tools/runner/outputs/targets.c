#include "outputs/targets.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/load.h"
#include "support/paths.h"

const char *split_request(arena *memory, const phasor_model *model, const char *request,
                          const char **name)
{
    for (const char *end = strchr(request, '='); end; end = strchr(end + 1, '=')) {
        *name = arena_format(memory, "%.*s", (int)(end - request), request);
        if (find_output(model, *name))
            return end + 1;
    }
    const char *sign = strchr(request, '='), *slash = strrchr(request, '/');
    /* A path may hold "=" too, as in ./a=b.npy or in a folder that exists. */
    bool is_path = !sign || !strncmp(request, "./", 2) || !strncmp(request, "../", 3) ||
                   (slash && slash > request &&
                    !access(arena_format(memory, "%.*s/", (int)(slash - request), request), F_OK));
    *name = is_path ? NULL : arena_format(memory, "%.*s", (int)(sign - request), request);
    return is_path ? request : sign + 1;
}

bool load_model_for_targets(arena *memory, const options *given, phasor_model **model,
                            word_list *own_outputs)
{
    phasor_options settings = load_options(given);
    if (given->threads <= 0 && given->jobs <= 1)
        settings.threads = PHASOR_ALL_CORES;
    TRY(load_model(memory, given->arguments.words[0], &settings, model));
    for (size_t i = 0; i < phasor_model_output_count(*model); i++)
        add_word(memory, own_outputs,
                 arena_format(memory, "%s", phasor_model_output(*model, i)->name));
    word_list inner = {0};
    for (size_t i = 0; i < given->outputs.count; i++) {
        const char *name;
        split_request(memory, *model, given->outputs.words[i], &name);
        if (name && !find_output(*model, name) && !has_word(&inner, name))
            add_word(memory, &inner, name);
    }
    if (!inner.count)
        return true;
    add_word(memory, &inner, NULL);
    phasor_model_free(*model);
    *model = NULL;
    settings.extra_outputs = inner.words;
    settings.warn = NULL;
    return load_model(memory, given->arguments.words[0], &settings, model);
}

static bool is_device_or_pipe(const char *path)
{
    struct stat status;
    return !strncmp(path, "/dev/", 5) || (!stat(path, &status) && S_ISFIFO(status.st_mode));
}

static bool choose_format(const options *given, target *to)
{
    const char *stated = given->output_format, *kind = extension_of(to->path);
    bool is_stdout = !strcmp(to->path, "-");
    to->takes_any =
        !find_output_format(kind) && !stated && (is_stdout || is_device_or_pipe(to->path));
    if (!find_output_format(kind) && (stated || to->takes_any))
        kind = stated ? stated : "csv";
    to->format = find_output_format(kind);
    to->output = (output_file){.label = is_stdout ? "standard output" : to->path, .kind = kind};
    to->output.encoding = stated && find_encoding(stated) ? stated : NULL;
    if (find_encoding(kind))
        to->output.encoding = kind;
    if (!to->format)
        return fail("the extension gives the format: use .npy, .npz, .pb, .csv, .tsv, .json, .png, "
                    ".wav, .flac, .ogg, .opus or .mp3");
    return check_available(to->format);
}

void offer_sound(target *to)
{
    if (to->takes_any && !audio_format.missing &&
        (strcmp(to->path, "-") || !isatty(STDOUT_FILENO))) {
        to->format = &audio_format;
        to->output.kind = "wav";
    }
}

bool may_get_sound(const target_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        if (list->targets[i].format->is_audio || list->targets[i].takes_any)
            return true;
    return false;
}

/* One spelling for a file that need not exist yet. */
static const char *canonical_path(arena *memory, const char *path)
{
    char *found = ARENA_NEW(memory, char, PATH_MAX);
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (realpath(path, found))
        return found;
    if (realpath(arena_format(memory, "%.*s.", (int)(name - path), path), found))
        return arena_format(memory, "%s/%s", found, name);
    return path;
}

static target *find_target(arena *memory, const target_list *list, const char *path)
{
    const char *wanted = canonical_path(memory, path);
    for (size_t i = 0; i < list->count; i++)
        if (!strcmp(canonical_path(memory, list->targets[i].path), wanted))
            return &list->targets[i];
    return NULL;
}

static bool add_output(arena *memory, target *to, const char *name)
{
    if (to->names.count && !to->format->holds_many)
        return fail("it is named twice, and only .npz and .json files hold several outputs");
    if (!has_word(&to->names, name))
        add_word(memory, &to->names, name);
    return true;
}

static bool is_first_of_its_kind(const target_list *list, const target *to)
{
    for (const target *other = list->targets; other < to; other++)
        if (!strcasecmp(other->output.kind, to->output.kind))
            return false;
    return true;
}

bool plan_targets(arena *memory, const options *given, const phasor_model *model,
                  const word_list *requests, const word_list *outputs, target_list *list)
{
    *list = (target_list){ARENA_NEW(memory, target, requests->count), 0};
    target *last_bare = NULL;
    size_t next = 0;
    for (size_t i = 0; i < requests->count; i++) {
        const char *name, *path = split_request(memory, model, requests->words[i], &name);
        target *to = find_target(memory, list, path);
        if (!to) {
            to = &list->targets[list->count++];
            to->path = path;
            if (!choose_format(given, to))
                return fail_in("%s", path);
        }
        if (!name && outputs->count == 1 && next && is_first_of_its_kind(list, to))
            name = outputs->words[0];
        if (!name && next == outputs->count)
            return fail("%s: one file too many, as the model gives %zu output%s", path, next,
                        next == 1 ? "" : "s");
        last_bare = name ? last_bare : to;
        if (!add_output(memory, to, name ? name : outputs->words[next++]))
            return fail_in("%s", path);
    }
    while (last_bare && last_bare->format->holds_many && next < outputs->count)
        TRY(add_output(memory, last_bare, outputs->words[next++]));
    return true;
}

static bool find_regular_file(const char *path, int descriptor, struct stat *status)
{
    return !(strcmp(path, "-") ? stat(path, status) : fstat(descriptor, status)) &&
           S_ISREG(status->st_mode);
}

bool check_not_inputs(const target_list *list, const word_list *inputs)
{
    for (const target *to = list->targets; to < list->targets + list->count; to++) {
        struct stat output, input;
        if (!find_regular_file(to->path, STDOUT_FILENO, &output))
            continue;
        for (size_t i = 0; i < inputs->count; i++)
            if (find_regular_file(inputs->words[i], STDIN_FILENO, &input) &&
                input.st_dev == output.st_dev && input.st_ino == output.st_ino)
                return fail("%s: it would overwrite the input %s", to->output.label,
                            inputs->words[i]);
    }
    return true;
}

bool open_targets(arena *memory, target_list *list)
{
    for (target *to = list->targets; to < list->targets + list->count; to++) {
        if (!safe_file_open(memory, to->path, &to->file))
            return fail_in("%s", to->output.label);
        to->output.file = to->file.file;
        to->output.is_pipe = to->file.is_pipe;
        if (to->file.is_pipe && isatty(fileno(to->file.file)) && to->format != &csv_format &&
            to->format != &json_format)
            return fail("%s is a terminal, and %s is not text", to->output.label, to->output.kind);
    }
    return true;
}

bool publish_targets(target_list *list)
{
    for (target *to = list->targets; to < list->targets + list->count; to++)
        if (!safe_file_finish(&to->file))
            return fail_in("%s", to->output.label);
    for (target *to = list->targets; to < list->targets + list->count; to++)
        if (!safe_file_publish(&to->file))
            return fail_in("%s", to->output.label);
    return true;
}

void close_targets(target_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        safe_file_close(&list->targets[i].file);
}
