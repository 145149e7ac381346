/* What every attention operator computes, on [batch, heads, positions, size]. */
#ifndef PH_OPS_MATRIX_ATTEND_H
#define PH_OPS_MATRIX_ATTEND_H

#include "ops/matrix/visible_keys.h"

typedef struct ph_attention {
    const ph_view *q, *k, *v; /* each head of k and v serves a group of q's */
    double scale;
    double softcap; /* 0 for none */
    phasor_type softmax_type;
    const ph_view *sinks; /* [heads], or NULL: the score of one more key, whose value is 0 */
    ph_visibility visibility;
} ph_attention;

/* Checks that they fit together. The scale is the usual one, and each query sees every key. */
ph_attention ph_plain_attention(ph_lowering *l, const ph_view *q, const ph_view *k,
                                const ph_view *v);

typedef enum ph_score_stage {
    PH_AFTER_PRODUCT,
    PH_AFTER_SOFTCAP,
    PH_AFTER_MASK,
    PH_AFTER_SOFTMAX,
    PH_SCORE_STAGES
} ph_score_stage;

/* Unless it is NULL, `stages` gets all the scores at each of PH_SCORE_STAGES. */
const ph_view *ph_attend(ph_lowering *l, ph_attention a, const ph_view **stages);

#endif
