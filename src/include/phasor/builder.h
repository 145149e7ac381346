/* Build a graph in C, then run it as a model or save it as an ONNX file.
 *
 * No call needs checking but the last. The first failure is kept, later calls do nothing, and
 * phasor_builder_load, _save and _bytes report it. Arguments are copied. Values and subgraphs live
 * until the builder is freed. A builder has one caller at a time. */
#ifndef PHASOR_BUILDER_H
#define PHASOR_BUILDER_H

#include <phasor/phasor.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct phasor_builder phasor_builder;
typedef struct phasor_value phasor_value;

/* ONNX's operators take the form that they have in `opset`, from 7 to 29. */
PHASOR_API phasor_builder *phasor_builder_create(const char *name, int opset);
/* Takes NULL. Does nothing to a subgraph. */
PHASOR_API void phasor_builder_free(phasor_builder *builder);
/* Adds or replaces. */
PHASOR_API void phasor_builder_metadata(phasor_builder *builder, const char *key,
                                        const char *value);

/* ---- Inputs and outputs ----
 * A shape lists extents, names of free dimensions, and "?" for one with no name: "[batch,80,?]".
 * "[]" is a scalar, and "sequence[n,3]" a sequence of tensors. PHASOR_UNDEFINED and a NULL shape
 * leave them undeclared, which a saved file allows only in subgraphs. There a name may be NULL too.
 */

PHASOR_API phasor_value *phasor_add_input(phasor_builder *builder, const char *name,
                                          phasor_type type, const char *shape);
/* An input of the main graph that a session need not bind. It has its default's type. */
PHASOR_API phasor_value *phasor_add_optional_input(phasor_builder *builder, const char *name,
                                                   const char *shape,
                                                   const phasor_tensor *otherwise);
PHASOR_API void phasor_add_output(phasor_builder *builder, const char *name, phasor_type type,
                                  const char *shape, phasor_value *value);

/* ---- Constants ---- */

PHASOR_API phasor_value *phasor_add_constant(phasor_builder *builder, const phasor_tensor *tensor);
/* Of rank 0, converted to `type`. */
PHASOR_API phasor_value *phasor_add_scalar(phasor_builder *builder, phasor_type type, double value);
/* An int64 list, as shapes and axes are. */
PHASOR_API phasor_value *phasor_add_ints(phasor_builder *builder, const int64_t *values,
                                         size_t count);

/* ---- Nodes ---- */

/* Adds one of ONNX's operators or of ai.phasor's, and returns its first output. An input of NULL is
 * omitted. */
PHASOR_API phasor_value *phasor_add_node(phasor_builder *builder, const char *op,
                                         phasor_value *const *inputs, size_t count);
/* Output `index` of the same node, which has as many outputs as were asked for. */
PHASOR_API phasor_value *phasor_node_output(phasor_value *node, size_t index);

/* Each sets an attribute of the node that has `node` as an output, and returns `node`. */
PHASOR_API phasor_value *phasor_set_int(phasor_value *node, const char *name, int64_t value);
PHASOR_API phasor_value *phasor_set_float(phasor_value *node, const char *name, float value);
PHASOR_API phasor_value *phasor_set_string(phasor_value *node, const char *name, const char *value);
PHASOR_API phasor_value *phasor_set_ints(phasor_value *node, const char *name,
                                         const int64_t *values, size_t count);
PHASOR_API phasor_value *phasor_set_floats(phasor_value *node, const char *name,
                                           const float *values, size_t count);
PHASOR_API phasor_value *phasor_set_strings(phasor_value *node, const char *name,
                                            const char *const *values, size_t count);
PHASOR_API phasor_value *phasor_set_tensor(phasor_value *node, const char *name,
                                           const phasor_tensor *value);
PHASOR_API phasor_value *phasor_set_graph(phasor_value *node, const char *name,
                                          phasor_builder *subgraph);

/* A graph for an If, Loop, Scan or SequenceMap of `builder`. It may use the values of the graphs
 * around it. Finish it, then add the node. */
PHASOR_API phasor_builder *phasor_add_subgraph(phasor_builder *builder);

/* ---- Signal blocks ----
 * Each adds one node of ai.phasor, whose other attributes the calls above can set. A complex value
 * has a last dimension of 2. A string of NULL, or no axes, leaves the operator's default. */

