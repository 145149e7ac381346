#include "support/json.h"

#include <errno.h>
#include <string.h>

#include "support/arena.h"

json_t *json_text(const char *text)
{
    arena memory = {0};
    json_t *string = json_string(valid_utf8(&memory, text ? text : ""));
    arena_free(&memory);
    return string;
}

json_t *json_text_list(const char *const *texts, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_text(texts[i]));
    return list;
}

static bool dump(FILE *file, json_t *root, size_t flags)
{
    bool done = root && !json_dumpf(root, file, flags | JSON_ENSURE_ASCII | JSON_ENCODE_ANY);
    json_decref(root);
    return done || fail("cannot write JSON: %s", strerror(errno));
}

bool write_json(FILE *file, json_t *root)
{
    return dump(file, root, JSON_COMPACT);
}

bool print_json(json_t *root)
{
    TRY(dump(stdout, root, JSON_INDENT(2) | JSON_REAL_PRECISION(10)));
    printf("\n");
    return true;
}
