/* All that the library asks of the operating system. system/ has it for POSIX, for Windows, and for
 * WebAssembly, which has one thread and the files that its host hands over. */
#ifndef PH_BASE_SYSTEM_H
#define PH_BASE_SYSTEM_H

#include "base/status.h"

/* ---- The machine ---- */

/* Seconds since an arbitrary moment, with no system call. */
double ph_now(void);
/* Leaves the bytes as they are if the system has none to give. */
void ph_random_bytes(void *bytes, size_t size);

/* The machine's memory, or its container's share if that is less. */
size_t ph_memory_limit(void);
/* The cores that the calling thread may run on, or its container's share if that is less. Threads
 * of one core share its vector units, and count once. */
size_t ph_core_limit(void);

/* Not on WebAssembly. */
void *ph_aligned_malloc(size_t alignment, size_t size);
void ph_aligned_free(void *memory);

/* ---- Threads ---- */

#if defined(_WIN32) || defined(__wasm__)
typedef struct ph_system_word {
    void *word;
} ph_mutex, ph_condition, ph_once;
typedef void *ph_thread_handle;
#define PH_ONCE_INIT                                                                               \
    {                                                                                              \
        0                                                                                          \
    }
#else
#include <pthread.h>
typedef pthread_mutex_t ph_mutex;
typedef pthread_cond_t ph_condition;
typedef pthread_once_t ph_once;
typedef pthread_t ph_thread_handle;
#define PH_ONCE_INIT PTHREAD_ONCE_INIT
#endif

void ph_call_once(ph_once *once, void (*function)(void));

void ph_mutex_init(ph_mutex *mutex);
void ph_mutex_destroy(ph_mutex *mutex);
void ph_mutex_lock(ph_mutex *mutex);
bool ph_mutex_try(ph_mutex *mutex);
void ph_mutex_unlock(ph_mutex *mutex);

void ph_condition_init(ph_condition *condition);
void ph_condition_destroy(ph_condition *condition);
void ph_condition_wait(ph_condition *condition, ph_mutex *mutex);
void ph_condition_wake_all(ph_condition *condition);

/* It blocks every signal, so that the host's handlers run on the host's threads. With a NULL
 * `thread`, nothing is to join it. False if the system refuses. */
bool ph_thread_start(ph_thread_handle *thread, void *(*function)(void *), void *argument);
void ph_thread_join(ph_thread_handle thread);
void ph_yield(void);
void ph_sleep(double seconds);

/* Neither is ever 0. The second is positive, and changes in a forked child. */
uintptr_t ph_thread_id(void);
int ph_process_id(void);

/* ---- Files. Paths are UTF-8. ---- */

enum { PH_PATH_SIZE = 4096 };

#ifdef _WIN32
#define PH_PATH_SEPARATORS "/\\"
#else
#define PH_PATH_SEPARATORS "/"
#endif

typedef struct ph_file {
    enum { PH_REGULAR_FILE, PH_PIPE, PH_FOLDER, PH_DEVICE } kind;
    uint64_t size; /* of a regular file */
    union {
        int number;
        void *handle;
    };
} ph_file;

/* The last failure of a call below, as PHASOR_IO_ERROR with "cannot <action> '<path>': <reason>".
 * The path may be NULL. */
phasor_status *ph_io_error(const char *action, const char *path);
const char *ph_last_failure(char *text, size_t size);

bool ph_file_open(ph_file *file, const char *path);
/* The bytes that were read: 0 at the end, and -1 on failure. A pipe ignores the offset. */
int64_t ph_file_read(const ph_file *file, uint64_t offset, void *bytes, size_t size);
void ph_file_close(const ph_file *file);

/* Never waits, as opening a pipe does. */
bool ph_is_regular_file(const char *path);
/* Absolute, with no links, and with '/' between its parts. */
bool ph_real_path(const char *path, char real[PH_PATH_SIZE]);
/* Writes beside `path` and then renames, so that a failure leaves the file as it was. */
phasor_status *ph_replace_file(const char *path, const void *bytes, size_t size);

#ifdef _WIN32
/* False if the text is not UTF-16, or too long. */
bool ph_narrow_path(const wchar_t *wide, char path[PH_PATH_SIZE]);
#endif

/* ---- Shared libraries, on POSIX alone. They are never closed. ---- */

/* A NULL name gives the program, and what it has loaded for all to see. NULL on failure. */
void *ph_library_open(const char *name);
/* A copy that shares nothing with the host's, and sees one processor as it starts. Needs glibc. */
void *ph_library_open_apart(const char *name);
void *ph_library_symbol(void *library, const char *name);
const char *ph_library_failure(void);

#endif
