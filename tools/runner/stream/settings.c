#include "stream/settings.h"

#include <inttypes.h>
#include <string.h>

#include "model/catalogue.h"
#include "model/model.h"

bool read_stream_settings(arena *memory, const options *given, phasor_stream_options *settings)
{
    settings->chunk = given->chunk > 0 ? given->chunk : 0;
    settings->context = given->context;
    settings->delay = given->delay;
    settings->separate = given->separate;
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

/* Models that take features carry n_fft too. */
static bool takes_spectra(const phasor_port *port, int64_t size)
{
    bool has_bins = false, has_parts = false;
    for (int axis = 0; axis < port->rank; axis++) {
        has_bins |= port->shape[axis] == size / 2 + 1;
        has_parts |= port->shape[axis] == 2;
    }
    return has_bins && has_parts;
}

static bool read_sherpa_stft(const phasor_model *model, known_model *known)
{
    const char *size = phasor_model_metadata(model, "n_fft"),
               *hop = phasor_model_metadata(model, "hop_length");
    const char *window = phasor_model_metadata(model, "window_type"),
               *length = phasor_model_metadata(model, "window_length");
    int64_t stft_size, stft_hop;
    if (!size || !hop || !window || !parse_count(size, &stft_size) ||
        !parse_count(hop, &stft_hop) || !takes_spectra(phasor_model_input(model, 0), stft_size))
        return true;
    if (length && strcmp(length, size) != 0)
        return fail(
            "the model's window_length, %s, is not its n_fft, %s, and a stream has no such STFT",
            length, size);
    known->name = known->name ? known->name : "this model";
    known->stft_size = stft_size;
    known->stft_hop = stft_hop;
    known->stft_window = strcmp(window, "hann_sqrt") ? window : "sqrt-hann";
    return true;
}

bool add_known_settings(arena *memory, const phasor_model *model, double rate, bool is_samples,
                        phasor_stream_options *settings)
{
    known_model known = find_in_catalogue(memory, model, rate);
    const char *added = "";
    if (is_samples && !has_stft(model, settings)) {
        TRY(read_sherpa_stft(model, &known));
        settings->stft_size = known.stft_size;
        settings->stft_hop = known.stft_hop;
        settings->stft_window = known.stft_window;
        if (known.stft_size)
            added = arena_format(memory, " --stft %" PRId64 ":%" PRId64 ":%s", known.stft_size,
                                 known.stft_hop, known.stft_window);
    }
    const struct {
        const char *name;
        int64_t *setting, known, unset;
    } counts[] = {{"chunk", &settings->chunk, known.chunk, 0},
                  {"context", &settings->context, known.context, -1},
                  {"delay", &settings->delay, known.delay, -1}};
    for (size_t i = 0; i < COUNT(counts); i++) {
        if (*counts[i].setting != counts[i].unset || counts[i].known == counts[i].unset ||
            phasor_model_metadata(model, arena_format(memory, "stream.%s", counts[i].name)))
            continue;
        *counts[i].setting = counts[i].known;
        added = arena_format(memory, "%s --%s %" PRId64, added, counts[i].name, counts[i].known);
    }
    if (*added)
        note("settings for %s:%s", known.name, added);
    return true;
}

bool has_state(arena *memory, const options *given, const phasor_model *model)
{
    phasor_stream_link *links;
    size_t count;
    return !find_links(memory, model, &links, &count) || count || given->states.count;
}

static const char whole_signal[] = "needs the whole signal";

bool needs_whole_signal(void)
{
    const char *advice = strstr(failure(), "; with `separate`");
    if (advice)
        set_failure("%.*s", (int)(advice - failure()), failure());
    return strstr(failure(), whole_signal);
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
        {whole_signal, "--separate calls the model on each chunk alone"},
    };
    if (succeeded(phasor_stream_create(session, settings, stream)))
        return true;
    (void)needs_whole_signal();
    for (size_t i = 0; i < COUNT(remedies); i++)
        if (strstr(failure(), remedies[i].cause))
            return fail("%s; %s", failure(), remedies[i].remedy);
    return false;
}
