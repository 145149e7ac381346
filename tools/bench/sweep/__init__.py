"""Single layers, to be timed beside ONNX Runtime."""
