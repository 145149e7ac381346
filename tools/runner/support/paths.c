#include "support/paths.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

bool is_folder(const char *path)
{
    struct stat status;
    return !stat(path, &status) && S_ISDIR(status.st_mode);
}

bool is_file(const char *path)
{
    struct stat status;
    return !stat(path, &status) && !S_ISDIR(status.st_mode);
}

const char *extension_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && !strchr(dot, '/') ? dot + 1 : "";
}

bool make_folders(arena *memory, const char *path)
{
    for (size_t length = 1; length <= strlen(path); length++) {
        const char *part = arena_format(memory, "%.*s", (int)length, path);
        if ((path[length] == '/' || !path[length]) && mkdir(part, 0777) && !is_folder(part))
            return fail("cannot create the folder %s: %s", part, strerror(errno));
    }
    return true;
}

const char *name_of(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}
