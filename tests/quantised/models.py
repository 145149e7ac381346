"""Real models in float and in their quantised forms: as published, or made on first use."""

import itertools

import numpy as np
import onnx
import onnxruntime
import soundfile
from huggingface_hub import hf_hub_download
from onnxruntime import quantization
from synthesis import voices

from support import phasor, quantized
from support.paths import BUILD, CORPUS

MADE = BUILD / "quantised-models"
RATE = 16000
DNSMOS_SAMPLES = 144160


class Peer:
    """ONNX Runtime on one thread and at its default settings, with the calls of phasor.Session."""

    def __init__(self, path):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        self._session = onnxruntime.InferenceSession(path, options)
        self.input_names = [port.name for port in self._session.get_inputs()]
        self.output_names = [port.name for port in self._session.get_outputs()]

    def run(self, feeds):
        return self._session.run(None, feeds)


ENGINES = {"phasor": phasor.Session, "onnxruntime": Peer}


def speech(start, seconds):
    sound, _ = soundfile.read(CORPUS / "audio" / "speech.wav", dtype="float32")
    return sound[None, round(start * RATE) :][:, : round(seconds * RATE)]


def moonshine(form):
    """The encoder and the decoder."""
    suffix = "" if form == "float" else "_quantized"
    return [
        hf_hub_download("onnx-community/moonshine-tiny-ONNX", f"onnx/{part}{suffix}.onnx")
        for part in ("encoder_model", "decoder_model_merged")
    ]


def kokoro(form):
    repository, _ = voices.FILES["kokoro"]
    if form == "float":
        return voices.path("kokoro")
    return hf_hub_download(repository, "onnx/model_quantized.onnx")


def converted(name, source, form, examples=(), **options):
    """By ONNX Runtime's quantiser, whose static forms learn their ranges from the examples."""
    path = MADE / f"{name}-{form}.onnx"
    if form == "float":
        return str(source)
    if not path.exists():
        MADE.mkdir(exist_ok=True)
        model = onnx.load(source)
        if form == "dynamic":
            quantization.quantize_dynamic(model, path, **options)
        elif form == "qdq":
            quantization.quantize_static(model, path, quantized.Examples(examples), **options)
        else:
            onnx.save(quantized.to_four_bits(model, **options), path)
    return str(path)


def _options(form):
    """ONNX Runtime has no dynamic convolution of signed weights."""
    weights = quantization.QuantType.QUInt8 if form == "dynamic" else quantization.QuantType.QInt8
    return {"weight_type": weights, "op_types_to_quantize": ["Conv"]} | (
        {"activation_type": quantization.QuantType.QUInt8} if form == "qdq" else {}
    )


def dnsmos_feeds(start):
    return {"input_1": speech(start, DNSMOS_SAMPLES / RATE)}


def dnsmos(form):
    source = CORPUS / "corpus" / "published" / "dnsmos" / "model.onnx"
    return converted("dnsmos", source, form, map(dnsmos_feeds, (0, 10, 20)), **_options(form))


def _separable_classifier():
    """A MobileNet on a patch of a spectrogram, as sound classifiers are, with random weights."""
    random, nodes, weights = np.random.default_rng(0), [], {}

    def add(shape, attributes):
        i, fan_in = len(nodes), np.prod(shape[1:])
        weights[f"w{i}"] = random.normal(0, (2 / fan_in) ** 0.5, shape).astype(np.float32)
        weights[f"b{i}"] = random.normal(0, 0.1, shape[0]).astype(np.float32)
        nodes.append(f"c{i} = Conv<{attributes}>(h{i}, w{i}, b{i})  h{i + 1} = Relu(c{i})")

    add((32, 1, 3, 3), "pads=[1, 1, 1, 1], strides=[2, 2]")
    widths = [32, 64, 128, 128, 256, 256, 512, 512, 512, 512, 512, 512, 1024, 1024]
    for before, after in itertools.pairwise(widths):
        stride = 2 if before < after and before > 32 else 1
        add((before, 1, 3, 3), f"pads=[1, 1, 1, 1], strides=[{stride}, {stride}], group={before}")
        add((after, before, 1, 1), "group=1")
    ends = "(float[N, 1, 96, 64] h0) => (float[N, 1024, 1, 1] y)"
    graph = f"{ends} {{ {' '.join(nodes)} y = GlobalAveragePool(h{len(nodes)}) }}"
    return quantized.model_of(graph, **weights)


def classifier_feeds(seed):
    return {"h0": np.random.default_rng(seed).standard_normal((1, 1, 96, 64), np.float32)}


def classifier(form):
    source = MADE / "classifier.onnx"
    if not source.exists():
        MADE.mkdir(exist_ok=True)
        onnx.save(_separable_classifier(), source)
    options = _options(form) | {"op_types_to_quantize": None}
    return converted("classifier", source, form, map(classifier_feeds, range(4)), **options)


def piper(form):
    examples = map(voices.piper_feeds, (20, 75))
    return converted("piper", voices.path("piper"), form, examples, **_options(form))


def distance(got, want):
    """The error's power over the result's, as a ratio of amplitudes."""
    return float(np.linalg.norm(got - want) / np.linalg.norm(want))
