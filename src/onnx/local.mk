core_sources += src/onnx/read.h
