#include "support/safe_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A signal handler walks this list, so its entries are reused and never freed. */
typedef struct temporary {
    struct temporary *next;
    atomic_bool in_use;
    char path[PATH_MAX];
} temporary;

static temporary *_Atomic temporaries;
static atomic_bool is_ending;
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;

static void remove_temporaries(void)
{
    is_ending = true;
    for (temporary *entry = temporaries; entry; entry = entry->next)
        if (entry->in_use)
            (void)unlink(entry->path);
}

static void end_on_signal(int number)
{
    remove_temporaries();
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

static void catch_endings(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    for (size_t i = 0; i < COUNT(numbers); i++) {
        struct sigaction old, action = {.sa_handler = end_on_signal};
        if (!sigaction(numbers[i], NULL, &old) && old.sa_handler == SIG_DFL)
            (void)sigaction(numbers[i], &action, NULL);
    }
    (void)signal(SIGXFSZ, SIG_IGN);
    (void)atexit(remove_temporaries);
}

/* An entry in use, with a new name in the folder of `path`. NULL if there is no memory. */
static temporary *claim_temporary(const char *path)
{
    static unsigned serial;
    pthread_mutex_lock(&list_lock);
    if (!temporaries)
        catch_endings();
    temporary *entry = temporaries;
    while (entry && entry->in_use)
        entry = entry->next;
    if (!entry && (entry = calloc(1, sizeof *entry))) {
        entry->next = temporaries;
        temporaries = entry;
    }
    if (entry) {
        const char *slash = strrchr(path, '/');
        (void)snprintf(entry->path, sizeof entry->path, "%.*s.onnx-runner-%ld-%u.part",
                       slash ? (int)(slash + 1 - path) : 0, path, (long)getpid(), serial++);
        entry->in_use = true;
    }
    pthread_mutex_unlock(&list_lock);
    return entry;
}

/* `old` is the file to be replaced, or NULL. */
static bool open_temporary(safe_file *output, const struct stat *old)
{
    int descriptor;
    do {
        temporary *entry = claim_temporary(output->path);
        if (!entry)
            return fail("out of memory");
        descriptor = is_ending ? -1 : open(entry->path, O_RDWR | O_CREAT | O_EXCL, 0666);
        if (descriptor < 0)
            entry->in_use = false;
        else
            output->temporary = entry;
    } while (descriptor < 0 && errno == EEXIST && !is_ending);
    if (descriptor >= 0 && old)
        (void)fchmod(descriptor, old->st_mode & 0777);
    output->file = descriptor < 0 ? NULL : fdopen(descriptor, "w+b");
    return output->file || fail("cannot create the file: %s", strerror(errno));
}

bool safe_file_open(arena *memory, const char *path, safe_file *output)
{
    *output = (safe_file){.path = path};
    struct stat old;
    bool is_stdout = !strcmp(path, "-") || !strcmp(path, "/dev/stdout");
    if (!is_stdout && stat(path, &old))
        return open_temporary(output, NULL);
    if (is_stdout || !S_ISREG(old.st_mode)) {
        output->is_pipe = true;
        output->file = is_stdout ? stdout : fopen(path, "wb");
        return output->file || fail("%s", strerror(errno));
    }
    /* A symbolic link stays, and what it points to is replaced. */
    output->path = realpath(path, ARENA_NEW(memory, char, PATH_MAX));
    if (!output->path || access(path, W_OK))
        return fail("%s", strerror(errno));
    return open_temporary(output, &old);
}

bool safe_file_finish(safe_file *output)
{
    if (fflush(output->file) || ferror(output->file))
        return fail("%s", strerror(errno));
    return output->is_pipe || !fsync(fileno(output->file)) || errno == EINVAL ||
           fail("%s", strerror(errno));
}

bool safe_file_publish(safe_file *output)
{
    if (!output->temporary)
        return true;
    if (rename(output->temporary->path, output->path))
        return fail("%s", strerror(errno));
    output->temporary->in_use = false;
    output->temporary = NULL;
    return true;
}

void safe_file_close(safe_file *output)
{
    if (output->file && output->file != stdout)
        (void)fclose(output->file);
    if (output->temporary) {
        (void)unlink(output->temporary->path);
        output->temporary->in_use = false;
    }
    *output = (safe_file){0};
}

bool open_scratch_file(FILE **file)
{
    const char *folder = getenv("TMPDIR");
    if (!folder || !*folder)
        folder = access("/var/tmp", W_OK) ? "/tmp" : "/var/tmp";
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/onnx-runner-XXXXXX", folder);
    int descriptor = mkstemp(path);
    if (descriptor >= 0)
        (void)unlink(path);
    *file = descriptor < 0 ? NULL : fdopen(descriptor, "w+b");
    return *file || fail("cannot create a temporary file in %s: %s", folder, strerror(errno));
}
