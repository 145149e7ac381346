/* Shorthand for the tables of rules. */
#ifndef PH_LINK_RULES_SPELLING_H
#define PH_LINK_RULES_SPELLING_H

#include "link/rules/rules.h"

#define FLOAT .kind = PH_ATTRIBUTE_FLOAT
#define INT .kind = PH_ATTRIBUTE_INT
#define STRING .kind = PH_ATTRIBUTE_STRING
#define TENSOR .kind = PH_ATTRIBUTE_TENSOR
#define GRAPH .kind = PH_ATTRIBUTE_GRAPH
#define FLOATS .kind = PH_ATTRIBUTE_FLOATS
#define INTS .kind = PH_ATTRIBUTE_INTS
#define STRINGS .kind = PH_ATTRIBUTE_STRINGS
#define FLAG "0, 1", INT
#define TYPE(names) names, INT, .names_type = true

#define FLOAT_TYPES "float32, float64, float16, bfloat16"
#define NUMBER_TYPES FLOAT_TYPES ", int8, int16, int32, int64, uint8, uint16, uint32, uint64"
#define ALL_TYPES NUMBER_TYPES ", bool"

#define PADDINGS "NOTSET, SAME_UPPER, SAME_LOWER, VALID"
#define GATE_FUNCTIONS                                                                             \
    "Sigmoid, Tanh, Relu, Softsign, Softplus, LeakyRelu, ThresholdedRelu, Elu, Affine, "           \
    "ScaledTanh, HardSigmoid"

#endif
