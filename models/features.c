/* Front ends for speech and audio models. */
#include "blocks.h"
#include "models.h"

/* Raises what lies more than `range` below the peak of its signal. */
static phasor_value *limit_range(phasor_builder *b, phasor_value *level, double range)
{
    phasor_value *peak = reduce(b, "ReduceMax", level, PHASOR_INTS(1, 2));
    return OP("Max", level, OP("Sub", peak, real(b, range)));
}

void build_log_mel(phasor_builder *b)
{
    enum { N_FFT = 400, HOP = 160, MELS = 80 };
    phasor_value *power = power_spectrogram(b, audio_input(b), N_FFT, HOP, "reflect");
    /* Whisper drops the last frame, so that 30 seconds give 3,000. */
    phasor_value *mel =
        OP("MatMul", mel_bank(b, SPEECH_RATE, N_FFT, MELS), slice(b, power, 2, 0, -1));
    phasor_value *level = limit_range(b, scaled_log10(b, mel, 1e-10, 1), 8);
    phasor_add_output(b, "log_mel", PHASOR_FLOAT32, "[batch,80,frames]",
                      OP("Mul", OP("Add", level, real(b, 4)), real(b, 0.25)));
}
