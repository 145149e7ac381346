/* A product or convolution seen as one constant matrix that is applied to many vectors. */
#ifndef PH_PLAN_REWRITE_LINEAR_H
#define PH_PLAN_REWRITE_LINEAR_H

#include "plan/rewrite/rule.h"

typedef enum ph_linear_form {
    PH_LINEAR_ROWS,      /* x w */
    PH_LINEAR_COLUMNS,   /* w x */
    PH_LINEAR_CHANNELS,  /* a convolution with one tap */
    PH_LINEAR_FRAMES,    /* a convolution of one channel */
    PH_LINEAR_OVERLAPPED /* a transposed convolution to one channel */
} ph_linear_form;

typedef struct ph_linear {
    const ph_step *step;
    ph_linear_form form;
    const ph_view *x, *matrix; /* the matrix is [results, terms] */
    int axis;                  /* of a convolution's taps; or of a product's stack, else -1 */
} ph_linear;

/* The only axis on which a convolution has several taps, or -1. On the others it must do nothing.
 */
int ph_tap_axis(const ph_step *convolution);

bool ph_as_linear(ph_lowering *l, const ph_step *step, ph_linear *linear);
/* The vectors, as [..., terms]. */
const ph_view *ph_linear_input(ph_lowering *l, const ph_linear *linear);
/* The step's result, from the matrix's as [..., results]. */
const ph_view *ph_linear_output(ph_lowering *l, const ph_linear *linear, const ph_view *y);

/* Whether the non-zeros of each column of a constant [terms, results] lie close together. */
bool ph_is_banded(ph_lowering *l, const ph_view *bank);

/* Adds a convolution's bias, if it has one, to [N, M, ...]. */
const ph_view *ph_with_bias(ph_lowering *l, const ph_step *convolution, const ph_view *y);

#endif
