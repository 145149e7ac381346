/* Sound that libsndfile reads. */
#include "config.h"

#include "formats/sound/readers.h"

#ifdef HAVE_SNDFILE

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "formats/sound/sndfile_io.h"

typedef struct plain_source {
    source base;
    SNDFILE *sound;
    bool has_16_bits;
    damage *damage;
    part *bytes; /* or NULL */
    int64_t frames_read;
} plain_source;

/* The commonest samples. libsndfile's own conversion shows beside a small model. */
static sf_count_t read_16_bits(const plain_source *from, double *frames, size_t capacity)
{
    short samples[BLOCK_SAMPLES];
    size_t channels = from->base.channels, most = BLOCK_SAMPLES / channels, i = 0;
    sf_count_t got =
        sf_readf_short(from->sound, samples, (sf_count_t)(capacity < most ? capacity : most));
    size_t count = got > 0 ? (size_t)got * channels : 0;
    for (; i + VECTOR_RUN <= count; i += VECTOR_RUN)
        for (size_t k = 0; k < VECTOR_RUN; k++)
            frames[i + k] = samples[i + k] * 0x1p-15;
    for (; i < count; i++)
        frames[i] = samples[i] * 0x1p-15;
    return got;
}

/* libsndfile stops at the length in a header, or at the file's end, and says nothing of either. */
static void check_end(const plain_source *from)
{
    enum { MOST_TRAILING_BYTES = 128 };
    const part *bytes = from->bytes;
    if (bytes->kind == PART_FLAC && from->frames_read < from->base.length)
        report_damage(from->damage, "it is cut short: it holds %" PRId64 " of %" PRId64 " samples",
                      from->frames_read, from->base.length);
    if (bytes->kind == PART_OTHER && bytes->size - bytes->position > MOST_TRAILING_BYTES)
        report_damage(from->damage,
                      "it goes on for %" PRId64 " bytes past the length in its header",
                      bytes->size - bytes->position);
}

static bool read_frames(source *self, double *frames, size_t capacity, size_t *count)
{
    plain_source *from = (plain_source *)self;
    /* Asked for more, it would read past the samples and hide where they end. */
    int64_t left = self->length - from->frames_read;
    capacity = from->bytes && left > 0 && (uint64_t)left < capacity ? (size_t)left : capacity;
    sf_count_t got = from->has_16_bits ? read_16_bits(from, frames, capacity)
                                       : sf_readf_double(from->sound, frames, (sf_count_t)capacity);
    *count = got > 0 ? (size_t)got : 0;
    from->frames_read += (int64_t)*count;
    if (sf_error(from->sound))
        report_damage(from->damage, "it is damaged or cut short (%s)", sf_strerror(from->sound));
    if (!*count && from->bytes)
        check_end(from);
    return true;
}

static void close_source(source *self)
{
    sf_close(((plain_source *)self)->sound);
}

static plain_source *new_source(arena *memory, SNDFILE *sound, const SF_INFO *info, damage *found)
{
    plain_source *from = ARENA_NEW(memory, plain_source, 1);
    *from = (plain_source){{read_frames, close_source, .channels = (size_t)info->channels,
                            .rate = info->samplerate,
                            .length = info->frames < (int64_t)1 << 40 ? info->frames : 0},
                           sound,
                           (info->format & SF_FORMAT_SUBMASK) == SF_FORMAT_PCM_16,
                           .damage = found};
    return from;
}

/* ---- Samples, which libsndfile takes as raw and endless, and only ever in order ---- */

static sf_count_t samples_size(void *samples)
{
    (void)samples;
    return INT64_MAX / 16;
}

static sf_count_t samples_tell(void *samples)
{
    (void)samples;
    return 0;
}

static sf_count_t samples_seek(sf_count_t offset, int whence, void *samples)
{
    (void)offset, (void)whence;
    return samples_tell(samples);
}

static sf_count_t samples_read(void *bytes, sf_count_t size, void *samples)
{
    return (sf_count_t)read_wav_samples(samples, bytes, (size_t)size);
}

