/* The signal blocks, which are made of public calls. */
#include <stdio.h>
#include <string.h>

#include "builder/builder.h"

static phasor_value *add_integer(phasor_builder *builder, int64_t value)
{
    return phasor_add_constant(builder, &(phasor_tensor){.type = PHASOR_INT64, .data = &value});
}

static phasor_value *add_number(phasor_builder *builder, double value)
{
    return phasor_add_scalar(builder, PHASOR_FLOAT64, value);
}

static phasor_value *with_string(phasor_value *node, const char *name, const char *value)
{
    return value ? phasor_set_string(node, name, value) : node;
}

static phasor_value *with_axes(phasor_value *node, const int64_t *axes, size_t count)
{
    return count ? phasor_set_ints(node, "axes", axes, count) : node;
}

/* The position of `function` among `names`. Any other fails the builder. */
static int choose(phasor_builder *builder, const char *function, const char *const *names,
                  size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!function || strcmp(function, names[i]) == 0)
            return (int)i;
    char allowed[64] = "";
    for (size_t i = 0; i < count; i++)
        snprintf(allowed + strlen(allowed), sizeof allowed - strlen(allowed), "%s'%s'",
                 i ? ", " : "", names[i]);
    ph_builder_fail(builder, "function is '%s', but must be one of %s", function, allowed);
    return 0;
}

#define CHOOSE(builder, function, ...)                                                             \
    choose(builder, function, PHASOR_LIST(const char *, __VA_ARGS__))

phasor_value *phasor_add_fftn(phasor_builder *builder, const char *function, phasor_value *x,
                              const int64_t *axes, size_t count)
{
    int kind = CHOOSE(builder, function, "fftn", "ifftn", "rfftn", "irfftn");
    phasor_value *node = with_axes(PHASOR_NODE(builder, "FFTN", x), axes, count);
    return phasor_set_int(phasor_set_int(node, "inverse", kind % 2), "onesided", kind / 2);
}

phasor_value *phasor_add_fft_shift(phasor_builder *builder, const char *function, phasor_value *x,
                                   const int64_t *axes, size_t count)
{
    int inverse = CHOOSE(builder, function, "fftshift", "ifftshift");
    return phasor_set_int(with_axes(PHASOR_NODE(builder, "FFTShift", x), axes, count), "inverse",
                          inverse);
}

phasor_value *phasor_add_fft_freq(phasor_builder *builder, const char *function, phasor_type type,
                                  int64_t n, double spacing)
{
    int onesided = CHOOSE(builder, function, "fftfreq", "rfftfreq");
    phasor_value *node =
        PHASOR_NODE(builder, "FFTFreq", add_integer(builder, n), add_number(builder, spacing));
    return phasor_set_int(phasor_set_int(node, "onesided", onesided), "output_datatype", type);
}

static phasor_value *with_framing(phasor_value *node, int64_t n_fft, int64_t hop_length,
                                  const char *window)
{
    phasor_set_int(node, "n_fft", n_fft);
    phasor_set_int(node, "hop_length", hop_length);
    return with_string(node, "window", window);
}

phasor_value *phasor_add_spectrogram(phasor_builder *builder, phasor_value *signal, int64_t n_fft,
                                     int64_t hop_length, const char *window, const char *output)
{
    phasor_value *node = PHASOR_NODE(builder, "Spectrogram", signal);
    return with_string(with_framing(node, n_fft, hop_length, window), "output", output);
}

phasor_value *phasor_add_istft(phasor_builder *builder, phasor_value *spectrogram, int64_t n_fft,
                               int64_t hop_length, const char *window, phasor_value *length)
{
    return with_framing(PHASOR_NODE(builder, "ISTFT", spectrogram, NULL, length), n_fft, hop_length,
                        window);
}

phasor_value *phasor_add_fft_convolve(phasor_builder *builder, phasor_value *in1, phasor_value *in2,
                                      const char *mode)
{
    return with_string(PHASOR_NODE(builder, "FFTConvolve", in1, in2), "mode", mode);
}

phasor_value *phasor_add_psd(phasor_builder *builder, phasor_value *spectrum, int64_t n)
{
    phasor_value *node = PHASOR_NODE(builder, "PSD", spectrum);
    return n ? phasor_set_int(node, "n", n) : node;
}

static phasor_value *add_estimate(phasor_builder *builder, const char *method, phasor_value *signal,
                                  double rate)
{
    return phasor_set_string(PHASOR_NODE(builder, "PSD", signal, add_number(builder, rate)),
                             "method", method);
}

phasor_value *phasor_add_welch(phasor_builder *builder, phasor_value *signal, double rate,
                               int64_t nperseg)
{
    return phasor_set_int(add_estimate(builder, "welch", signal, rate), "nperseg", nperseg);
}

phasor_value *phasor_add_periodogram(phasor_builder *builder, phasor_value *signal, double rate)
{
    return add_estimate(builder, "periodogram", signal, rate);
}

phasor_value *phasor_add_mel_filter_bank(phasor_builder *builder, phasor_type type, double rate,
                                         int64_t n_fft, int64_t n_mels, double fmin, double fmax)
{
    phasor_value *node =
        PHASOR_NODE(builder, "MelFilterBank", add_number(builder, rate),
                    add_integer(builder, n_fft), add_integer(builder, n_mels),
                    add_number(builder, fmin), add_number(builder, fmax == 0 ? rate / 2 : fmax));
    return phasor_set_int(node, "output_datatype", type);
}

void phasor_add_split_complex(phasor_builder *builder, phasor_value *z, phasor_value **real,
                              phasor_value **imaginary)
{
    phasor_value **parts[] = {real, imaginary};
    for (int i = 0; i < 2; i++)
        if (parts[i])
            *parts[i] = phasor_set_int(PHASOR_NODE(builder, "Gather", z, add_integer(builder, i)),
                                       "axis", -1);
}

static phasor_value *with_last_axis(phasor_builder *builder, phasor_value *x)
{
    enum { AXES_ARE_AN_INPUT = 13 };
    if (builder && builder->shop->opset < AXES_ARE_AN_INPUT)
        return phasor_set_ints(PHASOR_NODE(builder, "Unsqueeze", x), "axes", PHASOR_INTS(-1));
    return PHASOR_NODE(builder, "Unsqueeze", x, phasor_add_ints(builder, PHASOR_INTS(-1)));
}

phasor_value *phasor_add_join_complex(phasor_builder *builder, phasor_value *real,
                                      phasor_value *imaginary)
{
    phasor_value *node = PHASOR_NODE(builder, "Concat", with_last_axis(builder, real),
                                     with_last_axis(builder, imaginary));
    return phasor_set_int(node, "axis", -1);
}
