core_sources += ops/nn/window.c ops/nn/window.h ops/nn/conv.c ops/nn/pool.c ops/nn/pool.h ops/nn/col2im.c
core_sources += ops/nn/conv.h ops/nn/normalize.c ops/nn/normalize.h ops/nn/batch_normalization.c
core_sources += ops/nn/resize.c ops/nn/resample.c ops/nn/resample.h ops/nn/grid_sample.c
