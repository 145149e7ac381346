/* One thread, and a host that gives files to read. */
#include "base/system.h"

#include <time.h>
#include <unistd.h>

#define FROM_HOST(name) __attribute__((import_module("env"), import_name(#name))) host_##name

/* Offsets and sizes are doubles, which are the host's plain numbers. A negative result is a
 * failure, whose reason the host keeps. */
int FROM_HOST(real_path)(const char *path, char *real, size_t size);
double FROM_HOST(file_size)(const char *path);
int FROM_HOST(open)(const char *path);
int FROM_HOST(read)(int file, double offset, void *bytes, size_t size);
void FROM_HOST(close)(int file);
void FROM_HOST(last_failure)(char *text, size_t size);

double ph_now(void)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void ph_random_bytes(void *bytes, size_t size)
{
    (void)getentropy(bytes, size);
}

size_t ph_memory_limit(void)
{
    return PTRDIFF_MAX;
}

size_t ph_core_limit(void)
{
    return 1;
}

/* ---- With one thread there is nothing to lock, wait for or start. ---- */

#define NOTHING(name, type, unused)                                                                \
    void name(type unused)                                                                         \
    {                                                                                              \
        (void)(unused);                                                                            \
    }

NOTHING(ph_mutex_init, ph_mutex *, mutex)
NOTHING(ph_mutex_destroy, ph_mutex *, mutex)
NOTHING(ph_mutex_lock, ph_mutex *, mutex)
NOTHING(ph_mutex_unlock, ph_mutex *, mutex)
NOTHING(ph_condition_init, ph_condition *, condition)
NOTHING(ph_condition_destroy, ph_condition *, condition)
NOTHING(ph_condition_wake_all, ph_condition *, condition)
NOTHING(ph_thread_join, ph_thread_handle, thread)
NOTHING(ph_sleep, double, seconds)

void ph_call_once(ph_once *once, void (*function)(void))
{
    if (!once->word)
        function();
    once->word = once;
}

bool ph_mutex_try(ph_mutex *mutex)
{
    (void)mutex;
    return true;
}

void ph_condition_wait(ph_condition *condition, ph_mutex *mutex)
{
    (void)condition, (void)mutex;
}

bool ph_thread_start(ph_thread_handle *thread, void *(*function)(void *), void *argument)
{
    (void)thread, (void)function, (void)argument;
    return false;
}

void ph_yield(void)
{
}

uintptr_t ph_thread_id(void)
{
    return 1;
}

int ph_process_id(void)
{
    return 1;
}

/* ---- Files ---- */

const char *ph_last_failure(char *text, size_t size)
{
    host_last_failure(text, size);
    return text;
}

bool ph_file_open(ph_file *file, const char *path)
{
    const double size = host_file_size(path);
    if (size < 0)
        return false;
    *file = (ph_file){PH_REGULAR_FILE, (uint64_t)size, .number = host_open(path)};
    return file->number >= 0;
}

int64_t ph_file_read(const ph_file *file, uint64_t offset, void *bytes, size_t size)
{
    return host_read(file->number, (double)offset, bytes, size);
}

void ph_file_close(const ph_file *file)
{
    host_close(file->number);
}

bool ph_is_regular_file(const char *path)
{
    return host_file_size(path) >= 0;
}

bool ph_real_path(const char *path, char real[PH_PATH_SIZE])
{
    return host_real_path(path, real, PH_PATH_SIZE) >= 0;
}

phasor_status *ph_replace_file(const char *path, const void *bytes, size_t size)
{
    (void)bytes, (void)size;
    return ph_error(PHASOR_UNSUPPORTED, "cannot write '%s': WebAssembly only reads files", path);
}
