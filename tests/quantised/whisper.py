"""Whisper-tiny, exported from its published weights."""

import torch
import transformers
from quantised import models

NAME = "openai/whisper-tiny"


class Recogniser(torch.nn.Module):
    """From a log-mel spectrogram and the tokens so far to the logits after each."""

    def __init__(self):
        super().__init__()
        self.whisper = transformers.WhisperForConditionalGeneration.from_pretrained(
            NAME, attn_implementation="eager"
        ).eval()

    def forward(self, features, tokens):
        count = tokens.shape[1]
        causal = torch.full((count, count), -1e9).triu(1)[None, None]
        return self.whisper(
            features, decoder_input_ids=tokens, decoder_attention_mask=causal, use_cache=False
        ).logits


def feeds_for(sounds):
    """With the tokens that PyTorch hears in each."""
    processor, recogniser = transformers.WhisperProcessor.from_pretrained(NAME), Recogniser()
    for sound in sounds:
        features = processor(
            sound[0], sampling_rate=models.RATE, return_tensors="pt"
        ).input_features
        heard = recogniser.whisper.generate(features, language="en", return_dict_in_generate=True)
        yield {"features": features.numpy(), "tokens": heard["sequences"].numpy()}


def path(form):
    exported = models.MADE / "whisper.onnx"
    if not exported.exists():
        models.MADE.mkdir(exist_ok=True)
        example = torch.zeros(1, 80, 3000), torch.zeros(1, 5, dtype=torch.int64)
        torch.onnx.export(
            Recogniser(),
            example,
            exported,
            input_names=["features", "tokens"],
            dynamic_axes={"tokens": {1: "count"}},
            opset_version=17,
            dynamo=False,
        )
    return models.converted("whisper", exported, form, op_types_to_quantize=("MatMul",))
