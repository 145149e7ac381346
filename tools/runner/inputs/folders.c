#include "inputs/folders.h"

#include <errno.h>
#include <fts.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "support/paths.h"

/* Beside other signals, a .txt file is a transcript or a licence. */
#define SIGNAL_EXTENSIONS                                                                          \
    "wav wave w64 rf64 flac ogg oga opus mp3 mp2 m4a m4b aac aif aiff aifc caf au sph amr wma wv " \
    "ape ac3 mka webm mp4 mov mkv avi 3gp raw pcm csv tsv npy npz mat pb edf bdf sigmf-meta sigmf"

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool walk(arena *memory, const char *folder, const char *output_dir, word_list *found)
{
    struct stat output;
    const bool has_output = !stat(output_dir, &output);
    FTS *tree =
        fts_open((char *[]){arena_format(memory, "%s", folder), NULL}, FTS_LOGICAL, by_name);
    if (!tree)
        return fail("%s: %s", folder, strerror(errno));
    bool done = true;
    for (FTSENT *entry; done && (entry = fts_read(tree));) {
        const int kind = entry->fts_info;
        if (entry->fts_level > 0 &&
            (*entry->fts_name == '.' ||
             (kind == FTS_D && has_output && is_same_file(entry->fts_statp, &output))))
            (void)fts_set(tree, entry, FTS_SKIP);
        else if (kind == FTS_DNR || kind == FTS_ERR)
            done = fail("%s: %s", entry->fts_path, strerror(entry->fts_errno));
        else if (kind == FTS_F || kind == FTS_NS || kind == FTS_SLNONE)
            add_word(memory, found, arena_format(memory, "%s", entry->fts_path));
    }
    (void)fts_close(tree);
    return done;
}

static bool list_folder(arena *memory, const char *folder, const char *output_dir,
                        word_list *signals)
{
    word_list all = {0}, others = {0};
    TRY(walk(memory, folder, output_dir, &all));
    for (int pass = 0; pass < 2 && !signals->count; pass++) {
        others = (word_list){0};
        for (size_t i = 0; i < all.count; i++) {
            const char *extension = extension_of(all.words[i]);
            if (is_listed(pass ? "txt" : SIGNAL_EXTENSIONS, extension))
                add_word(memory, signals, all.words[i]);
            else if (!is_listed("sigmf-data", extension))
                add_word(memory, &others, all.words[i]);
        }
    }
    if (!signals->count)
        return fail("%s holds no file with the extension of a sound, a table or an array", folder);
    if (others.count)
        note("%s: passed over %zu file%s of no known kind, such as %s", folder, others.count,
             others.count == 1 ? "" : "s", others.words[0]);
    return true;
}

/* From the root, with no dots. A link keeps its own name. */
static const char *absolute_path(arena *memory, const char *path)
{
    char found[PATH_MAX];
    const char *name = name_of(path);
    if (!strcmp(name, ".") || !strcmp(name, ".."))
        name += strlen(name);
    if (!realpath(name > path ? arena_format(memory, "%.*s", (int)(name - path), path) : ".",
                  found))
        return arena_format(memory, "/%s", name);
    return arena_format(memory, "%s%s%s", strcmp(found, "/") ? found : "", *name ? "/" : "", name);
}

static const char *without_extension(arena *memory, const char *path)
{
    const char *name = name_of(path), *dot = strrchr(name, '.');
    return dot && dot > name ? arena_format(memory, "%.*s", (int)(dot - path), path) : path;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool has_equal_names(arena *memory, const word_list *stems)
{
    const char **names = ARENA_NEW(memory, const char *, stems->count);
    for (size_t i = 0; i < stems->count; i++)
        names[i] = name_of(stems->words[i]);
    qsort((void *)names, stems->count, sizeof *names, by_text);
    for (size_t i = 1; i < stems->count; i++)
        if (!strcmp(names[i - 1], names[i]))
            return true;
    return false;
}

/* The length of the deepest folder that holds both, with its slash, and no more than `most`. */
static size_t shared_length(const char *a, const char *b, size_t most)
{
    size_t length = 0;
    for (size_t i = 0; i < most && a[i] && a[i] == b[i]; i++)
        length = a[i] == '/' ? i + 1 : length;
    return length;
}

bool list_files(arena *memory, const char *const *arguments, size_t count, const char *output_dir,
                file_list *files)
{
    *files = (file_list){0};
    const char *first = NULL;
    size_t root_length = SIZE_MAX;
    bool has_folder = false;
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(arguments[i]);
        while (length > 1 && arguments[i][length - 1] == '/')
            length--;
        const char *path = arena_format(memory, "%.*s", (int)length, arguments[i]);
        const char *place = absolute_path(memory, path);
        word_list found = {0};
        if (is_folder(path))
            TRY(list_folder(memory, path, output_dir, &found));
        else
            add_word(memory, &found, path);
        for (size_t k = 0; k < found.count; k++) {
            add_word(memory, &files->paths, found.words[k]);
            add_word(memory, &files->stems,
                     without_extension(
                         memory, arena_format(memory, "%s%s", place, found.words[k] + length)));
        }
        has_folder |= is_folder(path);
        place = is_folder(path) ? arena_format(memory, "%s/", place) : place;
        first = first ? first : place;
        root_length = shared_length(first, place, root_length);
    }
    const bool is_mirrored = has_folder || has_equal_names(memory, &files->stems);
    for (const char **stem = files->stems.words; stem < files->stems.words + files->stems.count;
         stem++)
        *stem = is_mirrored ? *stem + root_length : name_of(*stem);
    return true;
}
