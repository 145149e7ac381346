#include "live.h"

#include <math.h>
#include <speex/speex_resampler.h>
#include <stdlib.h>
#include <string.h>

/* Aliases are 100 dB down, for a delay of 48 samples at the lower rate. */
enum { QUALITY = 6 };
/* Rounding lets each resampler run a frame ahead or behind. */
enum { SLACK = 2 };

/* What lies between the device's blocks and the stream's interleaved frames, in one direction. */
typedef struct side {
    int channels, rate;
    uint32_t capacity, held; /* frames */
    float *blocks, *frames;
    SpeexResamplerState *resampler; /* NULL at the device's rate */
} side;

struct live {
    phasor_stream *stream;
    uint32_t block;
    int device_rate;
    side in, out;
    int64_t lead,
        silence_left; /* frames that are played first, so that the output never runs dry */
};

static bool open_side(const live *l, side *s, int channels, int rate)
{
    *s = (side){.channels = channels, .rate = rate};
    if (!channels)
        return true;
    s->capacity = (uint32_t)ceil((double)l->block * rate / l->device_rate) +
                  (rate == l->device_rate ? 0 : SLACK);
    s->blocks = calloc(l->block + s->capacity, channels * sizeof(float));
    if (!s->blocks)
        return false;
    s->frames = s->blocks + (size_t)l->block * channels;
    if (rate == l->device_rate)
        return true;
    const bool is_input = s == &l->in;
    s->resampler = speex_resampler_init(channels, is_input ? l->device_rate : rate,
                                        is_input ? rate : l->device_rate, QUALITY, NULL);
    if (s->resampler)
        (is_input ? speex_resampler_set_output_stride
                  : speex_resampler_set_input_stride)(s->resampler, channels);
    return s->resampler;
}

live *live_create(phasor_stream *stream, int block, int device_rate, int input_rate,
                  int output_rate, int output_channels)
{
    const phasor_stream_info *info = phasor_stream_inspect(stream);
    live *l = malloc(sizeof *l);
    if (!l)
        return NULL;
    *l = (live){.stream = stream, .block = block, .device_rate = device_rate};
    if (!open_side(l, &l->in, (int)info->channels, input_rate) ||
        !open_side(l, &l->out, output_channels, output_rate)) {
        live_free(l);
        return NULL;
    }
    const int64_t wait = info->latency + (l->in.resampler ? SLACK : 0);
    l->lead =
        (wait * output_rate + input_rate - 1) / input_rate + (l->out.resampler ? 2 * SLACK : 0);
    l->silence_left = l->lead;
    return l;
}

static void close_side(const side *s)
{
    if (s->resampler)
        speex_resampler_destroy(s->resampler);
    free(s->blocks);
}

void live_free(live *l)
{
    if (!l)
        return;
    close_side(&l->in);
    close_side(&l->out);
    free(l);
}

float *live_input(const live *l)
{
    return l->in.blocks;
}

float *live_output(const live *l)
{
    return l->out.blocks;
}

static double resampling_delay(const side *s, int rate_into_it)
{
    return s->resampler ? speex_resampler_get_input_latency(s->resampler) / (double)rate_into_it
                        : 0;
}

double live_latency(const live *l)
{
    const double wait = l->out.channels
                            ? (double)l->lead / l->out.rate
                            : (double)phasor_stream_inspect(l->stream)->latency / l->in.rate;
    return resampling_delay(&l->in, l->device_rate) + wait + resampling_delay(&l->out, l->out.rate);
}

/* One NaN from another node would stay in the resampler, and have the stream refuse the block. */
static phasor_status *take_block(live *l)
{
    side *in = &l->in;
    for (size_t i = 0; i < (size_t)l->block * in->channels; i++)
        in->blocks[i] = isfinite(in->blocks[i]) ? in->blocks[i] : 0;
    uint32_t made = 0;
    for (size_t channel = 0; channel < (size_t)in->channels; channel++) {
        const float *block = in->blocks + channel * l->block;
        uint32_t taken = l->block;
        made = in->capacity;
        if (in->resampler)
            speex_resampler_process_float(in->resampler, channel, block, &taken,
                                          in->frames + channel, &made);
        for (size_t i = 0; !in->resampler && i < made; i++)
            in->frames[i * in->channels + channel] = block[i];
    }
    return phasor_stream_push(l->stream, in->frames, made);
}

static void top_up(live *l)
{
    side *out = &l->out;
    float *end = out->frames + (size_t)out->held * out->channels;
    const size_t room = out->capacity - out->held;
    const size_t silent =
        (size_t)(l->silence_left < (int64_t)room ? l->silence_left : (int64_t)room);
    memset(end, 0, room * out->channels * sizeof *end);
    l->silence_left -= (int64_t)silent;
    out->held +=
        silent + phasor_stream_pull(l->stream, 0, end + silent * out->channels, room - silent);
}

static void give_block(live *l)
{
    side *out = &l->out;
    top_up(l);
    uint32_t taken = 0;
    for (size_t channel = 0; channel < (size_t)out->channels; channel++) {
        float *block = out->blocks + channel * l->block;
        uint32_t made = l->block;
        taken = out->held;
        if (out->resampler)
            speex_resampler_process_float(out->resampler, channel, out->frames + channel, &taken,
                                          block, &made);
        for (size_t i = 0; !out->resampler && i < made; i++)
            block[i] = out->frames[i * out->channels + channel];
        memset(block + made, 0, (l->block - made) * sizeof *block);
    }
    out->held -= taken;
    memmove(out->frames, out->frames + (size_t)taken * out->channels,
            (size_t)out->held * out->channels * sizeof(float));
}

phasor_status *live_process(live *l)
{
    phasor_status *status = take_block(l);
    if (!status && l->out.channels)
        give_block(l);
    return status;
}
