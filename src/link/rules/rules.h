/* The attributes that each operator takes. Any other is refused, since it may change the result. */
#ifndef PH_LINK_RULES_RULES_H
#define PH_LINK_RULES_RULES_H

#include "graph/graph.h"

/* The lists are of words with ", " between them. */
typedef struct ph_attribute_rule {
    const char *operators; /* NULL ends a table; "" is every operator */
    const char *names;
    const char *values; /* NULL for any */
    uint8_t kind;
    uint8_t since, until; /* opsets; 0 for no bound */
    bool names_type;      /* an int whose values are listed as element types */
    bool replaces_input;  /* holds only where the node omits its second input */
} ph_attribute_rule;

extern const ph_attribute_rule ph_onnx_attribute_rules[], ph_phasor_attribute_rules[],
    ph_fused_attribute_rules[], ph_fused_onnx_attribute_rules[], ph_quantized_attribute_rules[],
    ph_ml_attribute_rules[];

#endif
