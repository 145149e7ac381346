#include "formats/sound/wav_header.h"

#include <string.h>

enum { TAG_PCM = 1, TAG_FLOAT = 3, TAG_A_LAW = 6, TAG_MU_LAW = 7, TAG_EXTENSIBLE = 0xfffe };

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
    uint32_t tag = little_endian(chunk, 2) == TAG_EXTENSIBLE ? little_endian(chunk + 24, 2)
                                                             : little_endian(chunk, 2);
    uint32_t bits = (little_endian(chunk + 14, 2) + 7) / 8 * 8;
    char name[16];
    (void)snprintf(name, sizeof name, "%c%ule", tag == TAG_FLOAT ? 'f' : 's', bits);
    if (tag == TAG_PCM || tag == TAG_FLOAT)
        header->samples = find_encoding(bits == 8 ? "u8" : name);
    else if (tag == TAG_A_LAW || tag == TAG_MU_LAW)
        header->samples = find_encoding(tag == TAG_A_LAW ? "alaw" : "mulaw");
    header->channels = (int)little_endian(chunk + 2, 2);
    header->rate = (int)(little_endian(chunk + 4, 4) & INT32_MAX);
    if (little_endian(chunk + 12, 2) > (uint32_t)header->channels * bits / 8)
        header->samples = NULL; /* each sample is padded */
}

static int64_t long_size(const unsigned char *bytes)
{
    return (int64_t)(little_endian(bytes + 4, 4) & 0xfffffff) << 32 | little_endian(bytes, 4);
}

bool read_wav_header(FILE *file, const unsigned char start[RIFF_SIZE], wav_header *header)
{
    *header = (wav_header){0};
    int64_t riff_size = little_endian(start + 4, 4), long_data_size = 0, passed = 4;
    for (unsigned char head[8]; fread(head, 1, sizeof head, file) == sizeof head;) {
        int64_t size = little_endian(head + 4, 4);
        passed += sizeof head;
        if (!memcmp(head, "data", 4)) {
            header->data_size = size == UINT32_MAX && long_data_size ? long_data_size : size;
            if (!is_placeholder(riff_size) || header->data_size >> 30)
                header->size_after_data = riff_size - passed - header->data_size;
            return (header->channels && header->rate) || fail("the WAV header is damaged");
        }
        unsigned char chunk[40] = {0};
        int byte;
        for (int64_t i = 0; i < size + size % 2 && (byte = getc(file)) != EOF; i++, passed++)
            if (i < (int64_t)sizeof chunk)
                chunk[i] = (unsigned char)byte;
        if (!memcmp(head, "fmt ", 4))
            parse_format(chunk, header);
        if (!memcmp(head, "ds64", 4)) {
            riff_size = long_size(chunk);
            long_data_size = long_size(chunk + 8);
        }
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
