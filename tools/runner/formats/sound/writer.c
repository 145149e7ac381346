/* WAV, FLAC, Ogg, Opus, MP3 and raw samples, through libsndfile. */
#include "config.h"

#include "formats/sound/writer.h"

#ifdef HAVE_SNDFILE

#include <errno.h>
#include <math.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "formats/sound/sndfile_io.h"
#include "formats/sound/wav_header.h"

enum { MAX_CHANNELS = 1024 };

typedef struct container {
    const char *name;
    int format;      /* with its codec, if it has no choice of encodings */
    bool needs_file; /* as it goes back to its start */
    int rates[10];   /* if it takes only some, in rising order */
} container;

static const container containers[] = {
    {"wav", SF_FORMAT_WAV, false, {0}},
    {"flac", SF_FORMAT_FLAC, true, {0}},
    {"ogg", SF_FORMAT_OGG | SF_FORMAT_VORBIS, false, {0}},
    {"opus", SF_FORMAT_OGG | SF_FORMAT_OPUS, false, {8000, 12000, 16000, 24000, 48000}},
    {"mp3",
     SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III,
     true,
     {8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000}},
};

/* NULL for raw samples. */
static const container *container_of(const output_file *output)
{
    for (size_t i = 0; i < COUNT(containers); i++)
        if (!strcasecmp(output->kind, containers[i].name))
            return &containers[i];
    return NULL;
}

double nearest_sound_rate(const output_file *output, double wanted)
{
    const container *kind = container_of(output);
    if (!kind || !*kind->rates)
        return wanted;
    const int *rate = kind->rates;
    while (*rate < wanted && rate[1])
        rate++;
    return *rate;
}

/* A FILE as libsndfile sees it. Raw samples and Ogg are written in order, so a pipe will do. */
typedef struct channel {
    FILE *file;
    bool is_in_order;
    sf_count_t position;
} channel;

static sf_count_t channel_size(void *context)
{
    const channel *io = context;
    struct stat status;
    if (io->is_in_order)
        return 0;
    (void)fflush(io->file);
    return fstat(fileno(io->file), &status) ? 0 : status.st_size;
}

static sf_count_t channel_tell(void *context)
{
    const channel *io = context;
    return io->is_in_order ? io->position : ftello(io->file);
}

static sf_count_t channel_seek(sf_count_t offset, int whence, void *context)
{
    const channel *io = context;
    return io->is_in_order || !fseeko(io->file, offset, whence) ? channel_tell(context) : -1;
}

static sf_count_t channel_read(void *bytes, sf_count_t size, void *context)
{
    channel *io = context;
    size = (sf_count_t)fread(bytes, 1, (size_t)size, io->file);
    io->position += size;
    return size;
}

static sf_count_t channel_write(const void *bytes, sf_count_t size, void *context)
{
    channel *io = context;
    size = (sf_count_t)fwrite(bytes, 1, (size_t)size, io->file);
    io->position += size;
    return size;
}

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
    if ((int64_t)total * (to->samples->bits / 8) >= to->size_limit - to->io.position)
        return fail("a WAV file holds at most 4 GiB; write FLAC");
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
    return true;
}

static bool close_sink(sink *self, bool complete)
{
    audio_sink *to = (audio_sink *)self;
    if (complete && !to->io.position) /* an empty FLAC or Ogg file has no header yet */
        sf_command(to->sound, SFC_UPDATE_HEADER_NOW, NULL, 0);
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

static bool choose_format(const output_file *output, const container *kind, audio_sink *to,
                          SF_INFO *info)
{
    const bool is_lossy = kind && kind->format & SF_FORMAT_SUBMASK;
    if (!kind && !output->encoding)
        return fail("raw PCM needs its encoding, as in --output-format s16le");
    if (is_lossy && output->encoding)
        return fail("a .%s file is compressed, so it cannot hold %s", output->kind,
                    output->encoding);
    if (kind && kind->needs_file && output->is_pipe)
        return fail("%s cannot be written to a pipe; WAV, Ogg, Opus and raw PCM can",
                    is_lossy ? "MP3" : "FLAC");
    TRY(check_layout(&to->layout, kind));
    to->samples = find_encoding(is_lossy ? "f32le" : output->encoding ? output->encoding : "s16le");
    *info = (SF_INFO){.samplerate = kind ? (int)lrint(to->layout.rate) : 1,
                      .channels = (int)to->layout.columns,
                      .format = kind ? kind->format : raw_format_of(to->samples)};
    info->format |= is_lossy ? 0 : subtype_of(to->samples);
    return !kind || (!to->samples->is_big_endian && sf_format_check(info)) ||
           fail("a .%s file cannot hold %d channels%s%s", output->kind, info->channels,
                is_lossy ? "" : " of ", is_lossy ? "" : to->samples->name);
}

bool open_sound_sink(arena *memory, const output_file *output, const row_layout *layout,
                     sink **opened)
{
    const container *kind = container_of(output);
    const bool is_wave = kind && kind->format == SF_FORMAT_WAV;
    audio_sink *to = ARENA_NEW(memory, audio_sink, 1);
    *to = (audio_sink){{write_rows, close_sink},
                       {output->file, .is_in_order = output->is_pipe || !kind},
                       .label = output->label,
                       .layout = *layout,
                       .size_limit = is_wave && !output->is_pipe ? UINT32_MAX : INT64_MAX};
    SF_INFO info;
    TRY(choose_format(output, kind, to, &info));
    if (is_wave && output->is_pipe) {
        info.format = raw_format_of(to->samples);
        TRY(write_endless_wav_header(
            output->file, &(wav_header){to->samples, info.channels, .rate = info.samplerate}));
    }
    SF_VIRTUAL_IO calls = {channel_size, channel_seek, channel_read, channel_write, channel_tell};
    if (!open_sound(calls, &to->io, SFM_WRITE, &info, &to->sound))
        return ferror(output->file) && fail("%s", strerror(errno));
    *opened = &to->base;
    return true;
}

#endif
