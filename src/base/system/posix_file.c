#include "base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

_Static_assert(PH_PATH_SIZE >= PATH_MAX, "realpath writes that much");

const char *ph_last_failure(char *text, size_t size)
{
    return strerror_r(errno, text, size) == 0 ? text : "unknown error";
}

bool ph_file_open(ph_file *file, const char *path)
{
    const int handle = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (handle < 0)
        return false;
    struct stat facts;
    if (fstat(handle, &facts) != 0) {
        (void)close(handle);
        return false;
    }
    *file = (ph_file){S_ISREG(facts.st_mode)    ? PH_REGULAR_FILE
                      : S_ISFIFO(facts.st_mode) ? PH_PIPE
                      : S_ISDIR(facts.st_mode)  ? PH_FOLDER
                                                : PH_DEVICE,
                      (uint64_t)facts.st_size, .number = handle};
    return true;
}

int64_t ph_file_read(const ph_file *file, uint64_t offset, void *bytes, size_t size)
{
    const int handle = file->number;
    size = size < 1 << 30 ? size : 1 << 30; /* macOS refuses over 2 GiB */
    ssize_t got;
    do
        got = file->kind == PH_PIPE ? read(handle, bytes, size)
                                    : pread(handle, bytes, size, (off_t)offset);
    while (got < 0 && errno == EINTR);
    return got;
}

void ph_file_close(const ph_file *file)
{
    (void)close(file->number);
}

bool ph_is_regular_file(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode);
}

bool ph_real_path(const char *path, char real[PH_PATH_SIZE])
{
    return realpath(path, real);
}

/* Unlike mkstemp, this gives the permissions of any new file. */
static int create_beside(const char *path, char temporary[PATH_MAX])
{
    enum { ATTEMPTS = 1000 };
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        if (snprintf(temporary, PATH_MAX, "%s.%ld-%d.tmp", path, (long)getpid(), attempt) >=
            PATH_MAX) {
            errno = ENAMETOOLONG;
            break;
        }
        int file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (file >= 0 || errno != EEXIST)
            return file;
    }
    return -1;
}

static bool write_all(int file, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(file, bytes + done, size - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return false;
    }
    return fsync(file) == 0;
}

phasor_status *ph_replace_file(const char *path, const void *bytes, size_t size)
{
    char resolved[PATH_MAX], temporary[PATH_MAX];
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return ph_error(PHASOR_IO_ERROR, "cannot write '%s': it is not a regular file", path);
    const char *target = exists && realpath(path, resolved) ? resolved : path;
    int file = create_beside(target, temporary);
    if (file < 0)
        return ph_io_error("write", path);
    if (exists)
        (void)fchmod(file, old.st_mode & 0777);
    phasor_status *status = write_all(file, bytes, size) ? NULL : ph_io_error("write", path);
    if (close(file) != 0 && !status)
        status = ph_io_error("write", path);
    if (!status && rename(temporary, target) != 0)
        status = ph_io_error("write", path);
    if (status)
        (void)unlink(temporary);
    return status;
}
