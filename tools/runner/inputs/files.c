#include "inputs/files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "formats/instruments/edf_header.h"
#include "formats/sound/wav_header.h"
#include "support/live.h"
#include "support/paths.h"
#include "support/safe_file.h"

enum { SNIFF_SIZE = 512, BUFFER_SIZE = 1 << 16 };

/* Reads --input-format, which is NAME[:RATE[:CHANNELS]]. */
static bool parse_stated(arena *memory, const char *text, input_file *input, const format **stated)
{
    char *name = arena_format(memory, "%s", text), *rate = strchr(name, ':');
    char *channels = rate ? strchr(rate + 1, ':') : NULL;
    if (rate)
        *rate++ = '\0';
    if (channels)
        *channels++ = '\0';
    input->channels = 1;
    input->encoding = find_encoding(name) ? name : NULL;
    *stated = find_format(name);
    if (*stated && *stated != &json_format && *stated != &png_format &&
        (!rate || parse_positive(rate, &input->rate)) &&
        (!channels || (parse_count(channels, &input->channels) && input->channels >= 1 &&
                       input->channels <= UINT16_MAX)))
        return true;
    return fail(
        "--input-format takes wav, csv, edf, npy, npz, mat, pb, or raw PCM such as s16le:16000:1 "
        "(u8, s16le, s24le, s32le, f32le; then rate and channels), not '%s'",
        text);
}

bool check_format_options(arena *memory, const options *given)
{
    input_file input;
    const format *stated;
    if (given->input_format)
        TRY(parse_stated(memory, given->input_format, &input, &stated));
    if (given->output_format && !find_output_format(given->output_format))
        return fail(
            "--output-format takes wav, flac, ogg, opus, mp3, csv, tsv, json, npy, npz, pb, "
            "png, or a PCM encoding (u8, s16le, s24le, s32le, f32le), not '%s'",
            given->output_format);
    if (given->decimal && strcmp(given->decimal, "point") != 0 &&
        strcmp(given->decimal, "comma") != 0)
        return fail("--decimal takes point or comma, not '%s'", given->decimal);
    if (given->header && !is_listed("yes no", given->header))
        return fail("--header takes yes or no, not '%s'", given->header);
    return true;
}

static bool is_text(const unsigned char *bytes, size_t size)
{
    if (size >= 4 && (!memcmp(bytes, "\xff\xfe", 2) || !memcmp(bytes, "\xfe\xff", 2)))
        return !bytes[2] != !bytes[3];
    for (size_t i = 0; i < size; i++)
        if (bytes[i] < ' ' && (!bytes[i] || !strchr("\t\n\r\x1a", bytes[i])))
            return false;
    return true;
}

static const format *format_by_magic(const unsigned char *start)
{
    if (!memcmp(start, "\x93NUMPY", 6))
        return &npy_format;
    if (!memcmp(start, "PK\3\4", 4) || !memcmp(start, "PK\5\6", 4))
        return &npz_format;
    if (!memcmp(start, "MATLAB ", 7) &&
        is_listed("IM MI", (char[]){(char)start[126], (char)start[127], 0}))
        return &mat_format;
    if (is_wav(start) || !memcmp(start, "fLaC", 4) || !memcmp(start, "OggS", 4))
        return &audio_format;
    if (!memcmp(start, "ID3", 3) && start[3] < '\t')
        return &audio_format;
    return is_edf(start) ? &edf_format : NULL;
}

/* A WAV pipe is read live. Any other is copied to a file first, where its readers can seek. */
static bool take_pipe(arena *memory, input_file *input)
{
    unsigned char block[1 << 14];
    size_t size = fread(block, 1, RIFF_SIZE, input->file);
    if (size == RIFF_SIZE && is_wav(block)) {
        input->riff = memcpy(arena_alloc(memory, RIFF_SIZE, 1), block, RIFF_SIZE);
        return true;
    }
    FILE *copy;
    TRY(open_scratch_file(&copy));
    while (size && write_bytes(copy, block, size))
        size = fread(block, 1, sizeof block, input->file);
    bool done = check_writes(copy) && (!ferror(input->file) || fail("%s", strerror(errno)));
    close_input(input);
    input->file = copy;
    input->is_pipe = false;
    return done && (!fseek(copy, 0, SEEK_SET) || fail("%s", strerror(errno)));
}

/* `named` is what the extension or --input-format says. */
static bool detect_format(arena *memory, input_file *input, const format *named,
                          const format **found)
{
    *found = input->encoding ? &audio_format : named;
    if (input->is_pipe && (input->encoding || named == &csv_format || named == &npy_format))
        return true;
    if (input->is_pipe)
        TRY(take_pipe(memory, input));
    *found = &audio_format;
    if (input->riff)
        return true;

    unsigned char start[SNIFF_SIZE] = {0};
    size_t size = fread(start, 1, sizeof start, input->file);
    if (ferror(input->file) || fseek(input->file, 0, SEEK_SET))
        return fail("%s", strerror(errno));
    if (!size)
        return fail("the file is empty");
    /* Its samples are bare, and may look like anything. */
    if (named != &sigmf_format && format_by_magic(start)) {
        *found = format_by_magic(start);
        input->encoding = NULL;
    } else if (named) {
        *found = named;
    } else if (is_text(start, size)) {
        *found = &csv_format;
    }
    return true;
}

bool open_input(arena *memory, const char *path, const options *given, bool may_be_live,
                input_file *input, const format **found)
{
    bool is_stdin = !strcmp(path, "-");
    *input = (input_file){.label = is_stdin ? "standard input" : path,
                          .file = is_stdin ? stdin : fopen(path, "rb"),
                          .columns = given->columns,
                          .array = given->array,
                          .time_axis = given->time_axis,
                          .salvage = given->salvage,
                          .is_cut = asks_for_part(given),
                          .start = given->start,
                          .duration = given->duration};
    struct stat status;
    if (!input->file || fstat(fileno(input->file), &status))
        return fail("%s", strerror(errno));
    input->is_pipe = !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
    input->size = input->is_pipe ? 0 : status.st_size;
    input->is_live = input->is_pipe && may_be_live;
    if (input->is_live)
        TRY(make_live(memory, &input->file));
    if (given->header)
        input->header = is_listed("yes", given->header) ? HEADER_PRESENT : HEADER_ABSENT;
    if (!is_stdin)
        (void)setvbuf(input->file, ARENA_NEW(memory, char, BUFFER_SIZE), _IOFBF, BUFFER_SIZE);
    if (given->decimal)
        input->decimal_mark = strcmp(given->decimal, "comma") ? '.' : ',';

    const format *named = find_format(extension_of(path)), *stated = NULL;
    if (given->input_format)
        TRY(parse_stated(memory, given->input_format, input, &stated));
    if (named && named != &audio_format)
        input->encoding = NULL;
    TRY(detect_format(memory, input, named ? named : stated, found) && check_available(*found));
    input->is_matrix = *found == &mat_format;
    return (*found)->read || (*found)->open_source ||
           fail(".%s files can be written, but not read", (*found)->names);
}

void close_input(input_file *input)
{
    if (input->file && input->file != stdin)
        (void)fclose(input->file);
    input->file = NULL;
}
