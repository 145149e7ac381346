/* Run a model over a signal that arrives in pieces.
 *
 * A model that was written for whole signals streams exactly: its output is that of one run on all
 * that is pushed. For any other, a stream cuts chunks, keeps context, feeds state back, and can put
 * an STFT and its inverse around the model. The signal is the model's first input. It comes as
 * frames, each with a value for every channel or feature. Results do not depend on how the frames
 * were split among pushes.
 *
 * A stream has one caller at a time. It never locks, and allocates only when more output waits
 * than ever before, or when the model's state grows. */
#ifndef PHASOR_STREAM_H
#define PHASOR_STREAM_H

#include <phasor/phasor.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct phasor_stream phasor_stream;

/* State: what an output holds after one call goes to an input at the next. */
typedef struct phasor_stream_link {
    const char *output, *input;
} phasor_stream_link;

/* Start from PHASOR_STREAM_OPTIONS_INIT. A setting that is left alone comes from the model's
 * metadata, under "stream." and its name. Later versions only add fields at the end. Nothing that
 * the options point to is used after the call. */
typedef struct phasor_stream_options {
    size_t size;      /* of this struct, as the caller was compiled */
    int64_t channels; /* values in a frame; 0 for what the input's shape suggests */
    int64_t chunk;    /* new frames in each call; 0 for what a fixed shape leaves room for */
    int64_t context;  /* earlier frames before each chunk; -1 if not given */
    int64_t delay;    /* rows by which joined outputs lag, to be trimmed; -1 if not given */

    /* As torch.stft and torch.istft, on one channel. Chunk and context then count spectra. */
    int64_t stft_size, stft_hop;
    const char
        *stft_window; /* "hann" (for NULL), "sqrt-hann", "hamming", "blackman", "vorbis"... */

    const phasor_stream_link *links; /* those not given are found by name, or order and shape */
    size_t link_count;
    const char *const *outputs; /* to be pulled, ending in NULL; NULL for the model's first */
    bool join;        /* make one signal of the calls' outputs; a delay or an STFT implies it */
    int64_t separate; /* if not 0, call the model on each chunk alone */
} phasor_stream_options;

#ifdef __cplusplus
#define PHASOR_STREAM_OPTIONS_INIT                                                                 \
    ([] {                                                                                          \
        phasor_stream_options o{};                                                                 \
        o.size = sizeof o;                                                                         \
        o.context = o.delay = -1;                                                                  \
        return o;                                                                                  \
    }())
#else
#define PHASOR_STREAM_OPTIONS_INIT                                                                 \
    {                                                                                              \
        .size = sizeof(phasor_stream_options), .context = -1, .delay = -1                          \
    }
#endif

/* First bind the session's inputs that are neither signal nor state. A state input that is bound
 * gives the state's first value, in place of zeros. Plans the model, and fails with
 * PHASOR_UNSUPPORTED if a node needs the whole signal. `options` may be NULL. */
PHASOR_API phasor_status *phasor_stream_create(phasor_session *session,
                                               const phasor_stream_options *options,
                                               phasor_stream **stream);
/* Takes NULL. Call it before freeing the session, whose signal and state it unbinds. */
PHASOR_API void phasor_stream_free(phasor_stream *stream);

/* ---- What was settled. These live as long as the stream, and only gain fields at the end. ---- */

/* So many frames or rows, for so many frames of the first input. */
typedef struct phasor_stream_rate {
    int64_t count, per;
} phasor_stream_rate;

typedef struct phasor_stream_info {
    phasor_type type; /* of pushed values: the input's, or float32 before an STFT */
    int64_t channels, chunk, context, delay;
    int64_t stft_size, stft_hop; /* 0 with no STFT */
    const char *stft_window;
    int64_t step;    /* pushed frames for each call */
    int64_t latency; /* the most pushed frames that can wait for their share of the first output */
    const phasor_stream_link *links;
    size_t link_count;
    bool is_exact;     /* else it calls the model on each chunk */
    size_t state_size; /* the most bytes that it keeps from one chunk to the next */
} phasor_stream_info;

/* Only an exact stream has more than one. */
typedef struct phasor_stream_input_info {
    const char *name;
    phasor_type type;
    int64_t channels;
    int time_axis; /* of the model's input; a frame is its other axes, in their order */
    phasor_stream_rate rate;
} phasor_stream_input_info;

/* An output comes as rows. A stacked one has a row for each call, of the shape that the model
 * gives. A joined one is a signal as long in time as the input, whose rows are its frames. */
typedef struct phasor_stream_output_info {
    const char *name;
    phasor_type type;
    bool is_joined;
    size_t rank; /* of a row: 0 for a sample */
    const int64_t *shape;
    size_t row_size;       /* in bytes */
    int64_t rows_per_call; /* of an exact stream: on average, rounded up */
    phasor_stream_rate rate;
    int64_t lookahead; /* the most frames that a row waits for, beyond its own share of time */
    size_t state_size; /* the part of the stream's that leads to this output */
} phasor_stream_output_info;

PHASOR_API const phasor_stream_info *phasor_stream_inspect(const phasor_stream *stream);
/* The first input, and then those that were not bound, in the model's order; NULL past the end. */
PHASOR_API const phasor_stream_input_info *phasor_stream_input(const phasor_stream *stream,
                                                               size_t input);
/* In the order of the options' `outputs`; NULL past the end. */
PHASOR_API const phasor_stream_output_info *phasor_stream_output(const phasor_stream *stream,
                                                                 size_t output);
/* The links that a stream would find, with no input bound. Inputs that nothing fits are left out.
 * `links` needs room for as many as the model has inputs, and gets names that live as long as the
 * model. Fails if the choice is ambiguous. */
PHASOR_API phasor_status *phasor_stream_find_links(const phasor_model *model,
                                                   phasor_stream_link *links, size_t *count);

/* ---- Streaming. After a failed run, reset or restore the stream before going on. ---- */

/* Takes `count` frames, and runs the model for each chunk that they complete. A model with state is
 * given no NaN or infinity: such a push is refused whole, and the stream can go on. A run that puts
 * NaN into the state fails. */
PHASOR_API phasor_status *phasor_stream_push(phasor_stream *stream, const void *frames,
                                             size_t count);
/* The same for any input. Its frames wait until the others have had their share. */
PHASOR_API phasor_status *phasor_stream_push_input(phasor_stream *stream, size_t input,
                                                   const void *frames, size_t count);
/* Ends the signal, and gives all that is left. Pushing needs a reset after it. */
PHASOR_API phasor_status *phasor_stream_flush(phasor_stream *stream);
/* The rows that wait to be pulled. */
PHASOR_API size_t phasor_stream_ready(const phasor_stream *stream, size_t output);
/* Takes up to `capacity` rows, and returns how many. A NULL `rows` drops them. */
PHASOR_API size_t phasor_stream_pull(phasor_stream *stream, size_t output, void *rows,
                                     size_t capacity);
/* Goes back to the start of a signal, and drops the rows that wait. */
PHASOR_API void phasor_stream_reset(phasor_stream *stream);

/* ---- Saved state: all that was pushed and not pulled, in bytes that any machine and any later
 * version can restore, into a stream of the same model and settings. ---- */

/* Sets `*size` to the bytes needed, and writes them unless `buffer` is NULL. */
PHASOR_API phasor_status *phasor_stream_save(const phasor_stream *stream, void *buffer,
                                             size_t capacity, size_t *size);
/* A failure leaves the stream as it was. */
PHASOR_API phasor_status *phasor_stream_restore(phasor_stream *stream, const void *bytes,
                                                size_t size);

#ifdef __cplusplus
}
#endif
#endif
