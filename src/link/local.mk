core_sources += src/link/operator_uses.c src/link/check.c src/link/flatten.c src/link/link.c
core_sources += src/link/link.h src/link/linker.h src/link/scope.c src/link/sort.c
core_sources += src/link/attributes.c src/link/rules/rules.h src/link/rules/spelling.h
core_sources += src/link/rules/onnx.c src/link/rules/phasor.c src/link/rules/fused.c
core_sources += src/link/rules/quantized.c src/link/rules/ml.c
core_sources += src/link/exporters.c src/link/labels.c
