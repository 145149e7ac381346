"""Two large speech synthesisers, fetched from Hugging Face, and inputs for them."""

import numpy as np
import scipy.signal
from huggingface_hub import hf_hub_download

FILES = {
    "piper": ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
    "kokoro": ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"),
}
# Both models give Latin letters ids in alphabetical order, and those serve as phonemes.
TEXT = "tu bi or not tu bi dat iz de kwestjon weder tiz nobler in de maind tu safer"


def path(name):
    return hf_hub_download(*FILES[name])


def ids_of(text, space, first_letter):
    return [space if c == " " else first_letter + ord(c) - ord("a") for c in text]


def piper_feeds(letters, noise=0.0):
    """Without noise the model is deterministic."""
    start, end, gap = 1, 2, 0
    text = " ".join([TEXT] * 3)[:letters]
    ids = [i for phoneme in [start, *ids_of(text, 3, 14)] for i in (phoneme, gap)] + [end]
    return {
        "input": np.array([ids], np.int64),
        "input_lengths": np.array([len(ids)], np.int64),
        "scales": np.array([noise, 1, noise], np.float32),
    }


def kokoro_feeds(letters):
    return {
        "input_ids": np.array([[0, *ids_of(TEXT[:letters], 16, 43), 0]], np.int64),
        "style": np.random.default_rng(0).normal(0, 0.1, (1, 256)).astype(np.float32),
        "speed": np.ones(1, np.float32),
    }


def likeness(first, second):
    """The correlation of two waveforms' log spectrograms, as far as both go."""
    length = min(first.shape[-1], second.shape[-1])
    spectra = (
        scipy.signal.stft(each.ravel()[:length], nperseg=1024, noverlap=768)[2]
        for each in (first, second)
    )
    return np.corrcoef([np.log(np.abs(each) + 1e-6).ravel() for each in spectra])[0, 1]
