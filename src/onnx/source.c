#include "onnx/source.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WINDOW_BYTES = 16 * 1024 };

ph_source ph_source_of_bytes(ph_region *region, const void *bytes, size_t size)
{
    return (ph_source){.region = region, .size = size, .window = bytes, .window_size = size};
}

static void reserve(ph_source *source, size_t size, size_t keep)
{
    ph_region *region = source->region;
    ph_throw_if(region->trap, ph_block_reserve(&source->buffer, region->heap, size, keep));
    source->window = source->buffer.data;
}

/* Stops once past the limit, which the reader then reports. */
static void drain_pipe(ph_source *source)
{
    while (source->size <= PH_MAX_MODEL_BYTES) {
        reserve(source, source->size + WINDOW_BYTES, source->size);
        ssize_t got = read(source->file, (char *)source->buffer.data + source->size, WINDOW_BYTES);
        if (got == 0)
            break;
        if (got > 0)
            source->size += (size_t)got;
        else if (errno != EINTR)
            ph_throw(source->region->trap, ph_io_error("read", NULL));
    }
    source->window_size = source->size;
}

void ph_source_open(ph_source *source, ph_region *region, const char *path)
{
    *source = (ph_source){.region = region, .file = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY)};
    source->is_open = source->file >= 0;
    struct stat facts;
    if (!source->is_open || fstat(source->file, &facts) != 0)
        ph_throw(region->trap, ph_io_error("open", NULL));
    if (S_ISREG(facts.st_mode))
        source->size = (size_t)facts.st_size;
    else if (S_ISFIFO(facts.st_mode))
        drain_pipe(source);
    else
        ph_throwf(region->trap, PHASOR_IO_ERROR, "this is a %s, not a model file",
                  S_ISDIR(facts.st_mode) ? "folder" : "device");
}

void ph_source_close(ph_source *source)
{
    if (source->is_open) {
        (void)close(source->file);
        ph_block_release(&source->buffer, source->region->heap);
    }
    *source = (ph_source){0};
}

static void read_file(ph_source *source, size_t offset, size_t size, char *destination)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(source->file, destination + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            ph_throwf(source->region->trap, PHASOR_IO_ERROR, "the file shrank while it was read");
        else if (errno != EINTR)
            ph_throw(source->region->trap, ph_io_error("read", NULL));
    }
}

void ph_source_move_window(ph_source *source, size_t offset)
{
    size_t left = source->size - offset;
    reserve(source, WINDOW_BYTES, 0);
    source->window_start = offset;
    source->window_size = left < WINDOW_BYTES ? left : WINDOW_BYTES;
    read_file(source, offset, source->window_size, source->buffer.data);
}

void ph_source_read(ph_source *source, size_t offset, size_t size, void *destination)
{
    if (size == 0)
        return;
    if (offset < source->window_start ||
        offset + size > source->window_start + source->window_size) {
        if (size > WINDOW_BYTES / 4) {
            read_file(source, offset, size, destination);
            return;
        }
        ph_source_move_window(source, offset);
    }
    memcpy(destination, source->window + (offset - source->window_start), size);
}
