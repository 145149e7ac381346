#include "outputs/growth.h"

#include <math.h>
#include <string.h>

static size_t longest_axis(const phasor_tensor *tensor)
{
    size_t longest = 0;
    for (size_t axis = 1; axis < tensor->rank; axis++)
        longest = tensor->shape[axis] >= tensor->shape[longest] ? axis : longest;
    return longest;
}

int64_t length_of(const phasor_tensor *tensor)
{
    return tensor->rank && phasor_tensor_count(tensor) ? tensor->shape[longest_axis(tensor)] : 0;
}

const phasor_tensor *signal_of(const input_set *inputs)
{
    const phasor_port *first = phasor_model_input(inputs->model, 0);
    const value *input = inputs->signal ? inputs->signal
                         : first        ? find_value(inputs, first->name)
                                        : NULL;
    bool is_signal = input && !input->is_sequence && is_sample_type(input->tensors->type) &&
                     length_of(input->tensors);
    return is_signal ? input->tensors : NULL;
}

/* The output's length where the signals are silence of this length. */
static bool try_length(const input_set *inputs, phasor_session *session, const char *name,
                       int along, int64_t length, int64_t *output_length)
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
    *output_length =
        along >= 0 && along < (int)output.rank ? output.shape[along] : length_of(&output);
    return true;
}

bool measure_rate(const input_set *inputs, phasor_model *model, const char *name, int along,
                  double rate, double *measured)
{
    int64_t second = llround(fmin(rate, 1e6)), first, next;
    phasor_session *session = NULL;
    bool done = open_session(model, inputs->given, &session) &&
                try_length(inputs, session, name, along, second, &first) &&
                try_length(inputs, session, name, along, 2 * second, &next);
    phasor_session_free(session);
    *measured = done ? (double)(next - first) * rate / (double)second : 0;
    return done;
}
