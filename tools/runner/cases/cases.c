#include "cases/cases.h"

#include <dirent.h>
#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

#include "formats/pb.h"
#include "model/model.h"

bool list_folders(arena *memory, const char *path, const char *prefix, const char ***paths)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    if (count < 0)
        return fail("%s", strerror(errno));
    const char **next = *paths = ARENA_NEW(memory, const char *, (size_t)count + 1);
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        const char *child = arena_format(memory, "%s%s%s", path, slash, name);
        if (name[0] != '.' && !strncmp(name, prefix, strlen(prefix)) && is_folder(child))
            *next++ = child;
        free(entries[i]);
    }
    free((void *)entries);
    return true;
}

bool read_tolerance(arena *memory, const char *case_path, tolerance *allowed)
{
    *allowed = (tolerance){.rtol = 1e-3, .atol = 1e-7, .peak_tol = 1e-6};
    const char *path = arena_format(memory, "%s/data.json", case_path);
    if (!is_file(path))
        return true;
    json_error_t error;
    json_t *root = json_load_file(path, 0, &error);
    bool valid = root && !json_unpack_ex(root, &error, 0, "{s?F s?F s?F}", "rtol", &allowed->rtol,
                                         "atol", &allowed->atol, "peak_tol", &allowed->peak_tol);
    json_decref(root);
    return valid || fail("data.json: %s", error.text);
}

static bool read_numbered(arena *memory, const char *set_path, const char *kind, size_t index,
                          const phasor_port *port, value *content)
{
    FILE *file = fopen(arena_format(memory, "%s/%s_%zu.pb", set_path, kind, index), "rb");
    bool done = file ? read_pb(memory, file, port, content) : fail("%s", strerror(errno));
    if (file)
        (void)fclose(file);
    return done || fail_in("%s_%zu.pb", kind, index);
}

static size_t count_numbered(arena *memory, const char *set_path, const char *kind)
{
    size_t count = 0;
    while (is_file(arena_format(memory, "%s/%s_%zu.pb", set_path, kind, count)))
        count++;
    return count;
}

static bool unbind_optional_inputs(const phasor_model *model, phasor_session *session)
{
    const phasor_port *port;
    for (size_t i = 0; (port = phasor_model_optional_input(model, i)); i++)
        TRY(succeeded(phasor_session_set_input(session, port->name, NULL)));
    return true;
}

/* Files beyond the required inputs are for inputs that have defaults. Those may stand anywhere in
 * the graph's list, so there the name in a file decides. */
bool bind_data_set(arena *memory, const char *set_path, const phasor_model *model,
                   phasor_session *session)
{
    size_t count = count_numbered(memory, set_path, "input"), next = 0;
    size_t required = phasor_model_input_count(model);
    TRY(unbind_optional_inputs(model, session));
    for (size_t i = 0; i < count; i++) {
        const phasor_port *port = next < required
                                      ? phasor_model_input(model, next)
                                      : phasor_model_optional_input(model, i - required);
        if (!port)
            return fail("there are %zu input files, and the model takes %zu", count, i);
        value input;
        TRY(read_numbered(memory, set_path, "input", i, port, &input));
        if (count <= required || !input.name || !find_input(model, input.name))
            input.name = port->name;
        next += next < required && !strcmp(input.name, port->name);
        TRY(bind_value(session, &input));
    }
    return true;
}

bool compare_data_set(arena *memory, const char *set_path, const phasor_model *model,
                      const phasor_session *session, tolerance allowed)
{
    size_t count = count_numbered(memory, set_path, "output");
    if (count != phasor_model_output_count(model))
        return fail("there are %zu output files, and the model gives %zu", count,
                    phasor_model_output_count(model));
    for (size_t i = 0; i < count; i++) {
        const phasor_port *port = phasor_model_output(model, i);
        value got, want;
        TRY(read_numbered(memory, set_path, "output", i, port, &want));
        TRY(get_value(memory, session, port, &got));
        if (!compare_values(&got, &want, allowed))
            return fail_in("output '%s'", port->name);
    }
    return true;
}
