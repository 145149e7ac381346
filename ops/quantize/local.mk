core_sources += ops/quantize/linear.c ops/quantize/linear.h
core_sources += ops/quantize/products.c
