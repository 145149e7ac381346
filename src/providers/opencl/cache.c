#include "providers/opencl/cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/system.h"

/* A driver may crash on a damaged binary, so it sees none that fails the check. */
typedef struct header {
    char format[16];
    ph_hash check; /* of the key and the binary */
} header;

_Static_assert(sizeof(header) == PH_CL_CACHE_HEADER, "the header's size is part of the format");

static header header_for(ph_hash key, const unsigned char *binary, size_t size)
{
    return (header){"phasor opencl 1", ph_hash_bytes(key, binary, size)};
}

const char *ph_cl_choose_cache_dir(ph_region *region, const char *option)
{
    /* A program with borrowed privileges must not take code from where its caller says. */
    bool trusts_environment = getuid() == geteuid() && getgid() == getegid();
    if (!option && !trusts_environment)
        return NULL;
    const char *named = option ? option : getenv("PHASOR_CACHE_DIR");
    if (named)
        return *named ? ph_region_string(region, named) : NULL;
    const char *caches = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (caches && *caches == '/')
        return ph_region_format(region, "%s/phasor", caches);
    return home && *home == '/' ? ph_region_format(region, "%s/.cache/phasor", home) : NULL;
}

static bool path_of(const char *dir, ph_hash key, char path[PATH_MAX])
{
    return snprintf(path, PATH_MAX, "%s/opencl/%016" PRIx64 "%016" PRIx64 ".bin", dir, key.high,
                    key.low) < PATH_MAX;
}

/* A binary is code, so it must come from this user or from the administrator. */
static bool is_trusted(const struct stat *file)
{
    return S_ISREG(file->st_mode) && (file->st_uid == geteuid() || file->st_uid == 0) &&
           !(file->st_mode & S_IWOTH);
}

static size_t read_record(const char *path, ph_heap *heap, ph_block *block)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return 0;
    struct stat facts;
    size_t size = fstat(file, &facts) == 0 && is_trusted(&facts) ? (size_t)facts.st_size : 0;
    phasor_status *status = ph_block_reserve(block, heap, size, 0);
    if (status || read(file, block->data, size) != (ssize_t)size)
        size = 0;
    phasor_status_free(status);
    if (size)
        (void)futimens(file, NULL); /* pruning goes by this time */
    (void)close(file);
    return size;
}

const unsigned char *ph_cl_cache_read(const char *dir, ph_hash key, ph_heap *heap, ph_block *block,
                                      size_t *size)
{
    char path[PATH_MAX];
    size_t record_size = path_of(dir, key, path) ? read_record(path, heap, block) : 0;
    if (record_size <= sizeof(header))
        return NULL;
    const unsigned char *binary = (const unsigned char *)block->data + sizeof(header);
    *size = record_size - sizeof(header);
    header expected = header_for(key, binary, *size);
    return memcmp(block->data, &expected, sizeof expected) == 0 ? binary : NULL;
}

static void make_folders_above(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, 0700);
        *slash = '/';
    }
}

typedef struct entry {
    char name[NAME_MAX + 1];
    struct timespec used;
    int64_t bytes;
} entry;

static int by_latest_use(const void *a, const void *b)
{
    const struct timespec *first = &((const entry *)a)->used, *second = &((const entry *)b)->used;
    if (first->tv_sec != second->tv_sec)
        return first->tv_sec < second->tv_sec ? 1 : -1;
    return (first->tv_nsec < second->tv_nsec) - (first->tv_nsec > second->tv_nsec);
}

/* Records, and what a crash left of one. The folder may hold other things too. */
static bool is_ours(const char *name)
{
    const size_t digits = 2 * sizeof(ph_hash);
    return strspn(name, "0123456789abcdef") == digits && strncmp(name + digits, ".bin", 4) == 0;
}

static size_t list_entries(DIR *folder, ph_heap *heap, ph_block *entries)
{
    size_t count = 0;
    for (const struct dirent *found; (found = readdir(folder));) {
        struct stat facts;
        if (!is_ours(found->d_name) ||
            fstatat(dirfd(folder), found->d_name, &facts, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        phasor_status *status =
            ph_block_reserve(entries, heap, (count + 1) * sizeof(entry), count * sizeof(entry));
        if (status) {
            phasor_status_free(status);
            break;
        }
        entry *added = (entry *)entries->data + count++;
        *added = (entry){.used = facts.st_mtim, .bytes = facts.st_size};
        (void)snprintf(added->name, sizeof added->name, "%s", found->d_name);
    }
    return count;
}

static void prune(const char *path, ph_heap *heap)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    ph_block block = {0};
    size_t count = list_entries(folder, heap, &block);
    const entry *entries = block.data;
    if (count)
        qsort(block.data, count, sizeof *entries, by_latest_use);
    int64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        if ((bytes += entries[i].bytes) > PH_CL_CACHE_BYTES)
            (void)unlinkat(dirfd(folder), entries[i].name, 0);
    ph_block_release(&block, heap);
    (void)closedir(folder);
}

void ph_cl_cache_write(const char *dir, ph_hash key, ph_heap *heap, unsigned char *record,
                       size_t binary_size)
{
    char path[PATH_MAX];
    if (!path_of(dir, key, path))
        return;
    header front = header_for(key, record + sizeof front, binary_size);
    memcpy(record, &front, sizeof front);
    make_folders_above(path);
    phasor_status_free(ph_replace_file(path, record, sizeof front + binary_size));
    (void)chmod(path, 0644);
    prune(dirname(path), heap);
}
