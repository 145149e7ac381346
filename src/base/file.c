#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

phasor_status *ph_io_error(const char *action, const char *path)
{
    char reason[128] = "unknown error";
    (void)strerror_r(errno, reason, sizeof reason);
    return path ? ph_error(PHASOR_IO_ERROR, "cannot %s '%s': %s", action, path, reason)
                : ph_error(PHASOR_IO_ERROR, "cannot %s the file: %s", action, reason);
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
