/* Weights in files beside the model. The model names them, so the names are not to be trusted. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "onnx/reader.h"

typedef struct request {
    ph_reader *reader;
    const PhasorOnnx__TensorProto *proto;
    uint64_t size;
    void *data;
} request;

static const char *find_entry(const request *r, const char *key)
{
    for (size_t i = 0; i < r->proto->n_external_data; i++) {
        const PhasorOnnx__StringStringEntryProto *entry = r->proto->external_data[i];
        if (entry->key && strcmp(entry->key, key) == 0)
            return entry->value;
    }
    return NULL;
}

static uint64_t find_number(const request *r, const char *key, uint64_t otherwise)
{
    const char *text = find_entry(r, key);
    if (!text)
        return otherwise;
    if (!*text || text[strspn(text, "0123456789")])
        ph_throwf(r->reader->region->trap, PHASOR_INVALID_MODEL,
                  "its %s '%s' is not a number of bytes", key, text);
    return strtoull(text, NULL, 10);
}

static bool climbs(const char *location)
{
    for (const char *part = location; *part; part += strspn(part, PH_PATH_SEPARATORS)) {
        size_t length = strcspn(part, PH_PATH_SEPARATORS);
        if (length == 2 && strncmp(part, "..", 2) == 0)
            return true;
        part += length;
    }
    return false;
}

static bool is_beneath(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && (path[length] == '/' || folder[length - 1] == '/');
}

/* A download cache may link both the model and its weights into one store. */
static bool is_beside_model_itself(const ph_reader *reader, const char *path)
{
    char model[PH_PATH_SIZE];
    if (!reader->path || !ph_real_path(reader->path, model))
        return false;
    char *name = strrchr(model, '/');
    name[name == model] = '\0';
    return is_beneath(path, model);
}

/* Hugging Face's cache has a model's folder at or below CACHE/REPOSITORY/snapshots/REVISION, and
 * its files in CACHE/REPOSITORY/blobs or, shared between repositories, in a marked CACHE/blobs. */
static bool is_in_blobs_of_cache(ph_reader *reader, const char *folder, const char *path)
{
    ph_region *scratch = &reader->scratch;
    for (const char *at = folder; (at = strstr(at, "/snapshots/")); at++) {
        const char *repository = ph_region_format(scratch, "%.*s", (int)(at - folder), folder);
        const char *name = strrchr(repository, '/');
        if (!name || !strstr(name, "--"))
            continue;
        const char *shared =
            ph_region_format(scratch, "%.*s/blobs", (int)(name - repository), repository);
        const char *marker = ph_region_format(scratch, "%s/.huggingface-shared-blobs", shared);
        if (is_beneath(path, ph_region_format(scratch, "%s/blobs", repository)) ||
            (is_beneath(path, shared) && ph_is_regular_file(marker)))
            return true;
    }
    return false;
}

static void open_location(ph_reader *reader, const char *location)
{
    ph_trap *trap = reader->region->trap;
    /* Decided by the text first, so that a model cannot learn which files exist elsewhere. */
    if (strspn(location, PH_PATH_SEPARATORS) || climbs(location))
        ph_throwf(trap, PHASOR_INVALID_MODEL, "'%s' is outside the model's folder", location);
    char folder[PH_PATH_SIZE], path[PH_PATH_SIZE];
    if (!ph_real_path(reader->directory, folder))
        ph_throw(trap, ph_io_error("open", reader->directory));
    if (!ph_real_path(ph_region_format(&reader->scratch, "%s/%s", folder, location), path))
        ph_throw(trap, ph_io_error("open", location));
    if (!ph_is_regular_file(path))
        ph_throwf(trap, PHASOR_INVALID_MODEL, "'%s' is not a regular file", location);
    if (!is_beneath(path, folder) && !is_beside_model_itself(reader, path) &&
        !is_in_blobs_of_cache(reader, folder, path))
        ph_throwf(trap, PHASOR_INVALID_MODEL,
                  "'%s' is a link that leads outside the model's folder", location);
    ph_source_close(&reader->external);
    ph_source_open(&reader->external, &reader->scratch, path);
    reader->external_location = location;
}

static void read_request(void *argument)
{
    request *r = argument;
    ph_reader *reader = r->reader;
    ph_trap *trap = reader->region->trap;
    const char *location = find_entry(r, "location");
    if (!location || !*location)
        ph_throwf(trap, PHASOR_INVALID_MODEL, "it has no location");
    if (!reader->directory)
        ph_throwf(trap, PHASOR_INVALID_ARGUMENT,
                  "a model in memory needs the option external_data_dir to find '%s'", location);
    uint64_t offset = find_number(r, "offset", 0), length = find_number(r, "length", r->size);
    /* Some writers give a length of 0 for "as the shape says". */
    if (length != r->size && length != 0)
        ph_throwf(trap, PHASOR_INVALID_MODEL,
                  "its length is %" PRIu64 " bytes, but the shape needs %" PRIu64, length, r->size);
    if (!reader->external_location || strcmp(location, reader->external_location) != 0)
        open_location(reader, location);
    if (offset > reader->external.size || r->size > reader->external.size - offset)
        ph_throwf(trap, PHASOR_INVALID_MODEL,
                  "%" PRIu64 " bytes at offset %" PRIu64
                  " run past the end of '%s', which has %" PRIu64,
                  r->size, offset, location, reader->external.size);
    r->data = ph_region_alloc_data(reader->region, r->size);
    ph_source_read(&reader->external, offset, r->size, r->data);
}

void *ph_read_external(ph_reader *reader, const PhasorOnnx__TensorProto *proto, const char *name,
                       uint64_t size)
{
    request r = {reader, proto, size, NULL};
    ph_trap *trap = reader->region->trap;
    ph_throw_if(trap, ph_error_prefix(ph_catch(trap, read_request, &r),
                                      "external data of tensor '%s'", name));
    return r.data;
}
