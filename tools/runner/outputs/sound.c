#include "outputs/sound.h"

#include <math.h>
#include <string.h>

#include "inputs/rates.h"

static size_t longest_axis(const phasor_tensor *tensor)
{
    size_t longest = 0;
    for (size_t axis = 1; axis < tensor->rank; axis++)
        longest = tensor->shape[axis] >= tensor->shape[longest] ? axis : longest;
    return longest;
}

static int64_t length_of(const phasor_tensor *tensor)
{
    return tensor->rank && phasor_tensor_count(tensor) ? tensor->shape[longest_axis(tensor)] : 0;
}

/* The first signal, else a first input that could be one. NULL if there is neither. */
static const phasor_tensor *signal_of(const input_set *inputs)
{
    const phasor_port *first = phasor_model_input(inputs->model, 0);
    const value *input = inputs->signal ? inputs->signal
                         : first        ? find_value(inputs, first->name)
                                        : NULL;
    bool is_signal = input && !input->is_sequence && is_sample_type(input->tensors->type) &&
                     length_of(input->tensors);
    return is_signal ? input->tensors : NULL;
}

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

/* The output's length where the signals are silence of this length. */
static bool try_length(const input_set *inputs, phasor_session *session, const char *name,
                       int64_t length, int64_t *output_length)
{
    for (size_t i = 0; i < inputs->count; i++) {
        value input = inputs->values[i];
        if (!input.is_sequence && length_of(input.tensors) == length_of(signal_of(inputs))) {
            int64_t shape[MAX_RANK];
            phasor_tensor silence = *input.tensors;
            memcpy(shape, silence.shape, silence.rank * sizeof *shape);
            shape[longest_axis(&silence)] = length;
            void *data = new_tensor(inputs->memory, silence.type, silence.rank, shape, &silence);
            TRY(data);
            memset(data, 0, phasor_tensor_count(&silence) * phasor_type_size(silence.type));
            input = tensor_value(inputs->memory, input.name, silence);
        }
        TRY(bind_value(session, &input));
    }
    phasor_tensor output;
    TRY(succeeded(phasor_session_run(session)) &&
        succeeded(phasor_session_get_output(session, name, &output)));
    *output_length = length_of(&output);
    return true;
}

/* How many more samples one more second gives. Unlike the ratio of lengths, that is not misled by
 * padding, cropping or a tail. */
static bool measure_rate(const input_set *inputs, phasor_model *model, const char *name,
                         double rate, double *measured)
{
    int64_t second = llround(fmin(rate, 1e6)), first, next;
    phasor_session *session = NULL;
    bool done = open_session(model, inputs->given, &session) &&
                try_length(inputs, session, name, second, &first) &&
                try_length(inputs, session, name, 2 * second, &next);
    phasor_session_free(session);
    *measured = done ? (double)(next - first) * rate / (double)second : 0;
    return done;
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

double sound_rate(const input_set *inputs, phasor_model *model, const result *output)
{
    if (inputs->given->output_rate > 0)
        return inputs->given->output_rate;
    double rate = inputs->rate > 0 ? inputs->rate : model_rate(inputs), measured;
    const phasor_tensor *signal = signal_of(inputs);
    if (rate == 0 || !signal || !length_of(&output->tensor))
        return rate;
    double growth = (double)length_of(&output->tensor) / (double)length_of(signal), changed;
    if (fabs(growth - 1) < 0.02 || (!inputs->is_audio && are_features(channels_of(signal), growth)))
        return rate;
    if (!measure_rate(inputs, model, output->name, rate, &measured))
        changed = likely_rate(rate, rate * growth, 0.002);
    else if (measured <= 0 || (changed = likely_rate(rate, measured, 0.04)) == 0)
        changed = measured;
    if (changed < 1 || changed == rate)
        return rate;
    note("'%s' is written at %g Hz, as the model changes the rate from %g Hz (--output-rate sets "
         "another)",
         output->name, rint(changed), rate);
    return rint(changed);
}
