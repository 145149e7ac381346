/* The words, texts and tensors that saved state is made of. docs/reference/saved-state.md defines
 * them. */
#ifndef PH_STREAM_RECORD_H
#define PH_STREAM_RECORD_H

#include "stream/stream.h"

enum { PH_WORD = 8 };

uint32_t ph_checksum(const uint8_t *bytes, size_t size);
uint64_t ph_decode(const uint8_t *bytes, size_t size);
void ph_encode(uint8_t *bytes, size_t size, uint64_t number);
void ph_copy_elements(void *to, const void *from, size_t size, uint64_t bytes);

typedef struct ph_writer {
    uint8_t *bytes; /* NULL to measure */
    size_t size;
} ph_writer;

void ph_put_elements(ph_writer *out, const void *data, size_t size, uint64_t bytes);
void ph_put_word(ph_writer *out, uint64_t word);
void ph_put_text(ph_writer *out, const char *text);
/* With NULL for `data`, the elements are left to be put. */
void ph_put_tensor(ph_writer *out, phasor_type type, ph_shape shape, const void *data);

/* A first pass checks and makes room, so that the second, which applies, cannot fail. */
typedef struct ph_unpacker {
    phasor_stream *stream;
    const uint8_t *next, *end;
    bool applies;
    ph_trap trap;
} ph_unpacker;

_Noreturn void ph_reject_damage(ph_unpacker *in);
uint64_t ph_get_word(ph_unpacker *in);
void ph_expect_word(ph_unpacker *in, const char *what, int64_t ours);
void ph_expect_text(ph_unpacker *in, const char *what, const char *ours);
/* Its data is still little-endian, and may be unaligned. */
ph_tensor ph_get_tensor(ph_unpacker *in, phasor_type type);
/* These two write to `place` in the second pass. */
void ph_take_over(const ph_unpacker *in, const ph_tensor *saved, void *place);
void ph_get_fixed(ph_unpacker *in, phasor_type type, ph_shape shape, void *place);

/* ---- The part of format 2 that is an exact stream's own ---- */

void ph_put_exact(ph_writer *out, const phasor_stream *stream);
void ph_get_exact(ph_unpacker *in);
/* After a first pass, which has moved the pipeline's counters. */
void ph_put_counters_back(const phasor_stream *stream);

#endif
