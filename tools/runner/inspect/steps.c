#include "inspect/steps.h"

#include <phasor/inspect.h>
#include <stdlib.h>
#include <string.h>

bool record_steps(phasor_session *session, int64_t runs)
{
    phasor_session_profile(session, true);
    for (int64_t i = 0; i < runs; i++)
        TRY(succeeded(phasor_session_run(session)));
    return true;
}

/* Steps added up by kernel or by rewrite. */
typedef struct total {
    const char *name;
    size_t steps;
    double seconds;
} total;

typedef struct total_list {
    total totals[256];
    size_t count;
} total_list;

static void add_to(total_list *list, const char *name, double seconds)
{
    size_t i = 0;
    while (i < list->count && strcmp(list->totals[i].name, name) != 0)
        i++;
    if (i == COUNT(list->totals))
        return;
    list->count += i == list->count;
    list->totals[i] = (total){name, list->totals[i].steps + 1, list->totals[i].seconds + seconds};
}

static int slowest_first(const void *a, const void *b)
{
    double first = ((const total *)a)->seconds, second = ((const total *)b)->seconds;
    return (first < second) - (first > second);
}

static void print_rewrites(arena *memory, const phasor_session *session)
{
    total_list fired = {0};
    const phasor_step_info *step;
    for (size_t i = 0; (step = phasor_session_step(session, i)); i++) {
        word_list names = {0};
        if (step->rewrites && *step->rewrites)
            split_words(memory, step->rewrites, &names);
        for (size_t k = 0; k < names.count; k++)
            add_to(&fired, names.words[k] + strspn(names.words[k], " "), 0);
    }
    printf("\nrewrites%s\n", fired.count ? "" : ": none");
    for (size_t i = 0; i < fired.count; i++)
        print_line(stdout, "  %-28s %zu", fired.totals[i].name, fired.totals[i].steps);
}

static void print_guards(const char *guards)
{
    for (const char *line = guards, *end; (end = strchr(line, '\n')); line = end + 1)
        print_line(stdout, "      %-18s %.*s", line == guards ? "guards" : "", (int)(end - line),
                   line);
}

static void print_kernels(total_list *kernels, double all, double to_micros)
{
    qsort(kernels->totals, kernels->count, sizeof(total), slowest_first);
    printf("\n%10s %6s %6s  kernel\n", "us", "share", "steps");
    for (const total *row = kernels->totals; row < kernels->totals + kernels->count; row++)
        print_line(stdout, "%10.2f %5.1f%% %6zu  %s", row->seconds * to_micros,
                   100 * row->seconds / all, row->steps, row->name);
}

void print_steps(arena *memory, const phasor_session *session, int64_t runs)
{
    const phasor_step_info *step;
    total_list kernels = {0};
    double all = 1e-12, to_micros = runs ? 1e6 / (double)runs : 0;
    for (size_t i = 0; (step = phasor_session_step(session, i)); i++) {
        all += step->seconds;
        add_to(&kernels, step->kernel, step->seconds);
    }
    printf("\nstep %s %-18s node, operands and rewrites\n", runs ? "        us  share" : "",
           "kernel");
    for (size_t i = 0; (step = phasor_session_step(session, i)); i++) {
        const char *time = runs ? arena_format(memory, "%10.2f %5.1f%%", step->seconds * to_micros,
                                               100 * step->seconds / all)
                                : "";
        const char *kernel = strcmp(step->provider, "cpu")
                                 ? arena_format(memory, "%s:%s", step->provider, step->kernel)
                                 : step->kernel;
        bool rewritten = step->rewrites && *step->rewrites;
        print_line(stdout, "%4zu %s %-18s %s  %s%s", i, time, kernel, step->node,
                   runs ? step->operands : step->formulas,
                   rewritten ? arena_format(memory, "  {%s}", step->rewrites) : "");
        const phasor_step_info *next = phasor_session_step(session, i + 1);
        if (!runs && (!next || next->plan != step->plan))
            print_guards(step->guards);
    }
    if (runs)
        print_kernels(&kernels, all, to_micros);
    else
        print_rewrites(memory, session);
}

json_t *steps_json(const phasor_session *session, int64_t runs)
{
    json_t *list = json_array();
    const phasor_step_info *step;
    for (size_t i = 0; (step = phasor_session_step(session, i)); i++) {
        json_t *row =
            json_pack("{so so so so so}", "kernel", json_text(step->kernel), "provider",
                      json_text(step->provider), "node", json_text(step->node), "operands",
                      json_text(step->operands), "rewrites", json_text(step->rewrites));
        json_object_set_new(row, "formulas", json_text(step->formulas));
        json_object_set_new(row, "guards", json_text(step->guards));
        json_object_set_new(row, "plan", json_integer((json_int_t)step->plan));
        if (runs) {
            json_object_set_new(row, "calls", json_real((double)step->calls / (double)runs));
            json_object_set_new(row, "us", json_real(step->seconds * 1e6 / (double)runs));
        }
        json_array_append_new(list, row);
    }
    return list;
}
