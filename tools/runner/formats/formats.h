/* The file formats, a source file or a folder each, behind one table.
 *
 * Arrays (.npy, .npz, .mat, .pb) are read and written whole. Signals (audio, CSV, EDF, SigMF) go
 * row by row, so that they can be live. Every reader takes a FILE, which may be a buffer from
 * fmemopen. */
#ifndef RUNNER_FORMATS_FORMATS_H
#define RUNNER_FORMATS_FORMATS_H

#include "formats/encoding.h"
#include "formats/result.h"
#include "support/words.h"

typedef struct input_file {
    const char *label; /* for messages; its path, unless it is standard input */
    FILE *file;
    bool is_pipe;
    bool is_live;              /* a stream's pipe, even once it has been copied to a file */
    const unsigned char *riff; /* the pipe's first 12 bytes, if they said that it is a WAV file */
    int64_t size;              /* in bytes; 0 if unknown */
    const char *encoding;      /* of raw PCM */
    double rate;               /* as the user stated it, or 0 */
    int64_t channels;          /* of raw PCM */
    word_list columns;
    char decimal_mark; /* 0 to find out */
    enum { HEADER_UNSTATED, HEADER_PRESENT, HEADER_ABSENT } header;
    const char *array; /* the name of an archive's signal, or NULL */
    int64_t time_axis; /* of an array, or -1 */
    bool is_matrix;    /* its format has no vectors, so an array's shape says little */
    bool salvage;
    bool is_cut; /* to the part that the next two give, in seconds */
    double start, duration;

    /* Of the input that it is for. */
    phasor_type type;
    double model_rate; /* 0 if any will do */
    const char *unit;  /* likewise NULL */
    bool wants_sequence;
    const phasor_port *streamed_port; /* NULL, or one whose time is free */
    int streamed_axis;
} input_file;

typedef struct value_list {
    value *values;
    size_t count;
} value_list;

/* What is known of a signal as its file has it. Conversions hand it on. */
typedef struct origin {
    const char *path;      /* of its samples, if they lie in another file; else NULL */
    double rate;           /* 0 if unknown */
    double start, seconds; /* where reading began, and how much has been read */
    word_list names;       /* of its channels, or none */
    const char *unit;      /* that they all have, or NULL */
    bool is_complex;       /* its channels are pairs of I and Q */
    double centre;         /* the frequency that a radio brought down to 0 Hz */
} origin;

/* Frames, each with a value for every channel. */
typedef struct source source;
struct source {
    /* A count of 0 is the end. A file's own source counts the good frames before a failure too. */
    bool (*read)(source *self, double *frames, size_t capacity, size_t *count);
    void (*close)(source *self); /* may be NULL */
    /* At the end, goes on to a part that may have another rate and other channels. May be NULL. */
    bool (*next_part)(source *self, bool *is_found);
    /* Of a file's own source, and either may be NULL. `seek` comes before any read, and goes no
     * further than `length`. `stop` ends it early, and fails if it has met damage. */
    bool (*seek)(source *self, int64_t frame);
    bool (*stop)(source *self);
    origin *origin; /* may be NULL in a file's own source */
    size_t channels;
    double rate;               /* 0 if unknown */
    int64_t length;            /* in frames, as the file claims; 0 if unknown */
    bool is_audio, has_picked; /* its channels are already those of --column */
    bool fits_input;           /* it is an array of its input's own shape */
};

typedef struct output_file {
    const char *label;
    FILE *file;
    bool is_pipe;
    const char *kind;     /* the format's name or extension, such as "tsv" */
    const char *encoding; /* of samples, or NULL */
} output_file;

typedef struct row_layout {
    const char *name;
    phasor_type type;
    size_t columns;
    double rate;      /* of sound; 0 if unknown */
    legend_axis down; /* a table's first column, if it has coordinates */
    legend across;    /* the axes whose elements make up a row */
} row_layout;

typedef struct sink sink;
struct sink {
    bool (*write)(sink *self, const void *rows, size_t count);
    /* Called once, also after a failure. May be NULL. */
    bool (*close)(sink *self, bool complete);
};

typedef struct format {
    const char *names; /* its extensions, separated by spaces */
    bool (*read)(arena *memory, const input_file *input, value_list *content);
    /* If it has set `*opened`, close that also after a failure. */
    bool (*open_source)(arena *memory, const input_file *input, source **opened);
    bool (*write)(const output_file *output, const result *results, size_t count);
    bool (*open_sink)(arena *memory, const output_file *output, const row_layout *layout,
                      sink **opened);
    /* The rate nearest to `wanted` that such a file can have. May be NULL. */
    double (*nearest_rate)(const output_file *output, double wanted);
    bool holds_many, holds_sequences, is_audio, is_only_read, shows_legend;
    const char *missing; /* the library that this build lacks for it */
} format;

extern const format audio_format, csv_format, edf_format, json_format, mat_format, npy_format,
    npz_format, pb_format, png_format, sigmf_format;

/* By name or extension, in either case. NULL if there is none. */
const format *find_format(const char *name);
/* The same, among those that can be written. */
const format *find_output_format(const char *name);
bool check_available(const format *chosen);

#endif
