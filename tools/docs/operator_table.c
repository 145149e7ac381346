/* Prints docs/operators.md from the registry. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ops/ops.h"

static const char introduction[] =
    "# Operators\n"
    "\n"
    "<!-- Written by `make operator-table` from the registry. -->\n"
    "\n"
    "Each operator runs from the opset shown up to opset %d. A model of a newer opset loads with\n"
    "a warning. The types are those of the first input, or of the output where there is no input.\n"
    "They hold in every opset, also where an older one allows fewer.\n"
    "\n"
    "| Name | Types |\n"
    "| --- | --- |\n"
    "| floats | float32, float64, float16, bfloat16 |\n"
    "| signed | int8, int16, int32, int64 |\n"
    "| unsigned | uint8, uint16, uint32, uint64 |\n"
    "| integers | signed and unsigned |\n"
    "| numbers | floats and integers |\n"
    "| all | numbers and bool |\n"
    "\n"
    "Anything else is refused by name: other operators, strings, optionals, maps, sparse tensors,\n"
    "8-bit and smaller floats, sub-byte integers, and training. [Conformance](conformance.md) has\n"
    "the results where ONNX leaves a choice.\n";

static const struct {
    const char *name;
    ph_types types;
} groups[] = {
    {"all", PH_ANY_TYPE},      {"numbers", PH_NUMBERS}, {"floats", PH_FLOATS},
    {"integers", PH_INTEGERS}, {"signed", PH_SIGNED},   {"unsigned", PH_UNSIGNED},
};

static void print_types(ph_types types)
{
    for (size_t i = 0; i < PH_COUNT(groups); i++) {
        if ((types & groups[i].types) != groups[i].types)
            continue;
        types &= ~groups[i].types;
        printf("%s%s", groups[i].name, types ? ", " : "");
    }
    printf("%s", ph_types_text(types).text);
}

/* The domain's operator that follows `previous` in the alphabet; NULL after the last. */
static const ph_operator *next_operator(const char *domain, const char *previous)
{
    const ph_operator *next = NULL;
    for (ph_registry table = ph_operators(); *table; table++)
        for (const ph_operator *op = *table; op->name; op++)
            if (strcmp(op->domain ? op->domain : "", domain) == 0 &&
                strcmp(op->name, previous) > 0 && (!next || strcmp(op->name, next->name) < 0))
                next = op;
    return next;
}

static void print_domain(const char *domain, const char *title)
{
    const ph_operator *op = next_operator(domain, "");
    if (op)
        printf("\n## %s\n\n| Operator | From opset | Types |\n| --- | --- | --- |\n", title);
    for (; op; op = next_operator(domain, op->name)) {
        printf("| %s | %d | ", op->name, op->since);
        print_types(op->types ? op->types : PH_ANY_TYPE);
        printf(" |\n");
    }
}

int main(void)
{
    printf(introduction, PH_NEWEST_OPSET);
    print_domain("", "ai.onnx");
    print_domain(PH_PHASOR_DOMAIN, PH_PHASOR_DOMAIN);
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