/* `function` is "fftn", "ifftn", "rfftn" or "irfftn". All but "rfftn" take a complex x. */
PHASOR_API phasor_value *phasor_add_fftn(phasor_builder *builder, const char *function,
                                         phasor_value *x, const int64_t *axes, size_t count);
/* `function` is "fftshift" or "ifftshift". For a complex x, set the attribute "complex". */
PHASOR_API phasor_value *phasor_add_fft_shift(phasor_builder *builder, const char *function,
                                              phasor_value *x, const int64_t *axes, size_t count);
/* `function` is "fftfreq" or "rfftfreq". */
PHASOR_API phasor_value *phasor_add_fft_freq(phasor_builder *builder, const char *function,
                                             phasor_type type, int64_t n, double spacing);
/* [..., samples] to [..., bins, frames]. `window` is "boxcar", "hann", "hamming" or "blackman", and
 * `output` is "complex", "magnitude" or "power". */
PHASOR_API phasor_value *phasor_add_spectrogram(phasor_builder *builder, phasor_value *signal,
                                                int64_t n_fft, int64_t hop_length,
                                                const char *window, const char *output);
/* The way back. `length` is a value of one integer, or NULL. */
PHASOR_API phasor_value *phasor_add_istft(phasor_builder *builder, phasor_value *spectrogram,
                                          int64_t n_fft, int64_t hop_length, const char *window,
                                          phasor_value *length);
/* `mode` is "full", "same" or "valid". */
PHASOR_API phasor_value *phasor_add_fft_convolve(phasor_builder *builder, phasor_value *in1,
                                                 phasor_value *in2, const char *mode);
/* (re * re + im * im) / n, where an n of 0 is the number of bins. */
PHASOR_API phasor_value *phasor_add_psd(phasor_builder *builder, phasor_value *spectrum, int64_t n);
/* Output 1 of these two holds the frequencies. */
PHASOR_API phasor_value *phasor_add_welch(phasor_builder *builder, phasor_value *signal,
                                          double rate, int64_t nperseg);
PHASOR_API phasor_value *phasor_add_periodogram(phasor_builder *builder, phasor_value *signal,
                                                double rate);
/* [n_mels, bins], for MatMul with a spectrogram. An fmax of 0 is half the rate. */
PHASOR_API phasor_value *phasor_add_mel_filter_bank(phasor_builder *builder, phasor_type type,
                                                    double rate, int64_t n_fft, int64_t n_mels,
                                                    double fmin, double fmax);

/* These two add standard operators only. The parts have no last dimension of their own. */
PHASOR_API void phasor_add_split_complex(phasor_builder *builder, phasor_value *z,
                                         phasor_value **real, phasor_value **imaginary);
PHASOR_API phasor_value *phasor_add_join_complex(phasor_builder *builder, phasor_value *real,
                                                 phasor_value *imaginary);

#ifndef __cplusplus
/* An array and its length, as two arguments: phasor_add_ints(b, PHASOR_INTS(1, -1)). */
#define PHASOR_LIST(type, ...)                                                                     \
    (type const[]){__VA_ARGS__}, sizeof((type const[]){__VA_ARGS__}) / sizeof(type)
#define PHASOR_INTS(...) PHASOR_LIST(int64_t, __VA_ARGS__)
/* As PHASOR_NODE(b, "Add", x, y). */
#define PHASOR_NODE(builder, op, ...)                                                              \
    phasor_add_node(builder, op, PHASOR_LIST(phasor_value *, __VA_ARGS__))
#endif

/* ---- Finishing. The builder stays usable, for any of these and for more nodes. ---- */

/* `options` may be NULL. The model does not depend on the builder. */
PHASOR_API phasor_status *phasor_builder_load(phasor_builder *builder,
                                              const phasor_options *options, phasor_model **model);
/* Replaces the file in one step, so that a failure leaves it as it was. */
PHASOR_API phasor_status *phasor_builder_save(phasor_builder *builder, const char *path);
/* What phasor_builder_save would write, valid until the builder is next finished or is freed. */
PHASOR_API phasor_status *phasor_builder_bytes(phasor_builder *builder, const void **bytes,
                                               size_t *size);

#ifdef __cplusplus
}
#endif
#endif
