#include "stream_settings.h"

#include <string.h>

#include "model.h"

bool read_stream_settings(arena *memory, const options *given, phasor_stream_options *settings)
{
    settings->chunk = given->chunk > 0 ? given->chunk : 0;
    settings->context = given->context;
    settings->delay = given->delay;
    if (!given->stft)
        return true;
    char *rest = arena_format(memory, "%s", given->stft);
    const char *size = strsep(&rest, ":"), *hop = strsep(&rest, ":");
    settings->stft_window = rest ? rest : "hann";
    if (hop && parse_count(size, &settings->stft_size) && parse_count(hop, &settings->stft_hop) &&
        settings->stft_hop > 0 && settings->stft_hop <= settings->stft_size)
        return true;
    return fail("--stft takes a size, a hop up to that size and a window, as in 512:256:hann, "
                "not '%s'",
                given->stft);
}

/* Either name may hold "=" too. */
static bool read_link(arena *memory, const phasor_model *model, const char *text,
                      phasor_stream_link *link)
{
    const char *output = NULL, *input = NULL;
    for (const char *sign = strchr(text, '='); sign; sign = strchr(sign + 1, '=')) {
        *link =
            (phasor_stream_link){arena_format(memory, "%.*s", (int)(sign - text), text), sign + 1};
        if (find_output(model, link->output) && find_input(model, link->input))
            return true;
        if (find_output(model, link->output)) {
            output = link->output;
            input = link->input;
        }
    }
    if (output)
        return fail("--state %s: the model has no input '%s'; its inputs are %s", text, input,
                    port_names(memory, model, phasor_model_input));
    return fail("--state %s: the model has no output '%.*s'; its outputs are %s", text,
                (int)strcspn(text, "="), text, port_names(memory, model, phasor_model_output));
}

bool read_state_links(arena *memory, const options *given, const phasor_model *model,
                      phasor_stream_options *settings)
{
    phasor_stream_link *links = ARENA_NEW(memory, phasor_stream_link, given->states.count);
    for (size_t i = 0; i < given->states.count; i++)
        TRY(read_link(memory, model, given->states.words[i], &links[i]));
    settings->links = links;
    settings->link_count = given->states.count;
    return true;
}

bool has_stft(const phasor_model *model, const phasor_stream_options *settings)
{
    return settings->stft_size || phasor_model_metadata(model, "stream.stft_size");
}

bool create_stream(phasor_session *session, const phasor_stream_options *settings,
                   phasor_stream **stream)
{
    static const struct {
        const char *cause, *remedy;
    } remedies[] = {
        {"needs a chunk size", "give --chunk N"},
        {"is ambiguous", "give --state OUT=IN for each pair"},
        {"is not set", "give -i NAME=FILE|NUMBER, or --state OUT=IN if it is state"},
        {"needs a first value", "give -i NAME=FILE"},
        {",2], does not take frames", "a model of spectra needs --stft N:HOP:WINDOW"},
        {"does not take frames",
         "a file's channels or columns make a frame, and --column picks them"},
        {"after a context of", "--chunk and --context must add up to that"},
        {"takes one channel", "--column picks one"},
    };
    if (succeeded(phasor_stream_create(session, settings, stream)))
        return true;
    for (size_t i = 0; i < COUNT(remedies); i++)
        if (strstr(failure(), remedies[i].cause))
            return fail("%s; %s", failure(), remedies[i].remedy);
    return false;
}
