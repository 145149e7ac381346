/* The inputs under tests/fuzz/cases, most of which once found a fault, through their targets.
 * Those named ok-* must be accepted, and the others refused. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/fuzz/mutate.h"
#include "tests/fuzz/targets.h"
#include "tests/support/support.h"

enum { CAPACITY = 1 << 14 };

static glob_t find_cases(const char *target, const char *prefix)
{
    char pattern[4096];
    (void)snprintf(pattern, sizeof pattern, "%s/%s/%s*", PH_FUZZ_CASES, target, prefix);
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0)
        fail_msg("nothing matches %s", pattern);
    return found;
}

static size_t read_case(const char *path, uint8_t *bytes)
{
    FILE *file = fopen(path, "rb");
    assert_non_null(file);
    size_t size = fread(bytes, 1, CAPACITY, file);
    assert_true(feof(file));
    (void)fclose(file);
    return size;
}

static bool attempt(const fuzz_target *target, const uint8_t *bytes, size_t size)
{
    uint8_t *guarded = guarded_alloc(size);
    bool accepted = target->attempt(memcpy(guarded, bytes, size), size);
    guarded_free(guarded, size);
    return accepted;
}

static void cases_are_accepted_or_refused_as_their_names_say(void **state)
{
    (void)state;
    uint8_t bytes[CAPACITY];
    for (const fuzz_target *target = fuzz_targets; target->name; target++) {
        glob_t found = find_cases(target->name, "");
        for (size_t i = 0; i < found.gl_pathc; i++) {
            const char *path = found.gl_pathv[i];
            bool is_valid = strncmp(strrchr(path, '/'), "/ok-", 4) == 0;
            if (attempt(target, bytes, read_case(path, bytes)) != is_valid)
                fail_msg("%s was %s", path, is_valid ? "refused" : "accepted");
        }
        globfree(&found);
    }
}

/* Otherwise the fuzzer would try little but the loader's refusals. */
static void many_mutated_models_still_run(void **state)
{
    (void)state;
    enum { TRIALS = 300 };
    uint8_t bytes[CAPACITY], changed[CAPACITY];
    glob_t found = find_cases("run", "ok-sample");
    size_t size = read_case(found.gl_pathv[0], bytes);
    int mutants = 0, splices = 0;
    for (uint64_t seed = 0; seed < TRIALS; seed++) {
        size_t written = mutate_model(bytes, size, changed, CAPACITY, seed);
        mutants +=
            (written != size || memcmp(bytes, changed, size) != 0) && fuzz_run(changed, written);
        splices +=
            fuzz_run(changed, splice_models(bytes, size, bytes, size, changed, CAPACITY, seed));
    }
    globfree(&found);
    assert_in_range(mutants, TRIALS / 5, TRIALS - 1);
    assert_in_range(splices, TRIALS / 10, TRIALS - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cases_are_accepted_or_refused_as_their_names_say),
        cmocka_unit_test(many_mutated_models_still_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
