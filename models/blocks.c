#include "blocks.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Constants ---- */

phasor_value *real(phasor_builder *b, double value)
{
    return phasor_add_scalar(b, PHASOR_FLOAT32, value);
}

phasor_value *integer(phasor_builder *b, int64_t value)
{
    return phasor_add_scalar(b, PHASOR_INT64, (double)value);
}

phasor_value *table(phasor_builder *b, int64_t rows, int64_t columns,
                    double (*entry)(int64_t row, int64_t column))
{
    const int64_t shape[] = {rows, columns};
    phasor_tensor tensor = {PHASOR_FLOAT32, rows ? 2 : 1, rows ? shape : shape + 1, NULL};
    int64_t count = (int64_t)phasor_tensor_count(&tensor);
    /* The builder reports a tensor with no data. */
    float *entries = calloc((size_t)count, sizeof *entries);
    for (int64_t i = 0; entries && i < count; i++)
        entries[i] = (float)entry(i / columns, i % columns);
    tensor.data = entries;
    phasor_value *constant = phasor_add_constant(b, &tensor);
    free(entries);
    return constant;
}

static phasor_value *mel_bank_node(phasor_builder *b, int rate, int n_fft, int n_mels)
{
    return OP("MelFilterBank", integer(b, rate), integer(b, n_fft), integer(b, n_mels));
}

/* Runs MelFilterBank here and now, since other runtimes lack it. If that fails, the model gets the
 * node itself, and so names the cause when it is loaded. */
phasor_value *mel_bank(phasor_builder *b, int rate, int n_fft, int n_mels)
{
    phasor_builder *scratch = phasor_builder_create("bank", OPSET);
    phasor_add_output(scratch, "bank", PHASOR_FLOAT32, NULL,
                      mel_bank_node(scratch, rate, n_fft, n_mels));
    phasor_model *model = NULL;
    phasor_session *session = NULL;
    phasor_tensor bank;
    phasor_status *status = phasor_builder_load(scratch, NULL, &model);
    status = status ? status : phasor_session_create(model, &session);
    status = status ? status : phasor_session_run(session);
    status = status ? status : phasor_session_get_output(session, "bank", &bank);
    phasor_value *value =
        status ? mel_bank_node(b, rate, n_fft, n_mels) : phasor_add_constant(b, &bank);
    phasor_status_free(status);
    phasor_session_free(session);
    phasor_model_free(model);
    phasor_builder_free(scratch);
    return value;
}

/* ---- What an output means ---- */

void describe(phasor_builder *b, const char *key, const char *format, ...)
{
    char text[2 * sizeof(axis_text)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    phasor_builder_metadata(b, key, text);
}

axis_text bands_axis(int count, double (*hertz)(int band))
{
    axis_text axis = {"{\"name\":\"frequency\",\"unit\":\"Hz\",\"values\":["};
    for (int band = 0; band < count; band++) {
        const size_t used = strlen(axis.json);
        snprintf(axis.json + used, sizeof axis.json - used, "%.0f%s", hertz(band),
                 band + 1 < count ? "," : "]}");
    }
    return axis;
}

/* ---- Nodes ---- */

phasor_value *audio_input(phasor_builder *b)
{
    return phasor_add_input(b, "audio", PHASOR_FLOAT32, "[batch,samples]");
}

phasor_value *reduce(phasor_builder *b, const char *op, phasor_value *x, const int64_t *axes,
                     size_t count)
{
    return phasor_set_ints(OP(op, x), "axes", axes, count);
}

phasor_value *slice(phasor_builder *b, phasor_value *x, int64_t axis, int64_t start, int64_t end)
{
    return OP("Slice", x, INTS(start), INTS(end), INTS(axis));
}

phasor_value *extent(phasor_builder *b, phasor_value *x, int64_t axis)
{
    return OP("Gather", OP("Shape", x), integer(b, axis));
}

phasor_value *listed(phasor_builder *b, phasor_value *scalar)
{
    return OP("Unsqueeze", scalar, INTS(0));
}

phasor_value *pad_ends(phasor_builder *b, phasor_value *x, phasor_value *before,
                       phasor_value *after, const char *mode)
{
    phasor_value *pads = OP("Concat", INTS(0), listed(b, before), INTS(0), listed(b, after));
    return phasor_set_string(OP("Pad", x, phasor_set_int(pads, "axis", 0)), "mode", mode);
}

static int common_divisor(int m, int n)
{
    return n ? common_divisor(n, m % n) : m;
}

/* Gathers whole blocks of samples, so that the indices stay few. */
phasor_value *frames_of(phasor_builder *b, phasor_value *x, int size, int hop)
{
    int block = common_divisor(size, hop);
    phasor_value *count = OP("Div", extent(b, x, 1), integer(b, block));
    phasor_value *used = listed(b, OP("Mul", count, integer(b, block)));
    phasor_value *shape = OP("Concat", INTS(0), listed(b, count), INTS(block));
    phasor_value *blocks =
        OP("Reshape", OP("Slice", x, INTS(0), used, INTS(1)), phasor_set_int(shape, "axis", 0));
    phasor_value *starts =
        OP("Range", integer(b, 0), OP("Sub", count, integer(b, size / block - 1)),
           integer(b, hop / block));
    phasor_value *offsets = OP("Range", integer(b, 0), integer(b, size / block), integer(b, 1));
    phasor_value *indices = OP("Add", OP("Unsqueeze", starts, INTS(1)), offsets);
    return OP("Reshape", phasor_set_int(OP("Gather", blocks, indices), "axis", 1),
              INTS(0, 0, size));
}

phasor_value *spectra_of(phasor_builder *b, phasor_value *frames, phasor_value *length)
{
    phasor_value *dft = OP("DFT", OP("Unsqueeze", frames, INTS(3)), length);
    return phasor_set_int(phasor_set_int(dft, "axis", 2), "onesided", 1);
}

phasor_value *power_of(phasor_builder *b, phasor_value *spectrum)
{
    return phasor_set_int(OP("ReduceSum", OP("Mul", spectrum, spectrum), INTS(-1)), "keepdims", 0);
}

phasor_value *scaled_log10(phasor_builder *b, phasor_value *x, double least, double factor)
{
    return OP("Mul", OP("Log", OP("Max", x, real(b, least))), real(b, factor / log(10)));
}

phasor_value *power_spectrogram(phasor_builder *b, phasor_value *audio, int n_fft, int hop,
                                const char *pad_mode)
{
    phasor_value *padded =
        phasor_set_string(OP("Pad", audio, INTS(0, n_fft / 2, 0, n_fft / 2)), "mode", pad_mode);
    phasor_value *spectrum = OP("STFT", OP("Unsqueeze", padded, INTS(2)), integer(b, hop),
                                OP("HannWindow", integer(b, n_fft)), integer(b, n_fft));
    return phasor_set_ints(OP("Transpose", power_of(b, spectrum)), "perm", PHASOR_INTS(0, 2, 1));
}