bool open_samples(arena *memory, wav_samples *samples, source **opened)
{
    const wav_header *header = &samples->header;
    SF_VIRTUAL_IO calls = {samples_size, samples_seek, samples_read, NULL, samples_tell};
    SF_INFO info = {
        .samplerate = 1, .channels = header->channels, .format = raw_format_of(header->samples)};
    SNDFILE *sound;
    TRY(open_sound(calls, samples, SFM_READ, &info, &sound));
    *opened = &new_source(memory, sound, &info, samples->damage)->base;
    (*opened)->rate = header->rate;
    (*opened)->length = samples->input->size / (header->channels * header->samples->bits / 8);
    return true;
}

/* ---- Files with headers ---- */

static sf_count_t part_size(void *bytes)
{
    return ((part *)bytes)->size;
}

static sf_count_t part_tell(void *bytes)
{
    return ((part *)bytes)->position;
}

static sf_count_t part_seek(sf_count_t offset, int whence, void *bytes)
{
    return seek_part(bytes, offset, whence);
}

static sf_count_t part_read(void *block, sf_count_t size, void *bytes)
{
    return (sf_count_t)read_part(bytes, block, (size_t)size);
}

static const SF_VIRTUAL_IO part_calls = {part_size, part_seek, part_read, NULL, part_tell};

/* From a file that has just that chunk, and no samples. */
bool read_wav_format(wav_header *header)
{
    static const char *const encodings[] = {"u8",    "s16le", "s24le", "s32le",
                                            "f32le", "f64le", "mulaw", "alaw"};
    enum { START = 20, END = 8, FRAME_SIZE = 12 };
    unsigned char wav[START + sizeof header->format + END] = "RIFF\0\0\0\0WAVEfmt ";
    const size_t size = header->format_size / 2 * 2;
    wav[4] = (unsigned char)(START + size);
    wav[START - 4] = (unsigned char)size;
    memcpy(wav + START, header->format, size);
    memcpy(wav + START + size, "data", sizeof "data");
    part bytes = {.file = fmemopen(wav, sizeof wav, "r"), .size = (int64_t)(START + size + END)};
    if (!bytes.file)
        return fail("%s", strerror(errno));
    SF_INFO info = {0};
    SNDFILE *sound;
    if (open_sound(part_calls, &bytes, SFM_READ, &info, &sound))
        sf_close(sound);
    (void)fclose(bytes.file);
    header->channels = info.channels;
    header->rate = info.samplerate;
    for (size_t i = 0; sound && i < COUNT(encodings); i++) {
        const encoding *samples = find_encoding(encodings[i]);
        const bool is_padded = little_endian(header->format + FRAME_SIZE, 2) >
                               (uint32_t)(info.channels * samples->bits / 8);
        if (subtype_of(samples) == (info.format & SF_FORMAT_SUBMASK) && !is_padded)
            header->samples = samples;
    }
    return true;
}

/* It cuts MPEG audio short, and gives MATLAB's arrays a rate of its own making. */
static bool is_read_rightly(int kind)
{
    int container = kind & SF_FORMAT_TYPEMASK, codec = kind & SF_FORMAT_SUBMASK;
    return container != SF_FORMAT_MAT4 && container != SF_FORMAT_MAT5 &&
           (codec < SF_FORMAT_MPEG_LAYER_I || codec > SF_FORMAT_MPEG_LAYER_III);
}

bool open_plain_part(arena *memory, part *bytes, source **opened)
{
    SF_INFO info = {0};
    SNDFILE *sound;
    bytes->position = 0;
    TRY(open_sound(part_calls, bytes, SFM_READ, &info, &sound));
    if (!is_read_rightly(info.format)) {
        sf_close(sound);
        return fail("its samples need FFmpeg's libraries");
    }
    plain_source *from = new_source(memory, sound, &info, bytes->damage);
    from->bytes = bytes;
    *opened = &from->base;
    return true;
}

#endif
