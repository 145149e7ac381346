#include "onnx/source.h"

#include <string.h>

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

static size_t read_some(ph_source *source, uint64_t offset, void *destination, size_t size)
{
    const int64_t got = ph_file_read(&source->file, offset, destination, size);
    if (got < 0)
        ph_throw(source->region->trap, ph_io_error("read", NULL));
    return (size_t)got;
}

/* Stops once past the limit, which the reader then reports. */
static void drain_pipe(ph_source *source)
{
    size_t size = 0;
    for (size_t got = 1; got && size <= PH_MAX_MODEL_BYTES; size += got) {
        reserve(source, size + WINDOW_BYTES, size);
        got = read_some(source, size, (char *)source->buffer.data + size, WINDOW_BYTES);
    }
    source->size = source->window_size = size;
}

void ph_source_open(ph_source *source, ph_region *region, const char *path)
{
    *source = (ph_source){.region = region};
    source->is_open = ph_file_open(&source->file, path);
    if (!source->is_open)
        ph_throw(region->trap, ph_io_error("open", NULL));
    if (source->file.kind == PH_REGULAR_FILE)
        source->size = source->file.size;
    else if (source->file.kind == PH_PIPE)
        drain_pipe(source);
    else
        ph_throwf(region->trap, PHASOR_IO_ERROR, "this is a %s, not a model file",
                  source->file.kind == PH_FOLDER ? "folder" : "device");
}

void ph_source_close(ph_source *source)
{
    if (source->is_open) {
        ph_file_close(&source->file);
        ph_block_release(&source->buffer, source->region->heap);
    }
    *source = (ph_source){0};
}

static void read_file(ph_source *source, uint64_t offset, size_t size, char *destination)
{
    for (size_t done = 0, got; done < size; done += got) {
        got = read_some(source, offset + done, destination + done, size - done);
        if (!got)
            ph_throwf(source->region->trap, PHASOR_IO_ERROR, "the file shrank while it was read");
    }
}

void ph_source_move_window(ph_source *source, uint64_t offset)
{
    uint64_t left = source->size - offset;
    reserve(source, WINDOW_BYTES, 0);
    source->window_start = offset;
    source->window_size = left < WINDOW_BYTES ? (size_t)left : WINDOW_BYTES;
    read_file(source, offset, source->window_size, source->buffer.data);
}

void ph_source_read(ph_source *source, uint64_t offset, size_t size, void *destination)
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
