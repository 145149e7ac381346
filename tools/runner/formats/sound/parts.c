#include "formats/sound/parts.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>

#include "formats/sound/wav_header.h"

enum { LOOK_SIZE = 64, SEARCH_SIZE = 1 << 14, LONGEST_MPEG_FRAME = 2881 };

void report_damage(damage *found, const char *wording, ...)
{
    va_list arguments;
    va_start(arguments, wording);
    if (!*found->text)
        (void)vsnprintf(found->text, sizeof found->text, wording, arguments);
    va_end(arguments);
}

size_t read_part(part *from, void *bytes, size_t size)
{
    int64_t left = from->size - from->position, place = from->start + from->position;
    if (left <= 0 || (ftello(from->file) != place && fseeko(from->file, place, SEEK_SET)))
        return 0;
    size = fread(bytes, 1, (uint64_t)left < size ? (size_t)left : size, from->file);
    from->position += (int64_t)size;
    return size;
}

int64_t seek_part(part *from, int64_t offset, int whence)
{
    int64_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? from->position : from->size;
    if (offset < -base || offset > INT64_MAX / 2 - base)
        return -1;
    return from->position = base + offset;
}

/* Zeros stand for what lies past the end. */
static void look(part *from, int64_t position, unsigned char *bytes, size_t size)
{
    from->position = position;
    size_t got = read_part(from, bytes, size);
    memset(bytes + got, 0, size - got);
}

static uint32_t big_endian(const unsigned char *bytes)
{
    return __builtin_bswap32(little_endian(bytes, 4));
}

int64_t tag_size(const unsigned char start[TAG_START_SIZE])
{
    if (!memcmp(start, "ID3", 3) && start[3] < 5 && !(big_endian(start + 6) & 0x80808080))
        return (start[5] & 0x10 ? 20 : 10) +
               (start[6] << 21 | start[7] << 14 | start[8] << 7 | start[9]);
    if (!memcmp(start, "APETAGEX", 8))
        return 32 + (int64_t)little_endian(start + 12, 4);
    return memcmp(start, "TAG", 3) ? 0 : 128;
}

/* ---- MPEG audio ---- */

/* 0 unless these bytes start a frame. */
static int mpeg_frame_size(const unsigned char *head)
{
    static const short kilobits[][15] = {
        {0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320},
        {0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384},
        {0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160}};
    static const int rates[] = {44100, 48000, 32000};
    enum { VERSION_2_5, RESERVED, VERSION_2, VERSION_1, LAYER_3 = 1, LAYER_2 = 2 };
    int version = head[1] >> 3 & 3, layer = head[1] >> 1 & 3;
    int bit_rate = head[2] >> 4, rate = head[2] >> 2 & 3;
    if (head[0] != 0xff || head[1] < 0xe0 || version == RESERVED ||
        (layer != LAYER_3 && layer != LAYER_2) || !bit_rate || bit_rate == 15 || rate == 3)
        return 0;
    int samples = version != VERSION_1 && layer == LAYER_3 ? 576 : 1152;
    int hertz = rates[rate] / (version == VERSION_1 ? 1 : version == VERSION_2 ? 2 : 4);
    return samples * 125 * kilobits[version == VERSION_1 ? layer - 1 : 2][bit_rate] / hertz +
           (head[2] >> 1 & 1);
}

/* The frames that a Xing header counts, 0 if it counts none, or -1 if this frame has none. */
static int64_t stated_frames(const unsigned char *head)
{
    bool is_version_1 = (head[1] >> 3 & 3) == 3, is_mono = head[3] >> 6 == 3;
    const unsigned char *xing = head + (is_version_1 ? is_mono ? 21 : 36 : is_mono ? 13 : 21);
    if (memcmp(xing, "Xing", 4) != 0 && memcmp(xing, "Info", 4) != 0)
        return -1;
    return xing[7] & 1 ? big_endian(xing + 8) : 0;
}

/* So many frames in a row come about by no chance. */
static bool starts_mpeg(part *from, int64_t position)
{
    unsigned char head[TAG_START_SIZE];
    for (int frames = 0; frames < 6; frames++, position += mpeg_frame_size(head)) {
        look(from, position, head, sizeof head);
        if (!mpeg_frame_size(head))
            return frames > 1 && (position == from->size || tag_size(head));
    }
    return true;
}

