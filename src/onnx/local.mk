core_sources += src/onnx/external.c src/onnx/outline.c src/onnx/outline.h src/onnx/read.c
core_sources += src/onnx/read.h src/onnx/read_graph.c src/onnx/read_tensor.c src/onnx/reader.h
core_sources += src/onnx/source.c src/onnx/source.h
core_sources += src/onnx/write.c src/onnx/write.h
