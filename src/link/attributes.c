/* Holds a node's attributes to their rules at load, so on every branch. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "link/linker.h"
#include "link/rules/rules.h"

static bool lists(const char *list, const char *word,
                  int (*compare)(const char *, const char *, size_t))
{
    for (size_t wanted = strlen(word);; list += strlen(", ")) {
        size_t length = strcspn(list, ",");
        if (length == wanted && compare(list, word, length) == 0)
            return true;
        list += length;
        if (!*list)
            return false;
    }
}

static bool has_name(const char *list, const char *name)
{
    return strstr(list, name) && lists(list, name, strncmp);
}

static void find_rules(ph_linker *linker, ph_callee *callee)
{
    static const struct {
        const char *domain;
        const ph_attribute_rule *rules;
    } tables[] = {{"", ph_fused_onnx_attribute_rules},
                  {"", ph_onnx_attribute_rules},
                  {PH_PHASOR_DOMAIN, ph_phasor_attribute_rules},
                  {PH_MICROSOFT_DOMAIN, ph_fused_attribute_rules},
                  {PH_MICROSOFT_DOMAIN, ph_quantized_attribute_rules},
                  {PH_ML_DOMAIN, ph_ml_attribute_rules}};
    const ph_operator *op = callee->op;
    for (size_t i = 0; i < PH_COUNT(tables); i++) {
        if (strcmp(tables[i].domain, op->domain ? op->domain : "") != 0)
            continue;
        for (const ph_attribute_rule *rule = tables[i].rules; rule->operators; rule++)
            if (!*rule->operators || has_name(rule->operators, op->name))
                PH_APPEND(&linker->scratch, callee->rules, rule);
    }
}

static bool applies(const ph_attribute_rule *rule, const ph_node *node)
{
    bool has_input = node->input_count > 1 && node->inputs[1].id != PH_NO_VALUE;
    return node->opset >= rule->since && (!rule->until || node->opset <= rule->until) &&
           !(rule->replaces_input && has_input);
}

/* The first value that the rule does not list, as text; or NULL. */
static const char *unlisted_value(const ph_attribute_rule *rule, const ph_attribute *attribute,
                                  ph_text *number)
{
    if (!rule->values)
        return NULL;
    if (rule->kind == PH_ATTRIBUTE_STRINGS) {
        /* These are activations, which exporters write in any case. */
        for (size_t i = 0; i < attribute->count; i++)
            if (!lists(rule->values, attribute->strings[i], strncasecmp))
                return attribute->strings[i];
        return NULL;
    }
    const char *value = number->text;
    if (rule->kind == PH_ATTRIBUTE_STRING)
        value = attribute->s;
    else if (rule->names_type)
        value = ph_onnx_type_name(attribute->i);
    else
        (void)snprintf(number->text, sizeof number->text, "%" PRId64, attribute->i);
    return lists(rule->values, value, strncmp) ? NULL : value;
}

/* Without the leftovers, which begin with the rule for every operator. */
static const char *own_names(ph_linker *linker, const ph_node *node, const ph_callee *callee)
{
    const char *names = NULL;
    for (size_t i = 0; i < callee->rules.count && *callee->rules.items[i]->operators; i++) {
        const ph_attribute_rule *rule = callee->rules.items[i];
        if (applies(rule, node))
            names = names ? ph_region_format(&linker->scratch, "%s, %s", names, rule->names)
                          : rule->names;
    }
    return names ? names : "none";
}

static const char *objection(ph_linker *linker, const ph_node *node, const ph_callee *callee,
                             const ph_attribute *attribute)
{
    const char *found = NULL;
    bool is_of_other_opsets = false;
    for (size_t i = 0; i < callee->rules.count; i++) {
        const ph_attribute_rule *rule = callee->rules.items[i];
        if (!has_name(rule->names, attribute->name))
            continue;
        is_of_other_opsets = true;
        if (!applies(rule, node))
            continue;
        if (rule->kind != attribute->kind)
            ph_reject_node(linker->trap, node, "attribute '%s' is %s, but must be %s",
                           attribute->name, ph_attribute_kind_name(attribute->kind),
                           ph_attribute_kind_name(rule->kind));
        ph_text number;
        const char *value = unlisted_value(rule, attribute, &number);
        if (!value)
            return NULL;
        if (rule->names_type && !ph_onnx_type_supported(attribute->i))
            return ph_region_format(&linker->scratch, "%s for attribute '%s'", value,
                                    attribute->name);
        if (!found)
            found = ph_region_format(&linker->scratch,
                                     "attribute '%s' set to '%.100s', which is not one of %s",
                                     attribute->name, value, rule->values);
    }
    if (found)
        return found;
    if (is_of_other_opsets)
        return ph_region_format(&linker->scratch,
                                "attribute '%s', which it does not have in opset %" PRId64,
                                attribute->name, node->opset);
    return ph_region_format(&linker->scratch, "the unknown attribute '%.100s', where it takes %s",
                            attribute->name, own_names(linker, node, callee));
}

const char *ph_attribute_obstacle(ph_linker *linker, const ph_node *node, ph_callee *callee)
{
    if (node->attribute_count && !callee->rules.count)
        find_rules(linker, callee);
    for (int i = 0; i < node->attribute_count; i++) {
        const ph_attribute *attribute = &node->attributes[i];
        /* ONNX leaves such names to tools, for their notes. */
        bool is_note = strncmp(attribute->name, "__", 2) == 0;
        const char *found = is_note ? NULL : objection(linker, node, callee, attribute);
        if (found)
            return found;
    }
    return NULL;
}
