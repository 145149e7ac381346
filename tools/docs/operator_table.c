/* Prints docs/reference/operators.md from the registry. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ops/ops.h"

static const char introduction[] =
    "# Operators\n"
    "\n"
    "<!-- Written by `make operator-table` from the registry. -->\n"
    "\n"
    "Each operator runs from its domain's opset shown, and ONNX's up to opset %d. A model of a\n"
    "newer opset loads with a warning. The types are those of the first input, or of the output\n"
    "where there is no input. They hold in every opset, also where an older one allows fewer.\n"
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
    "Anything else is refused by name: other operators and attributes, strings, optionals, maps,\n"
    "sparse tensors, 8-bit and smaller floats, 2-bit integers, and training.\n"
    "[Conformance](conformance.md) has the results where ONNX leaves a choice.\n";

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

static void print_domain(const char *domain, const char *preface)
{
    const ph_operator *op = next_operator(domain, "");
    if (op)
        printf("\n## %s\n\n%s| Operator | From opset | Types |\n| --- | --- | --- |\n",
               *domain ? domain : "ai.onnx", preface);
    for (; op; op = next_operator(domain, op->name)) {
        printf("| %s | %d | ", op->name, op->since);
        print_types(op->types ? op->types : PH_ANY_TYPE);
        printf(" |\n");
    }
}

int main(void)
{
    printf(introduction, PH_NEWEST_OPSET);
    print_domain("",
                 "SimplifiedLayerNormalization is in no opset, but ONNX Runtime writes it.\n\n");
    print_domain(PH_ML_DOMAIN, "");
    print_domain(PH_MICROSOFT_DOMAIN, "What ONNX Runtime's optimiser and quantiser write.\n\n");
    print_domain(PH_PHASOR_DOMAIN, "");
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
