core_sources += ops/nn/window.c ops/nn/window.h ops/nn/conv.c ops/nn/pool.c ops/nn/col2im.c
core_sources += ops/nn/normalize.c ops/nn/inference.c
core_sources += ops/nn/resize.c ops/nn/resample.c ops/nn/resample.h
