"""A trial of MelFilterBank against any function with librosa's signature."""

import numpy as np
from onnx import helper
from toolkit import Dice, assert_matches, call, given


def bank_trial(seed, reference):
    dice = Dice(seed)
    rate, n_fft = dice.pick(8000, 16000, 22050.0, 44100), dice.pick(128, 255, 400, 1009, 2048)
    inputs = {
        "n_mels": dice.maybe(dice.between(1, 80)),
        "fmin": dice.maybe(dice.rng.uniform(0, 1500)),
        "fmax": dice.maybe(dice.rng.uniform(2000, rate * 0.6)),
    }
    attributes = given(htk=dice.maybe(dice.chance()), norm=dice.pick(None, "slaney", "none"))
    element = helper.np_dtype_to_tensor_dtype(np.dtype(dice.dtype))
    got = call(
        "MelFilterBank", rate, n_fft, *inputs.values(), output_datatype=element, **attributes
    )
    want = reference(sr=rate, n_fft=n_fft, **given(**inputs), **attributes)
    # A corner's rounding error counts against the width of a band, which may be 1/500 of it.
    assert_matches(got, want, dice.dtype, slack=50 if dice.dtype == np.float64 else 1)
