/* Runs a streaming model live, from the microphone to the speaker, inside PortAudio's callback.
 *
 *     audio_callback MODEL [RATE [STFT_SIZE HOP WINDOW]]
 *     audio_callback gtcrn.onnx 16000 512 256 sqrt-hann
 *
 * All that allocates or locks is done before the callback starts. Enter ends the program. */
#include <phasor/stream.h>
#include <portaudio.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 128 };

typedef struct filter {
    phasor_stream *stream;
    size_t silence; /* samples to play before the model's, so that these never run short */
    phasor_status *error;
} filter;

static int process(const void *input, void *output, unsigned long count,
                   const PaStreamCallbackTimeInfo *time, PaStreamCallbackFlags flags, void *context)
{
    (void)time;
    (void)flags;
    filter *self = context;
    memset(output, 0, count * sizeof(float));
    self->error = phasor_stream_push(self->stream, input, count);
    if (self->error)
        return paAbort;
    size_t silent = self->silence < count ? self->silence : count;
    self->silence -= silent;
    phasor_stream_pull(self->stream, 0, (float *)output + silent, count - silent);
    return paContinue;
}

/* Meets the longest queue and each path through the model now, and not in the callback. */
static void warm_up(filter *self)
{
    const phasor_stream_info *info = phasor_stream_inspect(self->stream);
    float input[BLOCK] = {0}, output[BLOCK];
    self->silence = (size_t)info->latency;
    for (int64_t done = 0; done < 4 * (info->latency + BLOCK) && !self->error; done += BLOCK)
        process(input, output, BLOCK, NULL, 0, self);
    phasor_stream_reset(self->stream);
    self->silence = (size_t)info->latency;
}

static bool play(filter *self, double rate)
{
    const phasor_stream_info *info = phasor_stream_inspect(self->stream);
    const phasor_stream_output_info *result = phasor_stream_output(self->stream, 0);
    if (info->type != PHASOR_FLOAT32 || info->channels != 1 || result->type != PHASOR_FLOAT32 ||
        result->row_size != sizeof(float) || result->rows_per_call != info->step) {
        fprintf(stderr, "the model must turn one channel of float32 into another\n");
        return false;
    }
    warm_up(self);
    if (self->error)
        return false;

    PaStream *audio;
    PaError error;
    if ((error = Pa_Initialize()) ||
        (error = Pa_OpenDefaultStream(&audio, 1, 1, paFloat32, rate, BLOCK, process, self)) ||
        (error = Pa_StartStream(audio))) {
        fprintf(stderr, "%s\n", Pa_GetErrorText(error));
    } else {
        printf("%d samples of latency; press Enter to stop\n", (int)info->latency);
        fflush(stdout);
        getchar();
        Pa_StopStream(audio);
    }
    Pa_Terminate();
    return !error && !self->error;
}

int main(int argc, char **argv)
{
    if (argc != 2 && argc != 3 && argc != 6) {
        fprintf(stderr, "usage: audio_callback MODEL [RATE [STFT_SIZE HOP WINDOW]]\n");
        return 2;
    }
    phasor_options options = PHASOR_OPTIONS_INIT;
    options.flags = PHASOR_NO_OPENBLAS; /* which locks */
    phasor_stream_options settings = PHASOR_STREAM_OPTIONS_INIT;
    settings.join = true;
    if (argc == 6) {
        settings.stft_size = strtol(argv[3], NULL, 10);
        settings.stft_hop = strtol(argv[4], NULL, 10);
        settings.stft_window = argv[5];
    }

    phasor_model *model = NULL;
    phasor_session *session = NULL;
    filter self = {0};
    bool played = !(self.error = phasor_model_load(argv[1], &options, &model)) &&
                  !(self.error = phasor_session_create(model, &session)) &&
                  !(self.error = phasor_stream_create(session, &settings, &self.stream)) &&
                  play(&self, argc > 2 ? strtod(argv[2], NULL) : 16000);
    if (self.error)
        fprintf(stderr, "%s\n", phasor_status_message(self.error));
    phasor_status_free(self.error);
    phasor_stream_free(self.stream);
    phasor_session_free(session);
    phasor_model_free(model);
    return !played;
}
