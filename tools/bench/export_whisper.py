"""Exports Whisper-tiny as an encoder, and a decoder with caches: export_whisper.py FOLDER"""

import sys
from collections.abc import Callable
from pathlib import Path

import torch
import transformers
from torch import Tensor

WHISPER = transformers.WhisperForConditionalGeneration.from_pretrained(
    "openai/whisper-tiny", attn_implementation="eager"
).eval()
LAYERS, HEADS, HEAD_SIZE = 4, 6, 64


def in_heads(x: Tensor) -> Tensor:
    return x.reshape(1, -1, HEADS, HEAD_SIZE).transpose(1, 2)


def keys_and_values(attention: torch.nn.Module, x: Tensor) -> list[Tensor]:
    return [in_heads(attention.k_proj(x)), in_heads(attention.v_proj(x))]


def attend(attention: torch.nn.Module, x: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    scores = in_heads(attention.q_proj(x) * HEAD_SIZE**-0.5) @ keys.transpose(2, 3)
    return attention.out_proj((scores.softmax(-1) @ values).transpose(1, 2).reshape(x.shape))


def encode(features: Tensor) -> list[Tensor]:
    """Each decoder layer's keys and values of the sound."""
    sound = WHISPER.model.encoder(features).last_hidden_state
    layers = WHISPER.model.decoder.layers
    return [each for layer in layers for each in keys_and_values(layer.encoder_attn, sound)]


def decode(token: Tensor, *caches: Tensor) -> list[Tensor]:
    """From one token, the sound's keys and values and the earlier tokens', to logits and those."""
    decoder, grown = WHISPER.model.decoder, []
    x = decoder.embed_tokens(token) + decoder.embed_positions.weight[caches[-1].shape[2]]
    for i, layer in enumerate(decoder.layers):
        heard, past = caches[2 * i :][:2], caches[2 * (LAYERS + i) :][:2]
        y = layer.self_attn_layer_norm(x)
        pairs = zip(past, keys_and_values(layer.self_attn, y), strict=True)
        grown += [torch.cat(pair, 2) for pair in pairs]
        x = x + attend(layer.self_attn, y, *grown[-2:])
        x = x + attend(layer.encoder_attn, layer.encoder_attn_layer_norm(x), *heard)
        x = x + layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(x))))
    return [WHISPER.proj_out(decoder.layer_norm(x)), *grown]


def export(forward: Callable[..., list[Tensor]], example: dict[str, Tensor], path: Path) -> None:
    module = torch.nn.Module()
    module.whisper, module.forward = WHISPER, forward
    free = {name: {2: "tokens"} for name in example if name.startswith("past")}
    torch.onnx.export(
        module.eval(),
        tuple(example.values()),
        path,
        input_names=list(example),
        dynamic_axes=free,
        opset_version=17,
        dynamo=False,
    )


def export_encoder(path: Path) -> None:
    export(encode, {"features": torch.zeros(1, 80, 3000)}, path)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    export_encoder(folder / "encoder.onnx")
    caches = {
        f"{kind}{i}": torch.zeros(1, HEADS, length, HEAD_SIZE)
        for kind, length in (("heard", 1500), ("past", 3))
        for i in range(2 * LAYERS)
    }
    export(
        decode, {"token": torch.zeros(1, 1, dtype=torch.int64), **caches}, folder / "decoder.onnx"
    )
