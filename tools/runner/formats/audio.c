/* Audio, through libsndfile. */
#include "config.h"

#include "formats/wav_header.h"

#define AUDIO_NAMES "wav flac raw pcm"

#ifdef HAVE_SNDFILE

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <sndfile.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { MAX_CHANNELS = 1024, BLOCK_SAMPLES = 4096 };

/* A FILE as libsndfile sees it. Raw samples are only ever taken in order, so a pipe will do. */
typedef struct channel {
    FILE *file;
    bool is_raw;
    sf_count_t raw_size, raw_position;
} channel;

static sf_count_t channel_size(void *context)
{
    const channel *io = context;
    struct stat status;
    if (io->is_raw)
        return io->raw_size;
    (void)fflush(io->file);
    return fstat(fileno(io->file), &status) ? 0 : status.st_size;
}

static sf_count_t channel_tell(void *context)
{
    const channel *io = context;
    return io->is_raw ? io->raw_position : ftello(io->file);
}

static sf_count_t channel_seek(sf_count_t offset, int whence, void *context)
{
    const channel *io = context;
    return io->is_raw || !fseeko(io->file, offset, whence) ? channel_tell(context) : -1;
}

static sf_count_t channel_read(void *bytes, sf_count_t size, void *context)
{
    channel *io = context;
    size = (sf_count_t)fread(bytes, 1, (size_t)size, io->file);
    io->raw_position += size;
    return size;
}

static sf_count_t channel_write(const void *bytes, sf_count_t size, void *context)
{
    channel *io = context;
    size = (sf_count_t)fwrite(bytes, 1, (size_t)size, io->file);
    io->raw_position += size;
    return size;
}

