#include "tests/fuzz/targets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const fuzz_target fuzz_targets[] = {
    {"load", fuzz_load, false}, {"run", fuzz_run, true},      {"npy", fuzz_npy, false},
    {"csv", fuzz_csv, false},   {"state", fuzz_state, false}, {0},
};

void fuzz_fail(const char *condition, const char *file, int line)
{
    (void)fprintf(stderr, "%s:%d: %s is false\n", file, line, condition);
    abort();
}

bool fuzz_ok(phasor_status *status)
{
    if (!status)
        return true;
    const char *message = phasor_status_message(status);
    if (getenv("PHASOR_FUZZ_VERBOSE"))
        (void)fprintf(stderr, "refused: %s\n", message);
    FUZZ_REQUIRE(phasor_status_code(status) != PHASOR_OK && *message);
    FUZZ_REQUIRE(!strpbrk(message, "\n\r\033\a"));
    phasor_status_free(status);
    return false;
}

void fuzz_touch_text(const char *text)
{
    volatile size_t length = strlen(text);
    (void)length;
}

void fuzz_touch_tensor(const phasor_tensor *tensor)
{
    FUZZ_REQUIRE(phasor_type_size(tensor->type) > 0);
    for (size_t i = 0; i < tensor->rank; i++)
        FUZZ_REQUIRE(tensor->shape[i] >= 0);
    size_t size = phasor_tensor_count(tensor) * phasor_type_size(tensor->type);
    const uint8_t *bytes = tensor->data;
    volatile int order = size ? memcmp(bytes, bytes + 1, size - 1) : 0;
    (void)order;
    FUZZ_REQUIRE((uintptr_t)bytes % phasor_type_size(tensor->type) == 0);
}
