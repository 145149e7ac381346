#include "formats/sound/wav_samples.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum { CHUNK_HEADER_SIZE = 8, HARMLESS_SIZE = 4096 };

static void hold(wav_samples *from, size_t size)
{
    if (from->held_size < size)
        from->held_size +=
            fread(from->held + from->held_size, 1, size - from->held_size, from->input->file);
    memset(from->held + from->held_size, 0, sizeof from->held - from->held_size);
}

/* From what is held, and then from the file. */
static void drop(wav_samples *from, int64_t size)
{
    size_t held = (uint64_t)size < from->held_size ? (size_t)size : from->held_size;
    memmove(from->held, from->held + held, from->held_size -= held);
    for (size -= (int64_t)held; size > 0 && getc(from->input->file) != EOF;)
        size--;
}

/* The size of a chunk or a tag here, or 0. Taggers add some chunks with no `room` made for them. */
static int64_t metadata_size(const unsigned char *head, int64_t room)
{
    int64_t size = CHUNK_HEADER_SIZE + (int64_t)little_endian(head + 4, 4);
    bool is_named = true;
    for (int i = 0; i < 4; i++)
        is_named &= isalnum(head[i]) || head[i] == ' ' || head[i] == '_';
    if (is_named && (size <= room + 1 || !memcmp(head, "LIST", 4) || !memcmp(head, "id3 ", 4) ||
                     !memcmp(head, "ID3 ", 4)))
        return size;
    return tag_size(head);
}

static bool starts_other_sound(const unsigned char *head)
{
    return !memcmp(head, "OggS", 4) || !memcmp(head, "fLaC", 4) || !memcmp(head, "FORM", 4) ||
           !memcmp(head + 4, "ftyp", 4) || !memcmp(head, "\x1a\x45\xdf\xa3", 4);
}

static void check_rest(wav_samples *from)
{
    int64_t count = 0;
    for (int byte; (byte = getc(from->input->file)) != EOF;)
        count += byte != 0;
    if (count > HARMLESS_SIZE)
        report_damage(from->damage, "its samples are followed by much that is not WAV");
}

static void look_past_stated_size(wav_samples *from)
{
    int64_t size = from->header.data_size, room = from->header.size_after_data;
    for (bool is_first = true;; is_first = false) {
        /* Not every writer pads an odd size. */
        hold(from, 1);
        size_t pad = size % 2 && !from->held[0];
        hold(from, pad + RIFF_SIZE);
        const unsigned char *head = from->held + pad;
        from->place = is_wav(head) ? BEFORE_ANOTHER_WAV : ENDED;
        if (is_wav(head) || from->held_size <= pad) {
            drop(from, (int64_t)pad);
            break;
        }
        if (!memcmp(head, "APET", 4))
            hold(from, pad + TAG_START_SIZE);
        size = metadata_size(head, room);
        if (!size && is_first && !starts_other_sound(head)) {
            from->place = UP_TO_THE_END;
            return;
        }
        if (!size) {
            check_rest(from);
            break;
        }
        drop(from, (int64_t)pad + size);
        room -= size;
    }
    from->held_size = 0;
}

static size_t read_stated(wav_samples *from, unsigned char *bytes, size_t size)
{
    const wav_header *header = &from->header;
    uint64_t left = (uint64_t)(header->data_size - from->bytes_read);
    size_t wanted = left < size ? (size_t)left : size;
    size_t got = fread(bytes, 1, wanted, from->input->file);
    from->bytes_read += (int64_t)got;
    if (got < wanted) {
        from->place = ENDED;
        if (!is_placeholder(header->data_size))
            warn("%s is cut short: it holds %" PRId64 " of %" PRId64 " bytes of samples",
                 from->input->label, from->bytes_read, header->data_size);
    } else if (got < size) {
        look_past_stated_size(from);
        if (from->place == UP_TO_THE_END && !is_placeholder(header->data_size))
            note("%s goes on past the length in its header, and is read to its end",
                 from->input->label);
    }
    return got;
}

static size_t read_in_order(wav_samples *from, unsigned char *bytes, size_t size)
{
    size_t got = from->place == WITHIN_STATED_SIZE ? read_stated(from, bytes, size) : 0;
    if (from->place != UP_TO_THE_END)
        return got;
    size_t held = size - got < from->held_size ? size - got : from->held_size;
    memcpy(bytes + got, from->held, held);
    drop(from, (int64_t)held);
    got += held;
    return got + fread(bytes + got, 1, size - got, from->input->file);
}

static void put_back(wav_samples *from, const unsigned char *bytes, size_t size)
{
    while (size--)
        if (ungetc(bytes[size], from->input->file) == EOF)
            report_damage(from->damage, "WAV files with no length are joined in it");
}

/* With no length to go by, the next file's header is all that ends the samples. */
static size_t stop_at_next_wav(wav_samples *from, const unsigned char *bytes, size_t size)
{
    const unsigned char *end = bytes + size;
    for (const unsigned char *at = bytes; (at = memchr(at, 'R', (size_t)(end - at))); at++) {
        size_t seen = end - at < RIFF_SIZE ? (size_t)(end - at) : RIFF_SIZE;
        if (seen < 4 || memcmp(at, "RIFF", 4) != 0)
            continue;
        memcpy(from->held, at, seen);
        size_t more = fread(from->held + seen, 1, RIFF_SIZE - seen, from->input->file);
        if (seen + more == RIFF_SIZE && is_wav(from->held)) {
            put_back(from, at + seen, (size_t)(end - at) - seen);
            from->place = BEFORE_ANOTHER_WAV;
            return (size_t)(at - bytes);
        }
        put_back(from, from->held + seen, more);
    }
    return size;
}

size_t read_wav_samples(wav_samples *from, unsigned char *bytes, size_t size)
{
    size = read_in_order(from, bytes, size);
    bool has_no_length = from->header.rate && is_placeholder(from->header.data_size);
    return has_no_length && !from->held_size && from->place != BEFORE_ANOTHER_WAV
               ? stop_at_next_wav(from, bytes, size)
               : size;
}