static bool open_sound(channel *io, int mode, SF_INFO *info, SNDFILE **sound)
{
    /* libsndfile keeps the reason for a failure to open in a global. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    SF_VIRTUAL_IO calls = {channel_size, channel_seek, channel_read, channel_write, channel_tell};
    pthread_mutex_lock(&lock);
    *sound = sf_open_virtual(&calls, mode, info, io);
    if (!*sound && sf_error(NULL) == SF_ERR_UNRECOGNISED_FORMAT && mode == SFM_READ)
        set_failure("not audio, CSV, .npy, .npz or .pb; for raw PCM, give --input-format");
    else if (!*sound)
        set_failure("%s", ferror(io->file) ? strerror(errno) : sf_strerror(NULL));
    pthread_mutex_unlock(&lock);
    return *sound != NULL;
}

static int subtype_of(const encoding *samples)
{
    static const int integers[] = {SF_FORMAT_PCM_S8, SF_FORMAT_PCM_16, SF_FORMAT_PCM_24,
                                   SF_FORMAT_PCM_32};
    if (samples->law)
        return samples->law == MU_LAW ? SF_FORMAT_ULAW : SF_FORMAT_ALAW;
    if (samples->is_float)
        return samples->bits == 32 ? SF_FORMAT_FLOAT : SF_FORMAT_DOUBLE;
    return samples->is_unsigned ? SF_FORMAT_PCM_U8 : integers[samples->bits / 8 - 1];
}

static int raw_format_of(const encoding *samples)
{
    return SF_FORMAT_RAW | subtype_of(samples) |
           (samples->is_big_endian ? SF_ENDIAN_BIG : SF_ENDIAN_LITTLE);
}

/* ---- Reading ---- */

typedef struct audio_source {
    source base;
    channel io;
    SNDFILE *sound;
    const char *label;
    bool has_16_bits;
    int64_t frames_due; /* if the file states its exact length */
} audio_source;

/* The commonest samples. libsndfile's own conversion shows beside a small model. */
static sf_count_t read_16_bits(const audio_source *from, double *frames, size_t capacity)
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

static bool read_frames(source *self, double *frames, size_t capacity, size_t *count)
{
    audio_source *from = (audio_source *)self;
    sf_count_t got = from->has_16_bits ? read_16_bits(from, frames, capacity)
                                       : sf_readf_double(from->sound, frames, (sf_count_t)capacity);
    *count = got > 0 ? (size_t)got : 0;
    if (ferror(from->io.file))
        return fail("%s", strerror(errno));
    if (sf_error(from->sound))
        return fail("the audio is damaged: %s", sf_strerror(from->sound));
    from->frames_due -= (int64_t)*count;
    if (!*count && from->frames_due > 0) {
        warn("%s is cut short: it holds %" PRId64 " of %" PRId64 " samples", from->label,
             self->length - from->frames_due, self->length);
        from->frames_due = 0;
    }
    return true;
}

static void close_source(source *self)
{
    sf_close(((audio_source *)self)->sound);
}

/* Whether a file is a WAV file with no length, and then is left at its samples. */
static bool is_endless_wav(const input_file *input, channel *io, wav_header *header)
{
    unsigned char start[RIFF_SIZE];
    if (fread(start, 1, sizeof start, io->file) == sizeof start && is_wav(start) &&
        read_wav_header(io->file, header)) {
        off_t position = ftello(io->file);
        int64_t left = channel_size(io) - position;
        /* libsndfile finds the true length of RF64, and of a file as large as a placeholder. */
        bool is_rf64 = start[1] == 'F' && left > 0, is_huge = left >> 30 == 2 || left >> 30 == 3;
        if (header->data_size < 0 && header->samples && !is_rf64 && !is_huge)
            return !fseeko(io->file, position, SEEK_SET);
        if (header->data_size > left)
            warn("%s is cut short: it holds %" PRId64 " of %" PRId64 " bytes of samples",
                 input->label, left, header->data_size);
    }
    (void)fseeko(io->file, 0, SEEK_SET);
    return false;
}

static bool find_samples(const input_file *input, channel *io, wav_header *header)
{
    io->is_raw = input->encoding || input->riff_was_read;
    if (input->encoding) {
        *header = (wav_header){find_encoding(input->encoding), (int)input->channels, 1, -1};
    } else if (input->riff_was_read) {
        TRY(read_wav_header(io->file, header));
        if (!header->samples)
            return fail("a WAV pipe cannot hold compressed samples; give the file's name");
    } else {
        io->is_raw = is_endless_wav(input, io, header);
    }
    return true;
}

static bool open_source(arena *memory, const input_file *input, source **opened)
{
    audio_source *from = ARENA_NEW(memory, audio_source, 1);
    from->io.file = input->file;
    wav_header header = {0};
    SF_INFO info = {0};
    TRY(find_samples(input, &from->io, &header));
    if (from->io.is_raw && header.samples) {
        from->io.raw_size = header.data_size < 0 ? INT64_MAX / 16 : header.data_size;
        info = (SF_INFO){.samplerate = header.rate,
                         .channels = header.channels,
                         .format = raw_format_of(header.samples)};
    }
    TRY(open_sound(&from->io, SFM_READ, &info, &from->sound));
    from->base = (source){read_frames,
                          close_source,
                          .channels = (size_t)info.channels,
                          .rate = input->encoding ? 0 : info.samplerate,
                          .length = info.frames < (int64_t)1 << 40 ? info.frames : 0,
                          .is_audio = true};
    from->label = input->label;
    from->has_16_bits = (info.format & SF_FORMAT_SUBMASK) == SF_FORMAT_PCM_16;
    if ((info.format & SF_FORMAT_TYPEMASK) == SF_FORMAT_FLAC)
        from->frames_due = from->base.length;
    *opened = &from->base;
    return true;
}

/* ---- Writing ---- */

typedef struct audio_sink {
    sink base;
    channel io;
    SNDFILE *sound;
    const char *label;
    const encoding *samples;
    row_layout layout;
    size_t clipped, not_numbers;
    double peak;
    int64_t size_limit;
} audio_sink;

/* An int16 output is PCM, as an int16 input is. */
static void load_samples(audio_sink *to, const void *rows, size_t first, size_t count,
                         double *samples)
{
    phasor_type type = to->layout.type;
    double peak = to->peak, scale = type == PHASOR_INT16 ? 0x1p-15 : 1;
    size_t clipped = 0;
    for (size_t i = 0; i < count; i++) {
        double sample = type == PHASOR_FLOAT32 ? ((const float *)rows)[first + i]
                                               : scale * (double)get_element(type, rows, first + i);
        if (isnan(sample)) {
            to->not_numbers++;
            sample = 0;
        }
        clipped += fabs(sample) > 1;
        peak = fabs(sample) > peak ? fabs(sample) : peak;
        samples[i] = sample;
    }
    to->clipped += clipped;
    to->peak = peak;
}

/* libsndfile takes integers with full scale at 2^31, and would cut off the bits that do not fit.
 * In the two laws it gives the lowest integer the wrong sign. */
static void round_samples(const encoding *stored, const double *samples, size_t count,
                          int *integers)
{
    int bits = stored->law ? 16 : stored->bits;
    double scale = ldexp(1, bits - 1), lowest = stored->law ? 1 - scale : -scale;
    long step = 1L << (32 - bits);
    for (size_t i = 0; i < count; i++) {
        double level = samples[i] * scale;
        level = level < lowest ? lowest : level;
        integers[i] = (int)(lrint(level < scale - 1 ? level : scale - 1) * step);
    }
}

static bool write_rows(sink *self, const void *rows, size_t count)
{
    audio_sink *to = (audio_sink *)self;
    size_t total = count * to->layout.columns;
    size_t step = BLOCK_SAMPLES - BLOCK_SAMPLES % to->layout.columns;
    for (size_t first = 0; first < total; first += step) {
        double floats[BLOCK_SAMPLES];
        int integers[BLOCK_SAMPLES];
        size_t size = total - first < step ? total - first : step;
        load_samples(to, rows, first, size, floats);
        if (!to->samples->is_float)
            round_samples(to->samples, floats, size, integers);
        sf_count_t written = to->samples->is_float
                                 ? sf_write_double(to->sound, floats, (sf_count_t)size)
                                 : sf_write_int(to->sound, integers, (sf_count_t)size);
        if (written != (sf_count_t)size)
            return fail("%s", ferror(to->io.file) ? strerror(errno) : sf_strerror(to->sound));
    }
    return to->io.raw_position < to->size_limit ||
           fail("a WAV file holds at most 4 GiB; write FLAC");
}

static bool close_sink(sink *self, bool complete)
{
    audio_sink *to = (audio_sink *)self;
    if (complete)
        sf_command(to->sound, SFC_UPDATE_HEADER_NOW, NULL, 0); /* an empty FLAC file has none yet */
    int error = sf_close(to->sound);
    if (complete && to->clipped)
        warn("%s: %zu samples %s (the peak is %.3g)", to->label, to->clipped,
             to->samples->is_float ? "will clip when played" : "were clipped", to->peak);
    if (complete && to->not_numbers)
        warn("%s: %zu samples were NaN, and are written as silence", to->label, to->not_numbers);
    return !complete || !error || fail("%s", sf_error_number(error));
}

static bool check_layout(const row_layout *layout, bool needs_rate)
{
    if (layout->columns < 1 || layout->columns > MAX_CHANNELS)
        return fail("'%s' would have %zu channels, so it is not audio", layout->name,
                    layout->columns);
    if (!is_sample_type(layout->type))
        return fail("'%s' is %s, so it is not audio", layout->name, phasor_type_name(layout->type));
    if (needs_rate && layout->rate == 0)
        return fail("the sample rate is unknown: give --rate");
    if (needs_rate && (fabs(layout->rate - rint(layout->rate)) > 1e-6 || layout->rate > INT32_MAX))
        return fail("'%s' has %g values a second, which is no sample rate; write .csv or .npy",
                    layout->name, layout->rate);
    return true;
}

static bool open_sink(arena *memory, const output_file *output, const row_layout *layout,
                      sink **opened)
{
    bool is_flac = !strcasecmp(output->kind, "flac"), is_wave = !strcasecmp(output->kind, "wav");
    if (!is_flac && !is_wave && !output->encoding)
        return fail("raw PCM needs its encoding, as in --output-format s16le");
    if (is_flac && output->is_pipe)
        return fail("FLAC cannot be written to a pipe; WAV and raw PCM can");
    TRY(check_layout(layout, is_flac || is_wave));
    audio_sink *to = ARENA_NEW(memory, audio_sink, 1);
    *to = (audio_sink){{write_rows, close_sink},
                       {output->file, .is_raw = output->is_pipe || (!is_flac && !is_wave)},
                       .label = output->label,
                       .samples = find_encoding(output->encoding ? output->encoding : "s16le"),
                       .layout = *layout,
                       .size_limit = is_wave && !output->is_pipe ? UINT32_MAX : INT64_MAX};
    SF_INFO info = {.samplerate = is_flac || is_wave ? (int)lrint(layout->rate) : 1,
                    .channels = (int)layout->columns,
                    .format = (is_flac ? SF_FORMAT_FLAC : SF_FORMAT_WAV) | subtype_of(to->samples)};
    if ((is_flac || is_wave) && (to->samples->is_big_endian || !sf_format_check(&info)))
        return fail("a .%s file cannot hold %zu channels of %s", output->kind, layout->columns,
                    to->samples->name);
    if (to->io.is_raw)
        info.format = raw_format_of(to->samples);
    if (to->io.is_raw && is_wave)
        TRY(write_endless_wav_header(
            output->file, &(wav_header){to->samples, info.channels, info.samplerate, -1}));
    TRY(open_sound(&to->io, SFM_WRITE, &info, &to->sound));
    *opened = &to->base;
    return true;
}

const format audio_format = {AUDIO_NAMES, .open_source = open_source, .open_sink = open_sink,
                             .is_audio = true};

#else

const format audio_format = {AUDIO_NAMES, .is_audio = true, .missing = "libsndfile"};

#endif
