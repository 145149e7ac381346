#include "formats/wav_header.h"

#include <string.h>

enum { TAG_PCM = 1, TAG_FLOAT = 3, TAG_A_LAW = 6, TAG_MU_LAW = 7, TAG_EXTENSIBLE = 0xfffe };

/* SoX, arecord and FFmpeg each claim a size from here up. */
static const uint32_t placeholder_size = 0x7fff0000;

static uint32_t get(const unsigned char *bytes, int size)
{
    uint32_t number = 0;
    while (size--)
        number = number << 8 | bytes[size];
    return number;
}

static void put(unsigned char *bytes, int size, uint32_t number)
{
    for (int i = 0; i < size; i++)
        bytes[i] = (unsigned char)(number >> 8 * i);
}

bool is_wav(const unsigned char start[RIFF_SIZE])
{
    return (!memcmp(start, "RIFF", 4) || !memcmp(start, "RF64", 4)) &&
           !memcmp(start + 8, "WAVE", 4);
}

static void parse_format(const unsigned char *chunk, wav_header *header)
{
    uint32_t tag = get(chunk, 2) == TAG_EXTENSIBLE ? get(chunk + 24, 2) : get(chunk, 2);
    uint32_t bits = (get(chunk + 14, 2) + 7) / 8 * 8;
    char name[16];
    (void)snprintf(name, sizeof name, "%c%ule", tag == TAG_FLOAT ? 'f' : 's', bits);
    if (tag == TAG_PCM || tag == TAG_FLOAT)
        header->samples = find_encoding(bits == 8 ? "u8" : name);
    else if (tag == TAG_A_LAW || tag == TAG_MU_LAW)
        header->samples = find_encoding(tag == TAG_A_LAW ? "alaw" : "mulaw");
    header->channels = (int)get(chunk + 2, 2);
    header->rate = (int)(get(chunk + 4, 4) & INT32_MAX);
}

bool read_wav_header(FILE *file, wav_header *header)
{
    *header = (wav_header){0};
    for (unsigned char head[8]; fread(head, 1, sizeof head, file) == sizeof head;) {
        uint32_t size = get(head + 4, 4);
        if (!memcmp(head, "data", 4)) {
            header->data_size = size && size < placeholder_size ? (int64_t)size : -1;
            return (header->channels && header->rate) || fail("the WAV header is damaged");
        }
        unsigned char chunk[40] = {0};
        int byte;
        for (uint64_t i = 0; i < (uint64_t)size + size % 2 && (byte = getc(file)) != EOF; i++)
            if (i < sizeof chunk)
                chunk[i] = (unsigned char)byte;
        if (!memcmp(head, "fmt ", 4))
            parse_format(chunk, header);
    }
    return fail("the WAV file ends before its samples begin");
}

bool write_endless_wav_header(FILE *file, const wav_header *header)
{
    static const uint32_t tags[] = {[LINEAR] = TAG_PCM, [MU_LAW] = TAG_MU_LAW, [A_LAW] = TAG_A_LAW};
    unsigned char bytes[] =
        "RIFF\xff\xff\xff\xffWAVEfmt \x10\0\0\0................data\xff\xff\xff\xff";
    uint32_t frame_size = (uint32_t)(header->channels * header->samples->bits / 8);
    put(bytes + 20, 2, header->samples->is_float ? TAG_FLOAT : tags[header->samples->law]);
    put(bytes + 22, 2, (uint32_t)header->channels);
    put(bytes + 24, 4, (uint32_t)header->rate);
    put(bytes + 28, 4, (uint32_t)header->rate * frame_size);
    put(bytes + 32, 2, frame_size);
    put(bytes + 34, 2, (uint32_t)header->samples->bits);
    return write_bytes(file, bytes, sizeof bytes - 1);
}
