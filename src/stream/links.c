#include "stream/links.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "stream/layout.h"
#include "stream/settings.h"

/* Pairing compares every input with every output. */
enum { MOST_PORTS = 2048 };

typedef struct pairing {
    ph_region *region;
    const phasor_model *model;
    const ph_graph *graph;
    const ph_slot *slots;
    ptrdiff_t *sources;
    bool *is_taken; /* for each output */
} pairing;

static const phasor_port *input_at(const pairing *work, size_t index)
{
    return &work->graph->inputs.items[index].declared;
}

static const phasor_port *output_at(const pairing *work, size_t index)
{
    return &work->graph->outputs.items[index].declared;
}

static size_t index_of(ph_trap *trap, const ph_port *ports, size_t count, const char *side,
                       const char *name)
{
    for (size_t i = 0; name && i < count; i++)
        if (!strcmp(ports[i].declared.name, name))
            return i;
    ph_throwf(trap, PHASOR_INVALID_ARGUMENT, "the model has no %s '%s'", side, name ? name : "");
}

size_t ph_output_index(ph_trap *trap, const ph_graph *graph, const char *name)
{
    return index_of(trap, graph->outputs.items, graph->outputs.count, "output", name);
}

static void pair(pairing *work, size_t input, size_t output)
{
    work->sources[input] = (ptrdiff_t)output;
    work->is_taken[output] = true;
}

static void pair_as_given(pairing *work, const phasor_stream_link *link)
{
    ph_trap *trap = work->region->trap;
    const ph_graph *graph = work->graph;
    size_t output = ph_output_index(trap, graph, link->output);
    size_t input = index_of(trap, graph->inputs.items, graph->inputs.count, "input", link->input);
    if (output == 0 || input_at(work, input) == phasor_model_input(work->model, 0))
        ph_throwf(trap, PHASOR_INVALID_ARGUMENT, "'%s' is the signal, so it cannot be state",
                  output == 0 ? link->output : link->input);
    if (work->sources[input] != PH_UNLINKED)
        ph_throwf(trap, PHASOR_INVALID_ARGUMENT, "input '%s' is linked twice", link->input);
    if (input_at(work, input)->is_sequence || output_at(work, output)->is_sequence)
        ph_throwf(trap, PHASOR_UNSUPPORTED, "state '%s' is a sequence", link->input);
    pair(work, input, output);
}

static bool is_open(const pairing *work, size_t input)
{
    const phasor_port *port = input_at(work, input);
    return work->sources[input] == PH_UNLINKED && !port->is_sequence &&
           port != phasor_model_input(work->model, 0);
}

/* With `is_strict`, a free dimension is 1. Otherwise it is anything. */
static bool can_feed(const pairing *work, size_t output, size_t input, bool is_strict)
{
    const phasor_port *from = output_at(work, output), *to = input_at(work, input);
    if (work->is_taken[output] || from->is_sequence ||
        (from->type && to->type && from->type != to->type))
        return false;
    if (from->rank < 0 || to->rank < 0)
        return !is_strict;
    for (int axis = 0; from->rank == to->rank && axis < to->rank; axis++) {
        int64_t a = from->shape[axis], b = to->shape[axis];
        if (a != b && (ph_min(a, b) >= 0 || (is_strict && ph_max(a, b) != 1)))
            return false;
    }
    return from->rank == to->rank;
}

/* ---- By name ---- */

static bool is_direction(const char *word, size_t length)
{
    static const char *const words[] = {"in",   "input",    "out",  "output",  "n",
                                        "new",  "next",     "old",  "updated", "prev",
                                        "past", "previous", "init", "initial", "present"};
    for (size_t i = 0; i < PH_COUNT(words); i++)
        if (strlen(words[i]) == length && !strncasecmp(words[i], word, length))
            return true;
    return false;
}

static size_t word_length(const unsigned char *text)
{
    size_t length = 1;
    while (isalnum(text[length]) && !isdigit(text[length]) == !isdigit(text[0]) &&
           !(isupper(text[length]) && islower(text[length - 1])))
        length++;
    return length;
}

/* "cache_in_0" and "newCache0" both give "cache0". A number alone, as in "input_2", gives "". */
static char *stem_of(ph_region *region, const char *name)
{
    char *stem = ph_region_alloc(region, strlen(name) + 1), *end = stem;
    for (const unsigned char *at = (const unsigned char *)name; *at;) {
        size_t length = isalnum(*at) ? word_length(at) : 1;
        bool counts = (isalnum(*at) || *at > 0x7f) && !is_direction((const char *)at, length);
        for (size_t i = 0; counts && i < length; i++)
            *end++ = (char)tolower(at[i]);
        at += length;
    }
    return stem + (strspn(stem, "0123456789") == strlen(stem) ? strlen(stem) : 0);
}

/* PyTorch's recurrent layers take "h0" or "h", and give "hn" or "h_n". */
static bool stems_match(const char *output, const char *input, bool is_exact)
{
    size_t length = strlen(input);
    if (is_exact || !length)
        return length && !strcmp(output, input);
    length -= input[length - 1] == '0';
    return !strncmp(output, input, length) && (!output[length] || !strcmp(output + length, "n"));
}