/* The first run of frames before `end`, or -1. */
static int64_t find_mpeg(part *from, int64_t end)
{
    unsigned char block[SEARCH_SIZE + 2];
    for (int64_t start = 0; start < end && start < from->size; start += SEARCH_SIZE) {
        look(from, start, block, sizeof block);
        for (int i = 0; i < SEARCH_SIZE && start + i < end; i++)
            if (mpeg_frame_size(block + i) && starts_mpeg(from, start + i))
                return start + i;
    }
    return -1;
}

static int64_t mpeg_size(part *from)
{
    unsigned char first[LOOK_SIZE], head[LOOK_SIZE];
    look(from, 0, first, sizeof first);
    int64_t end = mpeg_frame_size(first), frames = 1;
    for (;; end += mpeg_frame_size(head), frames++) {
        look(from, end, head, sizeof head);
        bool is_alike = (head[1] | 1) == (first[1] | 1) && !((head[2] ^ first[2]) & 0x0c);
        if (!mpeg_frame_size(head) || !is_alike || stated_frames(head) >= 0)
            break;
    }
    if (frames < stated_frames(first))
        report_damage(from->damage,
                      "it is %s at byte %" PRId64 ", after %" PRId64 " of its %" PRId64 " frames",
                      end < from->size ? "damaged" : "cut short", from->start + end, frames - 1,
                      stated_frames(first));
    else if (end > from->size)
        warn("%s is cut short within its last frame", from->label);
    return end;
}

/* ---- Ogg ---- */

/* Up to the next link of the chain. FFmpeg checks the pages, but would not miss one. */
static int64_t ogg_size(part *from)
{
    enum { HEADER_SIZE = 27, BEGINS = 2, ENDS = 4 };
    unsigned char page[HEADER_SIZE + 255];
    uint32_t serial = 0, next_number = 0;
    bool is_past_start = false, has_sound = false, has_ended = false, is_alone = true;
    int64_t end = 0, granule = 0;
    while (end < from->size) {
        look(from, end, page, sizeof page);
        if (memcmp(page, "OggS", 4) != 0 && !has_ended) {
            report_damage(from->damage, "it is damaged at byte %" PRId64, from->start + end);
            return from->size;
        }
        if (memcmp(page, "OggS", 4) != 0 || (page[5] & BEGINS && is_past_start))
            return end;
        is_past_start |= !(page[5] & BEGINS);
        serial = end ? serial : little_endian(page + 14, 4);
        if (little_endian(page + 14, 4) == serial) {
            /* A radio stream skips from its headers to the present. */
            if (has_sound && little_endian(page + 18, 4) != next_number)
                report_damage(from->damage, "it is damaged: pages are missing at byte %" PRId64,
                              from->start + end);
            next_number = little_endian(page + 18, 4) + 1;
            has_sound |= (int32_t)little_endian(page + 6, 4) > 0;
            has_ended = page[5] & ENDS;
            granule = little_endian(page + 10, 4) ? 0 : little_endian(page + 6, 4);
        } else {
            is_alone = false;
        }
        /* FFmpeg does not trim Vorbis that fills only one page. */
        from->most_frames = is_alone && has_ended ? granule : 0;
        end += HEADER_SIZE + page[26];
        for (int i = 0; i < page[26]; i++)
            end += page[HEADER_SIZE + i];
    }
    if (end > from->size)
        report_damage(from->damage, "it is cut short within a page");
    else if (!has_ended)
        warn("%s has no mark of its end, so it may be cut short", from->label);
    return end;
}

/* ---- Containers that are known by a long signature ---- */

typedef bool signature(const unsigned char *bytes);

static bool is_flac(const unsigned char *bytes)
{
    return !memcmp(bytes, "fLaC", 4) && (big_endian(bytes + 4) & INT32_MAX) == 34;
}

static bool is_mp4(const unsigned char *bytes)
{
    return !memcmp(bytes + 4, "ftyp", 4) && big_endian(bytes) < 256;
}

/* The header's size takes 1 to 8 bytes, and EBML's version follows it. */
static bool is_matroska(const unsigned char *bytes)
{
    return !memcmp(bytes, "\x1a\x45\xdf\xa3", 4) && bytes[4] &&
           !memcmp(bytes + 5 + __builtin_clz((unsigned)bytes[4] << 24), "\x42\x86\x81\x01", 4);
}

/* CAF, Windows Media, Wave64 and Flash. */
static bool is_rare_container(const unsigned char *bytes)
{
    return !memcmp(bytes, "caff\0\1\0\0", 8) ||
           !memcmp(bytes, "\x30\x26\xb2\x75\x8e\x66\xcf\x11", 8) ||
           !memcmp(bytes, "riff\x2e\x91\xcf\x11", 8) ||
           (!memcmp(bytes, "FLV\1", 4) && big_endian(bytes + 5) == 9);
}

