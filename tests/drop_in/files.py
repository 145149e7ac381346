"""Lays out the models as the packages in jobs.py want them."""

import base64
import json
import shutil
from pathlib import Path

import numpy as np
import onnx
from huggingface_hub import hf_hub_download
from synthesis import voices

from support.paths import BUILD, CORPUS

FOLDER = BUILD / "client-files"
PIPER = voices.FILES["piper"]
MOONSHINE, WHISPER = "onnx-community/moonshine-tiny-ONNX", "Xenova/whisper-tiny"
DOWNLOADS = {
    "piper.onnx": PIPER,
    "piper.onnx.json": (PIPER[0], PIPER[1] + ".json"),
    "kokoro.onnx": voices.FILES["kokoro"],
    "moonshine/encoder.onnx": (MOONSHINE, "onnx/encoder_model.onnx"),
    "moonshine/decoder.onnx": (MOONSHINE, "onnx/decoder_model_merged.onnx"),
    "moonshine/encoder-int8.onnx": (MOONSHINE, "onnx/encoder_model_quantized.onnx"),
    "moonshine/decoder-int8.onnx": (MOONSHINE, "onnx/decoder_model_merged_quantized.onnx"),
    "moonshine/tokenizer.json": (MOONSHINE, "tokenizer.json"),
    "whisper/encoder_model.onnx": (WHISPER, "onnx/encoder_model.onnx"),
    "whisper/decoder_model_merged.onnx": (WHISPER, "onnx/decoder_model_merged.onnx"),
    "whisper/config.json": (WHISPER, "config.json"),
    "whisper/vocab.json": (WHISPER, "vocab.json"),
    "whisper/added_tokens.json": (WHISPER, "added_tokens.json"),
}


def add_metadata(source, target, **entries):
    """sherpa-onnx's own copies of a model differ from the published one by these."""
    model = onnx.load(source)
    onnx.helper.set_model_props(model, {key: str(value) for key, value in entries.items()})
    onnx.save(model, target)


def write_tokens(path, ids):
    path.write_text("".join(f"{token} {number}\n" for token, number in ids), encoding="utf-8")


def lay_out_for_sherpa(folder):
    published = CORPUS / "corpus" / "published"
    shutil.copyfile(published / "silero-vad" / "model.onnx", folder / "silero.onnx")
    add_metadata(
        published / "gtcrn" / "model.onnx",
        folder / "gtcrn.onnx",
        model_type="gtcrn",
        version=1,
        sample_rate=16000,
        n_fft=512,
        hop_length=256,
        window_length=512,
        window_type="hann_sqrt",
        conv_cache_shape="2,1,16,16,33",
        tra_cache_shape="2,3,1,1,16",
        inter_cache_shape="2,1,33,16",
    )
    voice = json.loads((folder / "piper.onnx.json").read_text(encoding="utf-8"))
    add_metadata(
        folder / "piper.onnx",
        folder / "vits.onnx",
        model_type="vits",
        comment="piper",
        language="English",
        voice=voice["espeak"]["voice"],
        has_espeak=1,
        n_speakers=1,
        sample_rate=voice["audio"]["sample_rate"],
    )
    write_tokens(folder / "vits.txt", ((t, ids[0]) for t, ids in voice["phoneme_id_map"].items()))
    words = json.loads((folder / "moonshine/tokenizer.json").read_text(encoding="utf-8"))
    write_tokens(
        folder / "moonshine/tokens.txt",
        (
            (base64.b64encode(word.replace("▁", " ").encode()).decode(), number)
            for word, number in words["model"]["vocab"].items()
        ),
    )


def prepared():
    if FOLDER.exists():
        return FOLDER
    folder = Path(f"{FOLDER}.partial")
    for name, source in DOWNLOADS.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).unlink(missing_ok=True)
        (folder / name).symlink_to(hf_hub_download(*source))
    for name in ("speech.wav", "noisy.wav"):
        shutil.copyfile(CORPUS / "audio" / name, folder / name)
    # The published voices are not in Kokoro's download, and any style serves to compare.
    style = np.random.default_rng(0).normal(0, 0.1, (1, 256)).astype(np.float32)
    np.savez(folder / "voices.npz", made_up=np.tile(style, (510, 1, 1)))
    lay_out_for_sherpa(folder)
    return folder.rename(FOLDER)
