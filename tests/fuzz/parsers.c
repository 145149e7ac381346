/* The file formats that onnx-runner parses itself. */
#include <stdlib.h>
#include <string.h>

#include "formats/formats.h"
#include "tests/fuzz/targets.h"

typedef bool reading(arena *memory, const input_file *input, const format *parser);

static bool read_whole(arena *memory, const input_file *input, const format *parser)
{
    value_list content;
    TRY(parser->read(memory, input, &content));
    for (size_t i = 0; i < content.count; i++)
        for (size_t k = 0; k < content.values[i].count; k++)
            fuzz_touch_tensor(&content.values[i].tensors[k]);
    return true;
}

static bool read_rows(arena *memory, const input_file *input, const format *parser)
{
    enum { ROWS = 3, MAX_CHANNELS = 1 << 16, MAX_READS = 1 << 16 };
    source *rows;
    TRY(parser->open_source(memory, input, &rows));
    bool ok = true;
    if (rows->channels <= MAX_CHANNELS) {
        double *frames = ARENA_NEW(memory, double, ROWS * rows->channels);
        size_t count = 1;
        for (int reads = 0; ok && count && reads < MAX_READS; reads++) {
            ok = rows->read(rows, frames, ROWS, &count);
            FUZZ_REQUIRE(!ok || count <= ROWS);
        }
    }
    if (rows->close)
        rows->close(rows);
    return ok;
}

static bool parse(reading *read, const format *parser, input_file input, const uint8_t *bytes,
                  size_t size)
{
    static const uint8_t nothing[1];
    input.label = "fuzzed";
    input.file = fmemopen((void *)(size ? bytes : nothing), size, "r");
    FUZZ_REQUIRE(input.file);
    arena memory = {0};
    set_quiet(true);
    set_failure("%s", "");
    bool ok = read(&memory, &input, parser);
    FUZZ_REQUIRE(ok || *failure());
    arena_free(&memory);
    (void)fclose(input.file);
    return ok;
}

bool fuzz_npy(const uint8_t *bytes, size_t size)
{
    (void)parse(read_rows, &npy_format, (input_file){0}, bytes, size);
    return parse(read_whole, &npy_format, (input_file){0}, bytes, size);
}

bool fuzz_csv(const uint8_t *bytes, size_t size)
{
    const char *columns[] = {size % 2 ? "x" : "2", "1"};
    input_file guided = {.columns = {columns, 1 + size / 2 % 2},
                         .decimal_mark = ".,"[size / 4 % 3],
                         .is_pipe = size / 8 % 2,
                         .header = size / 16 % 3,
                         .model_rate = size % 5 ? 200 : 0};
    (void)parse(read_rows, &csv_format, guided, bytes, size);
    return parse(read_rows, &csv_format, (input_file){0}, bytes, size);
}