static int64_t size_up_to_next(part *from, signature *is_start)
{
    unsigned char block[SEARCH_SIZE + LOOK_SIZE], first;
    look(from, 0, &first, 1);
    for (int64_t start = 1; start < from->size; start += SEARCH_SIZE) {
        look(from, start, block, sizeof block);
        const unsigned char *at = block, *end = block + SEARCH_SIZE;
        for (; (at = memchr(at, first, (size_t)(end - at))); at++)
            if (is_start(at))
                return start + (at - block);
    }
    return from->size;
}

/* ---- Any part ---- */

static void skip(part *from, int64_t size)
{
    size = size < from->size ? size : from->size;
    from->start += size;
    from->size -= size;
}

static int64_t count_zeros(part *from)
{
    int64_t count = 0;
    from->position = 0;
    for (unsigned char byte; read_part(from, &byte, 1) && !byte;)
        count++;
    return count;
}

static void skip_tags(part *from)
{
    unsigned char head[LOOK_SIZE];
    for (look(from, 0, head, sizeof head); tag_size(head); look(from, 0, head, sizeof head)) {
        skip(from, tag_size(head));
        look(from, 0, head, sizeof head);
        skip(from, is_mp4(head) ? 0 : count_zeros(from));
    }
}

/* Sets the kind and gives the size, or 0 if the part is of no kind that we know. */
static int64_t measure(part *from)
{
    unsigned char head[LOOK_SIZE];
    look(from, 0, head, sizeof head);
    from->kind = is_wav(head) ? PART_WAV : is_flac(head) ? PART_FLAC : PART_COMPRESSED;
    if (from->kind != PART_COMPRESSED)
        return is_wav(head) ? from->size : size_up_to_next(from, is_flac);
    if (is_mp4(head) || is_matroska(head))
        return size_up_to_next(from, is_mp4(head) ? is_mp4 : is_matroska);
    if (!memcmp(head, "OggS", 4) || starts_mpeg(from, 0)) {
        from->demuxer = *head == 'O' ? "ogg" : "mp3";
        return *head == 'O' ? ogg_size(from) : mpeg_size(from);
    }
    bool is_aiff = !memcmp(head, "FORM", 4) && !memcmp(head + 8, "AIF", 3);
    from->kind = is_aiff || is_rare_container(head) ? PART_OF_CHUNKS : PART_OTHER;
    if (!is_aiff)
        return is_rare_container(head) ? size_up_to_next(from, is_rare_container) : 0;
    int64_t size = 8 + (int64_t)big_endian(head + 4);
    if (size > from->size)
        warn("%s is cut short: it holds %" PRId64 " of %" PRId64 " bytes", from->label, from->size,
             size);
    return size == 8 ? from->size : size; /* as written to a pipe */
}

/* Padding, a scrap too small to be heard, or tags that are known only by their ends. */
static bool is_harmless(part *rest)
{
    enum { SCRAP = 32, ID3_SIZE = 128, APE_FOOTER_SIZE = 32 };
    unsigned char end[APE_FOOTER_SIZE + ID3_SIZE], head[LOOK_SIZE];
    look(rest, 0, head, sizeof head);
    look(rest, rest->size > (int64_t)sizeof end ? rest->size - (int64_t)sizeof end : 0, end,
         sizeof end);
    int64_t tags = tag_size(end + ID3_SIZE) + tag_size(end) + tag_size(end + APE_FOOTER_SIZE);
    return rest->size - count_zeros(rest) <= SCRAP + tags || !memcmp(head, "LYRICSBEGIN", 11);
}

void find_next_part(part *next)
{
    struct stat status;
    bool is_first = !next->size;
    next->start += next->size;
    next->size = fstat(fileno(next->file), &status) ? 0 : status.st_size - next->start;
    next->demuxer = NULL;
    next->most_frames = 0;
    skip_tags(next);
    int64_t size = measure(next);
    if (!size) {
        /* A recording of a radio stream starts within a frame. */
        int64_t frames = find_mpeg(next, is_first ? LONGEST_MPEG_FRAME : next->size);
        if (!is_first && (frames >= 0 || !is_harmless(next)))
            report_damage(next->damage,
                          "it is damaged: %" PRId64 " bytes from byte %" PRId64 " on are not sound",
                          frames < 0 ? next->size : frames, next->start);
        skip(next, frames < 0 ? 0 : frames);
        size = frames >= 0 ? measure(next) : is_first ? next->size : 0;
    }
    next->size = size < next->size ? size : next->size;
    next->position = 0;
}
