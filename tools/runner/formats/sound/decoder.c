/* Compressed sound, through FFmpeg. Its libraries are loaded only here, as that takes 0.1 s. */
#include "config.h"

#include "formats/sound/readers.h"

static bool refuse_unknown(void)
{
    return fail("not audio, CSV, .npy, .npz, .mat or .pb; for raw PCM, give --input-format");
}

#ifdef HAVE_FFMPEG

#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <libavutil/opt.h>
#include <math.h>
#include <string.h>

#include "support/late_library.h"

/* clang-format off */
#define FUNCTIONS(X) \
    X(av_find_best_stream) X(av_find_input_format) X(av_frame_alloc) X(av_frame_free) X(av_freep) \
    X(av_log_set_callback) X(av_malloc) X(av_opt_set) X(av_packet_alloc) X(av_packet_free) \
    X(av_packet_unref) X(av_probe_input_buffer2) X(av_read_frame) X(av_strerror) \
    X(avcodec_alloc_context3) X(avcodec_free_context) X(avcodec_open2) \
    X(avcodec_parameters_to_context) X(avcodec_receive_frame) X(avcodec_send_packet) \
    X(avformat_alloc_context) X(avformat_close_input) X(avformat_find_stream_info) \
    X(avformat_open_input) X(avio_alloc_context) X(avio_context_free)
/* clang-format on */

static struct {
    FUNCTIONS(LATE_FIELD)
} ffmpeg;

static late_library library = {"libavformat.so." AV_STRINGIFY(LIBAVFORMAT_VERSION_MAJOR),
                               (const char *const[]){FUNCTIONS(LATE_NAME) NULL}, &ffmpeg, false};

/* Only those that hold their own sound: a playlist would have FFmpeg open other files and hosts. */
static const char containers[] =
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dts,eac3,flac,flv,loas,matroska,mov,mp3,mpc,mpc8,mpeg,"
    "mpegts,mxf,nistsphere,nut,ogg,rm,shn,tak,truehd,tta,w64,wav,wv";

typedef struct decoder {
    source base;
    part *bytes;
    AVIOContext *io;
    AVFormatContext *container;
    const AVStream *stream;
    AVCodecContext *codec;
    AVPacket *packet;
    AVFrame *frame; /* with no samples at the end */
    int samples_used;
    int64_t frames_decoded;
} decoder;

/* A demuxer that skips damage or meets an early end says so only in FFmpeg's one global log. */
static _Thread_local const decoder *at_work;

static void watch_log(void *speaker, int level, const char *wording, va_list arguments)
{
    char text[200];
    if (level > AV_LOG_ERROR || !at_work || !speaker || speaker != at_work->container)
        return;
    (void)vsnprintf(text, sizeof text, wording, arguments);
    report_damage(at_work->bytes->damage, "it is damaged or cut short (%.*s)",
                  (int)strcspn(text, "\n"), text);
}

static short_text error_text(int error)
{
    short_text text;
    ffmpeg.av_strerror(error, text.chars, sizeof text.chars);
    return text;
}

static void report_error(const decoder *from, int error)
{
    report_damage(from->bytes->damage, "it is damaged or cut short (%s)", error_text(error).chars);
}

static int read_bytes(void *bytes, uint8_t *block, int size)
{
    size = (int)read_part(bytes, block, (size_t)size);
    return size ? size : AVERROR_EOF;
}

static int64_t seek_bytes(void *bytes, int64_t offset, int whence)
{
    return whence & AVSEEK_SIZE ? ((part *)bytes)->size
                                : seek_part(bytes, offset, whence & ~AVSEEK_FORCE);
}

static void send_packet(decoder *from)
{
    AVPacket *packet = from->packet;
    int error = ffmpeg.av_read_frame(from->container, packet);
    if (error < 0) {
        if (error != AVERROR_EOF)
            report_error(from, error);
        ffmpeg.avcodec_send_packet(from->codec, NULL);
        return;
    }
    if (packet->stream_index == from->stream->index && packet->size) {
        error = ffmpeg.avcodec_send_packet(from->codec, packet);
        if (error < 0 || packet->flags & AV_PKT_FLAG_CORRUPT)
            report_error(from, error < 0 ? error : AVERROR_INVALIDDATA);
    }
    ffmpeg.av_packet_unref(packet);
}

