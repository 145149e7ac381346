core_sources += ops/signal/arguments.h ops/signal/dft.c ops/signal/mel_weight_matrix.c
core_sources += ops/signal/window.c ops/signal/window.h
