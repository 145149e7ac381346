/* NumPy's .npz: a zip archive of .npy files. A sequence's tensors are NAME.0, NAME.1 and so on. */
#include "config.h"

#include "formats/npy.h"

#ifdef HAVE_LIBZIP

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zip.h>

#include "support/paths.h"
#include "support/safe_file.h"

enum { BLOCK_SIZE = 1 << 16 };

static bool unpack(arena *memory, zip_file_t *member, buffer *bytes)
{
    for (;;) {
        TRY(buffer_reserve(bytes, memory, BLOCK_SIZE));
        zip_int64_t got = zip_fread(member, bytes->data + bytes->size, BLOCK_SIZE);
        if (got <= 0)
            return !got || fail("%s", zip_file_strerror(member));
        bytes->size += (size_t)got;
    }
}

static bool read_member(arena *memory, zip_t *archive, zip_uint64_t index, phasor_tensor *tensor)
{
    zip_file_t *member = zip_fopen_index(archive, index, 0);
    if (!member)
        return fail("%s", zip_strerror(archive));
    arena scratch = {0};
    buffer bytes = {0};
    bool done = unpack(&scratch, member, &bytes);
    FILE *file = done ? fmemopen(bytes.data, bytes.size, "rb") : NULL;
    done = done && (file ? read_npy(memory, file, tensor) : fail("not a .npy file"));
    if (file)
        (void)fclose(file);
    zip_fclose(member);
    arena_free(&scratch);
    return done;
}

static bool read_members(arena *memory, zip_t *archive, value_list *content)
{
    size_t count = (size_t)zip_get_num_entries(archive, 0);
    *content = (value_list){ARENA_NEW(memory, value, count), 0};
    for (size_t i = 0; i < count; i++) {
        const char *path = zip_get_name(archive, i, ZIP_FL_ENC_RAW);
        if (!path || strcmp(extension_of(path), "npy") != 0)
            continue;
        const char *name = arena_format(memory, "%.*s", (int)strlen(path) - 4, path);
        phasor_tensor tensor;
        if (!read_member(memory, archive, i, &tensor))
            return fail_in("array '%s'", name);
        content->values[content->count++] = tensor_value(memory, name, tensor);
    }
    return content->count || fail("the zip archive holds no arrays; save a spreadsheet as CSV");
}

/* libzip closes the files that it is given. */
static zip_source_t *share_file(FILE *file, zip_error_t *error)
{
    FILE *copy = fdopen(dup(fileno(file)), "rb");
    if (!copy) {
        zip_error_set(error, ZIP_ER_OPEN, errno);
        return NULL;
    }
    (void)fseek(copy, 0, SEEK_SET);
    zip_source_t *shared = zip_source_filep_create(copy, 0, -1, error);
    if (!shared)
        (void)fclose(copy);
    return shared;
}

static bool zip_failure(zip_error_t *error, zip_source_t *unused)
{
    set_failure("%s", zip_error_strerror(error));
    zip_error_fini(error);
    zip_source_free(unused);
    return false;
}

static bool read_file(arena *memory, const input_file *input, value_list *content)
{
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *bytes = share_file(input->file, &error);
    zip_t *archive = bytes ? zip_open_from_source(bytes, ZIP_RDONLY, &error) : NULL;
    if (!archive)
        return zip_failure(&error, bytes);
    bool done = read_members(memory, archive, content);
    zip_discard(archive);
    return done;
}

/* An empty archive that libzip writes to an open file of ours. */
typedef struct destination {
    FILE *file;
    zip_error_t error;
} destination;

static zip_int64_t checked(destination *to, bool done, zip_int64_t answer)
{
    if (!done)
        zip_error_set(&to->error, ZIP_ER_WRITE, errno);
    return done ? answer : -1;
}

static zip_int64_t serve_libzip(void *context, void *data, zip_uint64_t size, zip_source_cmd_t what)
{
    destination *to = context;
    const zip_source_args_seek_t *seek = data;
    switch (what) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_STAT:
        ((zip_stat_t *)data)->size = 0;
        ((zip_stat_t *)data)->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_WRITE:
        return checked(to, fwrite(data, 1, size, to->file) == size, (zip_int64_t)size);
    case ZIP_SOURCE_SEEK_WRITE:
        return checked(to, !fseeko(to->file, seek->offset, seek->whence), 0);
    case ZIP_SOURCE_TELL_WRITE:
        return ftello(to->file);
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&to->error, data, size);
    default:
        return 0;
    }
}

/* Each member passes through a temporary file, so that memory stays constant. */
static bool add_member(zip_t *archive, const char *path, const result *output)
{
    FILE *file;
    TRY(open_scratch_file(&file));
    zip_error_t error;
    zip_error_init(&error);
    bool written = write_npy(output, file) && check_writes(file);
    zip_source_t *member = written ? share_file(file, &error) : NULL;
    (void)fclose(file);
    TRY(written);
    if (!member)
        return zip_failure(&error, NULL);
    zip_int64_t index = zip_file_add(archive, path, member, ZIP_FL_ENC_GUESS);
    if (index < 0)
        zip_source_free(member);
    if (index < 0 || zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0))
        return fail("%s", zip_strerror(archive));
    return true;
}

static bool add_result(arena *memory, zip_t *archive, const result *output)
{
    if (!output->is_sequence)
        return add_member(archive, arena_format(memory, "%s.npy", output->name), output);
    for (size_t i = 0; i < output->item_count; i++)
        TRY(add_member(archive, arena_format(memory, "%s.%zu.npy", output->name, i),
                       &output->items[i]));
    return true;
}

static bool write_file(const output_file *output, const result *results, size_t count)
{
    if (output->is_pipe)
        return fail("a .npz archive cannot be written to a pipe");
    destination to = {.file = output->file};
    zip_error_t error;
    zip_error_init(&error);
    zip_error_init(&to.error);
    zip_source_t *bytes = zip_source_function_create(serve_libzip, &to, &error);
    zip_t *archive = bytes ? zip_open_from_source(bytes, ZIP_CREATE | ZIP_TRUNCATE, &error) : NULL;
    if (!archive)
        return zip_failure(&error, bytes);
    arena memory = {0};
    bool done = true;
    for (size_t i = 0; done && i < count; i++)
        done = add_result(&memory, archive, &results[i]);
    done = done && (!zip_close(archive) || fail("%s", zip_strerror(archive)));
    if (!done)
        zip_discard(archive);
    arena_free(&memory);
    return done;
}

const format npz_format = {"npz", .read = read_file, .write = write_file, .holds_many = true,
                           .holds_sequences = true};

#else

const format npz_format = {"npz", .missing = "libzip"};

#endif