/* Ogg and MP4 state where the sound ends within the last frame, and FFmpeg does not always cut. */
static void trim_padding(decoder *from)
{
    const AVStream *stream = from->stream;
    AVFrame *frame = from->frame;
    int64_t room = from->bytes->most_frames - from->frames_decoded;
    from->frames_decoded += frame->nb_samples;
    if (from->bytes->most_frames && from->codec->codec_id == AV_CODEC_ID_VORBIS &&
        room < frame->nb_samples)
        frame->nb_samples = room > 0 ? (int)room : 0;
    if (strncmp(from->container->iformat->name, "mov", 3) != 0 || stream->duration <= 0 ||
        frame->pts == AV_NOPTS_VALUE)
        return;
    double start = stream->start_time == AV_NOPTS_VALUE ? 0 : (double)stream->start_time;
    double left = rint((start + (double)stream->duration - (double)frame->pts) *
                       av_q2d(stream->time_base) * frame->sample_rate);
    if (left > 0 && left < frame->nb_samples)
        frame->nb_samples = (int)left;
}

static void decode_frame(decoder *from)
{
    enum { MOST_ERRORS_IN_A_ROW = 100 };
    from->samples_used = 0;
    at_work = from;
    for (int errors = 0; errors < MOST_ERRORS_IN_A_ROW;) {
        int error = ffmpeg.avcodec_receive_frame(from->codec, from->frame);
        if (error == AVERROR_EOF || (!error && from->frame->nb_samples))
            break;
        if (error == AVERROR(EAGAIN)) {
            send_packet(from);
        } else if (error) {
            report_error(from, error);
            errors++;
        }
    }
    at_work = NULL;
    trim_padding(from);
}

/* Full scale is 1. */
static bool copy_channel(const AVFrame *frame, size_t channel, size_t first, size_t count,
                         double *samples)
{
    size_t channels = (size_t)frame->ch_layout.nb_channels;
#define COPY(name, type, zero, scale)                                                              \
    if (frame->format == AV_SAMPLE_FMT_##name || frame->format == AV_SAMPLE_FMT_##name##P) {       \
        bool is_planar = frame->format == AV_SAMPLE_FMT_##name##P;                                 \
        const void *data = frame->extended_data[is_planar ? channel : 0];                          \
        for (size_t i = first; i < first + count; i++, samples += channels)                        \
            *samples =                                                                             \
                (((const type *)data)[is_planar ? i : i * channels + channel] - (zero)) * (scale); \
        return true;                                                                               \
    }
    COPY(FLT, float, 0.0, 1)
    COPY(DBL, double, 0.0, 1)
    COPY(U8, uint8_t, 128.0, 0x1p-7)
    COPY(S16, int16_t, 0.0, 0x1p-15)
    COPY(S32, int32_t, 0.0, 0x1p-31)
    return fail("its samples are of a type that we do not read");
}

static bool read_frames(source *self, double *frames, size_t capacity, size_t *count)
{
    decoder *from = (decoder *)self;
    const AVFrame *frame = from->frame;
    if (frame->nb_samples && from->samples_used == frame->nb_samples)
        decode_frame(from);
    bool is_alike =
        frame->sample_rate == self->rate && (size_t)frame->ch_layout.nb_channels == self->channels;
    size_t left = is_alike ? (size_t)(frame->nb_samples - from->samples_used) : 0;
    size_t taken = left < capacity ? left : capacity;
    *count = 0;
    for (size_t channel = 0; taken && channel < self->channels; channel++)
        TRY(copy_channel(frame, channel, (size_t)from->samples_used, taken, frames + channel));
    from->samples_used += (int)(*count = taken);
    return true;
}

/* A broadcast may change its rate or its channels from one frame to the next. */
static bool take_layout(source *self, bool *is_found)
{
    const AVFrame *frame = ((decoder *)self)->frame;
    *is_found = frame->nb_samples > 0;
    if (!*is_found)
        return true;
    self->rate = frame->sample_rate;
    self->channels = (size_t)frame->ch_layout.nb_channels;
    return (self->rate > 0 && self->channels) || fail("the sound has no rate or no channels");
}

static void close_decoder(source *self)
{
    decoder *from = (decoder *)self;
    ffmpeg.av_frame_free(&from->frame);
    ffmpeg.av_packet_free(&from->packet);
    ffmpeg.avcodec_free_context(&from->codec);
    ffmpeg.avformat_close_input(&from->container);
    if (from->io)
        ffmpeg.av_freep(&from->io->buffer);
    ffmpeg.avio_context_free(&from->io);
}

static bool explain(const decoder *from, int error)
{
    const char *cause = from->bytes->damage->text;
    return *cause ? fail("%s", cause) : fail("it cannot be decoded (%s)", error_text(error).chars);
}

