#include "stream/settings.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static phasor_stream_options copy_options(ph_trap *trap, const phasor_stream_options *given)
{
    phasor_stream_options options = PHASOR_STREAM_OPTIONS_INIT;
    if (!given)
        return options;
    if (given->size < offsetof(phasor_stream_options, join) + sizeof given->join)
        ph_throwf(trap, PHASOR_INVALID_ARGUMENT,
                  "stream options must start from PHASOR_STREAM_OPTIONS_INIT");
    memcpy(&options, given, given->size < sizeof options ? given->size : sizeof options);
    for (size_t i = sizeof options; i < given->size; i++)
        if (((const char *)given)[i])
            ph_throwf(trap, PHASOR_UNSUPPORTED, "an option is set that Phasor %s does not have",
                      phasor_version());
    return options;
}

static void settle(ph_region *region, const phasor_model *model, const char *name, int64_t unset,
                   int64_t *setting)
{
    const char *text = phasor_model_metadata(model, ph_region_format(region, "stream.%s", name));
    if (*setting == unset && text) {
        if (!*text || text[strspn(text, "0123456789")])
            ph_throwf(region->trap, PHASOR_INVALID_MODEL,
                      "the model's stream.%s, '%s', is not a whole number", name, text);
        *setting = strtoll(text, NULL, 10);
    }
    if (*setting < unset)
        ph_throwf(region->trap, PHASOR_INVALID_ARGUMENT,
                  "the stream's %s, %" PRId64 ", is negative", name, *setting);
    if (*setting > PH_MAX_STREAM_EXTENT)
        ph_throwf(region->trap, PHASOR_LIMIT_EXCEEDED,
                  "the stream's %s, %" PRId64 ", is past the limit of %d", name, *setting,
                  PH_MAX_STREAM_EXTENT);
}

size_t ph_stated_links(ph_region *region, const phasor_model *model,
                       const phasor_stream_link **links)
{
    const char *text = phasor_model_metadata(model, "stream.links");
    PH_LIST(phasor_stream_link) list = {0};
    char *rest = ph_region_string(region, text ? text : "");
    while (*(rest += strspn(rest, ", \n"))) {
        char *pair = rest;
        rest += strcspn(rest, ", \n");
        if (*rest)
            *rest++ = '\0';
        char *sign = strchr(pair, '=');
        if (!sign)
            ph_throwf(region->trap, PHASOR_INVALID_MODEL,
                      "the model's stream.links holds '%s', which is not OUTPUT=INPUT", pair);
        *sign = '\0';
        PH_APPEND(region, list, (phasor_stream_link){pair, sign + 1});
    }
    *links = list.items;
    return list.count;
}

static void settle_stft(ph_region *region, const phasor_model *model, phasor_stream_options *stft)
{
    settle(region, model, "stft_size", 0, &stft->stft_size);
    settle(region, model, "stft_hop", 0, &stft->stft_hop);
    if (!stft->stft_window)
        stft->stft_window = phasor_model_metadata(model, "stream.stft_window");
    if (!stft->stft_size && !stft->stft_hop && !stft->stft_window)
        return;
    if (stft->stft_size < 4 || stft->stft_hop < 1 || stft->stft_hop > stft->stft_size)
        ph_throwf(region->trap, PHASOR_INVALID_ARGUMENT,
                  "an STFT needs a size of 4 or more and a hop from 1 to that size, not %" PRId64
                  " and %" PRId64,
                  stft->stft_size, stft->stft_hop);
    if (stft->channels > 1)
        ph_throwf(region->trap, PHASOR_INVALID_ARGUMENT,
                  "an STFT takes one channel, and the signal has %" PRId64, stft->channels);
    stft->stft_window = ph_region_string(region, stft->stft_window ? stft->stft_window : "hann");
}

phasor_stream_options ph_stream_settings(ph_region *region, const phasor_model *model,
                                         const phasor_stream_options *given)
{
    phasor_stream_options options = copy_options(region->trap, given);
    settle(region, model, "channels", 0, &options.channels);
    settle(region, model, "chunk", 0, &options.chunk);
    settle(region, model, "context", -1, &options.context);
    settle(region, model, "delay", -1, &options.delay);
    int64_t separate = options.separate != 0;
    settle(region, model, "separate", 0, &separate);
    options.separate = separate || options.context >= 0;
    settle_stft(region, model, &options);
    if (options.link_count && !options.links)
        ph_throwf(region->trap, PHASOR_INVALID_ARGUMENT, "the stream's links are NULL");
    if (!options.link_count)
        options.link_count = ph_stated_links(region, model, &options.links);
    options.join |= options.delay >= 0 || options.stft_size;
    options.context = ph_max(options.context, 0);
    options.delay = ph_max(options.delay, 0);
    return options;
}
