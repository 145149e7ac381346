/* The fuzz targets. Each takes any bytes, and aborts or trips a sanitizer if it finds a fault. */
#ifndef TESTS_FUZZ_TARGETS_H
#define TESTS_FUZZ_TARGETS_H

#include <phasor/phasor.h>

typedef struct fuzz_target {
    const char *name; /* also of its folder under tests/fuzz/cases */
    /* Whether the bytes were accepted. */
    bool (*attempt)(const uint8_t *bytes, size_t size);
    bool mutates_graphs; /* in place of bytes */
} fuzz_target;

/* Ends in {0}. */
extern const fuzz_target fuzz_targets[];

bool fuzz_load(const uint8_t *bytes, size_t size);
bool fuzz_run(const uint8_t *bytes, size_t size);
bool fuzz_npy(const uint8_t *bytes, size_t size);
bool fuzz_csv(const uint8_t *bytes, size_t size);
bool fuzz_state(const uint8_t *bytes, size_t size);

enum { FUZZ_MEMORY_LIMIT = 32 << 20 };

#define FUZZ_REQUIRE(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

/* Whether the status is a success. A failure must be one printable line, and is freed. */
bool fuzz_ok(phasor_status *status);
/* Read every byte, for the sanitizer to see. */
void fuzz_touch_text(const char *text);
void fuzz_touch_tensor(const phasor_tensor *tensor);

#endif
