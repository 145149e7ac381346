#include "outputs/sound.h"

#include <math.h>

#include "inputs/rates.h"
#include "outputs/growth.h"

static size_t channels_of(const phasor_tensor *tensor)
{
    size_t length = (size_t)length_of(tensor);
    return length ? phasor_tensor_count(tensor) / length : 0;
}

bool is_sound(const input_set *inputs, const result *output)
{
    const phasor_tensor *signal = signal_of(inputs), *tensor = &output->tensor;
    TRY(inputs->is_audio && signal && is_sample_type(tensor->type) && length_of(tensor));
    return output->is_signal ||
           ((channels_of(tensor) == 1 || channels_of(tensor) == channels_of(signal)) &&
            (double)length_of(tensor) >= LOWEST_SOUND_RATE * signal_seconds(inputs));
}

static void prefer_nearer(double candidate, double measured, double within, double *best)
{
    if (fabs(candidate / measured - 1) <= within &&
        fabs(candidate - measured) < fabs(*best - measured))
        *best = candidate;
}

/* A model that works in frames rounds its lengths. 0 if no likely rate is near. */
static double likely_rate(double rate, double measured, double usual_within)
{
    static const double usual[] = {8000,  11025, 12000, 16000, 22050,  24000, 32000,
                                   44100, 48000, 88200, 96000, 176400, 192000};
    double best = INFINITY;
    prefer_nearer(measured > rate ? rate * rint(measured / rate) : rate / rint(rate / measured),
                  measured, 0.04, &best);
    for (size_t i = 0; i < COUNT(usual); i++)
        prefer_nearer(usual[i], measured, usual_within, &best);
    return isfinite(best) ? best : 0;
}

static double sound_rate(const input_set *inputs, phasor_model *model, const result *output)
{
    double rate = inputs->rate > 0 ? inputs->rate : model_rate(inputs), measured;
    const phasor_tensor *signal = signal_of(inputs);
    if (rate == 0 || !signal || !length_of(&output->tensor))
        return rate;
    double growth = (double)length_of(&output->tensor) / (double)length_of(signal), changed;
    if (fabs(growth - 1) < 0.02 || (!inputs->is_audio && are_features(channels_of(signal), growth)))
        return rate;
    if (!measure_rate(inputs, model, output->name, -1, rate, &measured))
        changed = likely_rate(rate, rate * growth, 0.002);
    else if (measured <= 0 || (changed = likely_rate(rate, measured, 0.04)) == 0)
        changed = measured;
    if (changed < 1 || changed == rate)
        return rate;
    if (inputs->given->output_rate == 0)
        note(
            "'%s' is written at %.9g Hz, as the model changes the rate from %.9g Hz (--output-rate "
            "sets "
            "another)",
            output->name, rint(changed), rate);
    return rint(changed);
}

sound_rates settle_sound_rates(const input_set *inputs, double rate)
{
    const double stated = inputs->given->output_rate;
    const origin *file = inputs->origin;
    if (inputs->is_audio && rate > 0 && rate == inputs->rate && file)
        return (sound_rates){rate, stated > 0 ? stated : file->rate > 0 ? file->rate : rate, file};
    rate = stated > 0 ? stated : rate;
    return (sound_rates){rate, rate, NULL};
}

sound_rates sound_rates_of(const input_set *inputs, phasor_model *model, const result *output)
{
    return settle_sound_rates(inputs, sound_rate(inputs, model, output));
}
