#include <string.h>

#include "cases/cases.h"
#include "commands/commands.h"
#include "model/model.h"

/* Far below this, a search for cases is following a loop of symbolic links. */
enum { MAX_DEPTH = 8 };

typedef struct tally {
    size_t passed, failed;
} tally;

static bool check_data_set(const char *path, const phasor_model *model, phasor_session *session,
                           tolerance allowed)
{
    arena memory = {0};
    bool passed = bind_data_set(&memory, path, model, session) &&
                  succeeded(phasor_session_run(session)) &&
                  compare_data_set(&memory, path, model, session, allowed);
    arena_free(&memory);
    return passed || fail_in("%s", strrchr(path, '/') + 1);
}

static bool check_case(arena *memory, const char *path, const char **sets, const options *given)
{
    tolerance allowed;
    TRY(read_tolerance(memory, path, &allowed));
    if (!*sets)
        return fail("there is no test_data_set_0");
    phasor_options settings = load_options(given);
    settings.warn = NULL;
    phasor_model *model;
    phasor_session *session = NULL;
    TRY(succeeded(
        phasor_model_load(arena_format(memory, "%s/model.onnx", path), &settings, &model)));
    bool passed = open_session(model, given, &session);
    for (; passed && *sets; sets++)
        passed = check_data_set(*sets, model, session, allowed);
    phasor_session_free(session);
    phasor_model_free(model);
    return passed;
}

static void count(tally *total, const char *path, bool passed)
{
    *(passed ? &total->passed : &total->failed) += 1;
    if (!passed) {
        print_line(stdout, "FAIL %s: %s", path, failure());
        (void)fflush(stdout);
    }
}

static void visit(const char *path, int depth, const options *given, tally *total)
{
    arena memory = {0};
    const char **sets, **children;
    if (!list_folders(&memory, path, "test_data_set_", &sets))
        count(total, path, false);
    else if (*sets || is_file(arena_format(&memory, "%s/model.onnx", path)))
        count(total, path, check_case(&memory, path, sets, given));
    else if (depth < MAX_DEPTH && list_folders(&memory, path, "", &children))
        for (; *children; children++)
            visit(*children, depth + 1, given, total);
    arena_free(&memory);
}

int test_command(arena *memory, const options *given)
{
    (void)memory;
    tally total = {0};
    for (size_t i = 0; i < given->arguments.count; i++) {
        const char *path = given->arguments.words[i];
        size_t before = total.passed + total.failed;
        visit(path, 0, given, &total);
        if (total.passed + total.failed == before)
            count(&total, path, fail("there is no case here: no folder holds a model.onnx"));
    }
    printf("%zu passed, %zu failed\n", total.passed, total.failed);
    return total.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
