#include "formats/sound/wav_header.h"

#include <string.h>

enum { TAG_PCM = 1, TAG_FLOAT = 3, TAG_A_LAW = 6, TAG_MU_LAW = 7 };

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
            return header->format_size || fail("the WAV header is damaged");
        }
        unsigned char chunk[sizeof header->format] = {0};
        int byte;
        for (int64_t i = 0; i < size + size % 2 && (byte = getc(file)) != EOF; i++, passed++)
            if (i < (int64_t)sizeof chunk)
                chunk[i] = (unsigned char)byte;
        if (!memcmp(head, "fmt ", 4)) {
            header->format_size = size < (int64_t)sizeof chunk ? (size_t)size : sizeof chunk;
            memcpy(header->format, chunk, sizeof chunk);
        }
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
