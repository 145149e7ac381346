#include "inspect/stream_info.h"

#include <string.h>

#include "inputs/inputs.h"
#include "inputs/rates.h"
#include "stream/inputs.h"
#include "stream/settings.h"

/* Whatever their values, such inputs seldom change how a model goes through time. */
static bool bind_others(input_set *values, phasor_session *session)
{
    const double rate = model_rate(values);
    const phasor_port *port;
    for (size_t i = 1; (port = phasor_model_input(values->model, i)); i++) {
        if (has_free_time(port) || port->is_sequence)
            continue;
        TRY(add_number(values, port,
                       port != find_rate_input(values->model) ? 1
                       : rate > 0                             ? rate
                                                              : 16000) &&
            bind_value(session, &values->values[values->count - 1]));
    }
    return true;
}

static json_t *output_json(const phasor_stream_output_info *output)
{
    return json_pack("{so s[II] sI sI}", "name", json_text(output->name), "rate",
                     (json_int_t)output->rate.count, (json_int_t)output->rate.per, "lookahead",
                     (json_int_t)output->lookahead, "state_size", (json_int_t)output->state_size);
}

/* Returns whether they stream exactly. */
static bool describe_outputs(phasor_session *session, const char *const *names, json_t *list)
{
    phasor_stream_options settings = PHASOR_STREAM_OPTIONS_INIT;
    settings.chunk = 1;
    settings.outputs = names;
    phasor_stream *stream;
    const bool is_made = succeeded(phasor_stream_create(session, &settings, &stream));
    const bool is_exact = is_made && phasor_stream_inspect(stream)->is_exact;
    for (size_t i = 0; is_exact && names[i]; i++)
        json_array_append_new(list, output_json(phasor_stream_output(stream, i)));
    if (!is_made && !names[1] && needs_whole_signal())
        json_array_append_new(
            list, json_pack("{so so}", "name", json_text(*names), "reason", json_text(failure())));
    phasor_stream_free(stream);
    return is_exact;
}

json_t *stream_json(arena *memory, const options *given, phasor_model *model)
{
    enum { MOST_SINGLE_TRIES = 8 };
    input_set values = {memory, model, given, .count = 0};
    const phasor_port *first = phasor_model_input(model, 0);
    phasor_session *session = NULL;
    word_list names = {0};
    json_t *list = json_array();
    for (size_t i = 0; i < phasor_model_output_count(model); i++)
        add_word(memory, &names, phasor_model_output(model, i)->name);
    add_word(memory, &names, NULL);
    if (first && has_free_time(first) && !has_state(memory, given, model) &&
        open_session(model, given, &session) && bind_others(&values, session)) {
        phasor_session_set_timeout(session, given->timeout > 0 ? given->timeout : 2);
        const bool is_done = describe_outputs(session, names.words, list) || names.count == 2;
        for (size_t i = 0; !is_done && names.words[i] && i < MOST_SINGLE_TRIES; i++)
            (void)describe_outputs(session, (const char *[]){names.words[i], NULL}, list);
    }
    phasor_session_free(session);
    if (json_array_size(list))
        return list;
    json_decref(list);
    return json_null();
}

static json_int_t number_at(const json_t *output, const char *key)
{
    return json_integer_value(json_object_get(output, key));
}

void print_stream(const json_t *outputs)
{
    if (json_array_size(outputs))
        printf("\nas a stream, in frames of the first input\n");
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        const json_t *output = json_array_get(outputs, i), *rate = json_object_get(output, "rate");
        const char *name = json_string_value(json_object_get(output, "name"));
        if (!rate)
            print_line(stdout, "  %-24s %s", name,
                       json_string_value(json_object_get(output, "reason")));
        else
            print_line(stdout,
                       "  %-24s rate %" JSON_INTEGER_FORMAT "/%" JSON_INTEGER_FORMAT
                       ", look-ahead %" JSON_INTEGER_FORMAT ", state %" JSON_INTEGER_FORMAT
                       " bytes",
                       name, json_integer_value(json_array_get(rate, 0)),
                       json_integer_value(json_array_get(rate, 1)), number_at(output, "lookahead"),
                       number_at(output, "state_size"));
    }
}
