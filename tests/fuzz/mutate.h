/* Changes to a model that leave it well formed, so that they reach the planner and the kernels. */
#ifndef TESTS_FUZZ_MUTATE_H
#define TESTS_FUZZ_MUTATE_H

#include <stddef.h>
#include <stdint.h>

/* Each writes a model to `out`, which may be `bytes`, and returns its size. That is 0 if `bytes` is
 * not a model, or if the result passes `capacity`. */
size_t mutate_model(const uint8_t *bytes, size_t size, uint8_t *out, size_t capacity,
                    uint64_t seed);
/* Has the second model read a value of the first. */
size_t splice_models(const uint8_t *bytes, size_t size, const uint8_t *second, size_t second_size,
                     uint8_t *out, size_t capacity, uint64_t seed);

#endif