static bool open_container(decoder *from)
{
    enum { BLOCK_SIZE = 1 << 15 };
    unsigned char *block = ffmpeg.av_malloc(BLOCK_SIZE);
    from->bytes->position = 0;
    from->io = block ? ffmpeg.avio_alloc_context(block, BLOCK_SIZE, 0, from->bytes, read_bytes,
                                                 NULL, seek_bytes)
                     : NULL;
    if (!from->io)
        ffmpeg.av_freep(&block);
    if (!from->io || !(from->container = ffmpeg.avformat_alloc_context()) ||
        ffmpeg.av_opt_set(from->container, "format_whitelist", containers, 0) < 0 ||
        ffmpeg.av_opt_set(from->container, "protocol_whitelist", "none", 0) < 0)
        return fail("out of memory");
    const AVInputFormat *kind = NULL;
    if (from->bytes->demuxer)
        kind = ffmpeg.av_find_input_format(from->bytes->demuxer);
    else if (ffmpeg.av_probe_input_buffer2(from->io, &kind, "", NULL, 0, 0) <= AVPROBE_SCORE_RETRY)
        return refuse_unknown();
    from->container->pb = from->io;
    from->container->flags |= AVFMT_FLAG_CUSTOM_IO;
    int error = ffmpeg.avformat_open_input(&from->container, "", kind, NULL);
    if (error == AVERROR(EINVAL) && from->bytes->kind == PART_OTHER)
        return refuse_unknown();
    if (error >= 0)
        error = ffmpeg.avformat_find_stream_info(from->container, NULL);
    return error >= 0 || explain(from, error);
}

static bool open_codec(decoder *from)
{
    const AVCodec *codec;
    int index = ffmpeg.av_find_best_stream(from->container, AVMEDIA_TYPE_AUDIO, -1, -1, &codec, 0);
    if (index == AVERROR_STREAM_NOT_FOUND && !*from->bytes->damage->text)
        return fail("it has no sound track");
    if (index < 0)
        return explain(from, index);
    for (unsigned i = 0; i < from->container->nb_streams; i++)
        from->container->streams[i]->discard = (int)i == index ? AVDISCARD_DEFAULT : AVDISCARD_ALL;
    from->stream = from->container->streams[index];
    if (!(from->codec = ffmpeg.avcodec_alloc_context3(codec)) ||
        !(from->packet = ffmpeg.av_packet_alloc()) || !(from->frame = ffmpeg.av_frame_alloc()))
        return fail("out of memory");
    int error = ffmpeg.avcodec_parameters_to_context(from->codec, from->stream->codecpar);
    from->codec->pkt_timebase = from->stream->time_base;
    if (error >= 0)
        error = ffmpeg.avcodec_open2(from->codec, codec, NULL);
    return error >= 0 || explain(from, error);
}

static bool start(decoder *from)
{
    at_work = from;
    bool has_sound, is_open = open_container(from) && open_codec(from);
    at_work = NULL;
    TRY(is_open);
    decode_frame(from);
    TRY(take_layout(&from->base, &has_sound));
    if (!has_sound)
        return fail("%s", *from->bytes->damage->text ? from->bytes->damage->text
                                                     : "the file holds no samples");
    if (from->container->duration > 0 && from->container->duration < INT64_C(1) << 40)
        from->base.length =
            llround((double)from->container->duration / AV_TIME_BASE * from->base.rate);
    return true;
}

bool open_compressed_part(arena *memory, part *bytes, source **opened)
{
    if (!load_library(&library))
        return bytes->kind == PART_OTHER
                   ? refuse_unknown() || fail("%s; FFmpeg's libraries, which know more kinds of "
                                              "sound, are not installed",
                                              failure())
                   : fail_in("compressed sound needs FFmpeg's libraries");
    ffmpeg.av_log_set_callback(watch_log);
    decoder *from = ARENA_NEW(memory, decoder, 1);
    *from = (decoder){{read_frames, close_decoder, .next_part = take_layout}, .bytes = bytes};
    if (!start(from)) {
        close_decoder(&from->base);
        return false;
    }
    *opened = &from->base;
    return true;
}

#else

bool open_compressed_part(arena *memory, part *bytes, source **opened)
{
    (void)memory, (void)opened;
    if (bytes->kind == PART_OTHER)
        return refuse_unknown() ||
               fail("%s; onnx-runner was built without FFmpeg, which knows more kinds of sound",
                    failure());
    return bytes->kind == PART_COMPRESSED &&
           fail(
               "compressed sound needs FFmpeg's libraries, and onnx-runner was built without them");
}

#endif
