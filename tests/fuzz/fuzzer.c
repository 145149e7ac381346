/* libFuzzer's entry points, for the target that the variable PHASOR_FUZZ names. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/mutate.h"
#include "tests/fuzz/targets.h"

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t capacity);

/* libFuzzer finds its hooks by their exported names. */
#pragma GCC visibility push(default)

static const fuzz_target *target;

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    (void)argc;
    const char *name = getenv("PHASOR_FUZZ");
    for (target = fuzz_targets; name && target->name; target++)
        if (strcmp(target->name, name) == 0)
            return 0;
    (void)fprintf(stderr, "%s: set PHASOR_FUZZ to one of:", **argv);
    for (target = fuzz_targets; target->name; target++)
        (void)fprintf(stderr, " %s", target->name);
    (void)fputc('\n', stderr);
    exit(2);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    (void)target->attempt(bytes, size);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t capacity, unsigned seed)
{
    return target->mutates_graphs ? mutate_model(bytes, size, bytes, capacity, seed)
                                  : LLVMFuzzerMutate(bytes, size, capacity);
}

size_t LLVMFuzzerCustomCrossOver(const uint8_t *bytes, size_t size, const uint8_t *second,
                                 size_t second_size, uint8_t *out, size_t capacity, unsigned seed)
{
    return target->mutates_graphs
               ? splice_models(bytes, size, second, second_size, out, capacity, seed)
               : 0;
}
