/* What this build has. With --with-models, tools/scripts/subset works that out for those models,
 * and the linker drops the code that nothing then refers to. */
#ifndef PH_BASE_SUBSET_H
#define PH_BASE_SUBSET_H

#include "config.h"

#ifdef PH_FOR_MODELS
#include "subset-of-models.h"
#define PH_NOT_IN_SUBSET " (this build has only what certain models need)"
#else
#define PH_HAS_PIPELINES 1 /* exact streams, and runs in pieces or blocks */
/* Rewrites and kernels that pay on large tensors, or around a transform. */
#define PH_HAS_LARGE_FORMS 1
#define PH_HAS_DOUBLES 1      /* in products, convolutions, transforms, cells and pools */
#define PH_HAS_QUANTISATION 1 /* and weights of 16 bits that stay packed */
#define PH_HAS_TRIGONOMETRY 1 /* with the error function, and without tanh */
#define PH_HAS_CELLS 1
#define PH_HAS_POOLS 1
#define PH_NOT_IN_SUBSET ""
#endif

#define PH_IF(has, function) ((has) ? (function) : NULL)

#endif
