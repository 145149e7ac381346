"""MelFilterBank against its definition."""

import numpy as np
import pytest
from banks import bank_trial
from toolkit import assert_matches, call

from support import spectral


@pytest.mark.parametrize("seed", range(40))
def test_any_bank(seed):
    bank_trial(seed, spectral.mel_bank)


def test_the_defaults_are_librosas():
    want = spectral.mel_bank(22050, 2048, 128, 0, 11025, htk=False, norm="slaney")
    assert_matches(call("MelFilterBank", 22050, 2048), want, np.float32)