static void pair_by_name(pairing *work)
{
    size_t outputs = work->model->own_output_count;
    const char **stems = PH_NEW_ARRAY(work->region, const char *, outputs);
    for (size_t k = 0; k < outputs; k++)
        stems[k] = stem_of(work->region, output_at(work, k)->name);
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < work->graph->inputs.count; i++) {
            const char *stem = stem_of(work->region, input_at(work, i)->name);
            size_t matches = 0, found = 0;
            for (size_t k = 1; is_open(work, i) && k < outputs; k++) {
                if (stems_match(stems[k], stem, pass == 0) && can_feed(work, k, i, false)) {
                    matches++;
                    found = k;
                }
            }
            if (matches == 1)
                pair(work, i, found);
        }
    }
}

/* ---- By order and shape ---- */

/* A length that goes in beside the signal and one that comes out have one shape, but no link. Nor
 * has a second signal. */
static bool wants_partner(const pairing *work, size_t input)
{
    const ph_port *port = &work->graph->inputs.items[input];
    bool is_length =
        ph_type_in(port->declared.type, PH_INTEGERS) && strstr(port->declared.name, "len");
    bool has_default = port->id != PH_NO_VALUE && work->model->program.values[port->id].overridable;
    return is_open(work, input) && !is_length && !has_default &&
           !ph_shares_time(&port->declared, phasor_model_input(work->model, 0)) &&
           !(work->slots && ph_slot_is_set(&work->slots[input]));
}

/* A cache has a length of its own too, but it comes back with another. */
static bool is_other_signal(const pairing *work, size_t output, const phasor_port *port)
{
    const phasor_port *first = phasor_model_input(work->model, 0);
    if (!ph_has_own_time(port, first))
        return false;
    for (size_t k = 0; k < work->model->own_output_count; k++)
        if (ph_shares_time(output_at(work, k), port))
            return true;
    return ph_shares_time(output_at(work, output), first);
}

static bool could_be_state(const pairing *work, size_t output, size_t input, bool is_strict)
{
    return wants_partner(work, input) && can_feed(work, output, input, is_strict) &&
           !is_other_signal(work, output, input_at(work, input));
}

/* Order decides among as many inputs as outputs. Any other count is a guess. */
static void pair_by_order(pairing *work, bool is_strict)
{
    for (size_t i = 0; i < work->graph->inputs.count; i++) {
        size_t offers = 0, rivals = 0, first = 0;
        for (size_t k = 1; wants_partner(work, i) && k < work->model->own_output_count; k++)
            if (could_be_state(work, k, i, is_strict) && !offers++)
                first = k;
        for (size_t other = i; offers && other < work->graph->inputs.count; other++)
            rivals += could_be_state(work, first, other, is_strict);
        if (offers != rivals)
            ph_throwf(work->region->trap, PHASOR_INVALID_ARGUMENT,
                      "the state is ambiguous: %zu input%s, from '%s' on, could take %zu output%s, "
                      "from '%s' on",
                      rivals, rivals == 1 ? "" : "s", input_at(work, i)->name, offers,
                      offers == 1 ? "" : "s", output_at(work, first)->name);
        if (offers)
            pair(work, i, first);
    }
}

ptrdiff_t *ph_link_state(ph_region *region, const phasor_model *model, const ph_slot *slots,
                         const phasor_stream_link *given, size_t given_count)
{
    const ph_graph *graph = model->program.graph;
    if (graph->inputs.count > MOST_PORTS || graph->outputs.count > MOST_PORTS)
        ph_throwf(region->trap, PHASOR_LIMIT_EXCEEDED,
                  "a stream's model may have %d inputs and as many outputs", MOST_PORTS);
    pairing work = {region,
                    model,
                    graph,
                    slots,
                    PH_NEW_ARRAY(region, ptrdiff_t, graph->inputs.count),
                    PH_NEW_ARRAY(region, bool, graph->outputs.count)};
    for (size_t i = 0; i < graph->inputs.count; i++)
        work.sources[i] = PH_UNLINKED;
    for (size_t i = 0; i < given_count; i++)
        pair_as_given(&work, &given[i]);
    pair_by_name(&work);
    pair_by_order(&work, true);
    pair_by_order(&work, false);
    return work.sources;
}

typedef struct search {
    ph_region region;
    const phasor_model *model;
    phasor_stream_link *links;
    size_t *count;
} search;

static void find_links(void *argument)
{
    search *work = argument;
    const ph_graph *graph = work->model->program.graph;
    const phasor_stream_link *stated;
    size_t count = ph_stated_links(&work->region, work->model, &stated);
    const ptrdiff_t *sources = ph_link_state(&work->region, work->model, NULL, stated, count);
    for (size_t i = 0; i < graph->inputs.count; i++)
        if (sources[i] != PH_UNLINKED && *work->count < phasor_model_input_count(work->model))
            work->links[(*work->count)++] =
                (phasor_stream_link){graph->outputs.items[sources[i]].declared.name,
                                     graph->inputs.items[i].declared.name};
}

phasor_status *phasor_stream_find_links(const phasor_model *model, phasor_stream_link *links,
                                        size_t *count)
{
    if (!model || !links || !count)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the model or the place for the links is NULL");
    *count = 0;
    ph_trap trap = {0};
    search work = {{.heap = model->planner.heap, .trap = &trap}, model, links, count};
    phasor_status *status = ph_catch(&trap, find_links, &work);
    ph_region_release(&work.region);
    return status;
}
