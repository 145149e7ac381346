core_sources += ops/quantize/blocks.c ops/quantize/blocks.h
core_sources += ops/quantize/gguf.c
core_sources += ops/quantize/linear.c
core_sources += ops/quantize/operands.c ops/quantize/operands.h
core_sources += ops/quantize/pack.c
core_sources += ops/quantize/packed_weights.c
core_sources += ops/quantize/products.c
core_sources += ops/quantize/qlinear.c
