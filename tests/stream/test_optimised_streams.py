"""ONNX Runtime's fused operators stream as the nodes that they stand for do."""

import numpy as np
import pytest
from stream_binding import Stream, as_rows, noise

from support import optimised, peer


@pytest.mark.parametrize("chunk", [2, 32])
def test_fused_convolutions(chunk, tmp_path):
    original = optimised.convolutions(17, batch=1)
    fused = optimised.optimised(original, tmp_path)
    assert "FusedConv" in optimised.operators_of(fused)
    before, after = (Stream(model, chunk=chunk) for model in (original, fused))
    assert after.info.is_exact
    assert after.info.state_size == before.info.state_size
    assert after.output().lookahead == before.output().lookahead > 0
    for length in (3, 50, 301):
        frames = noise(length, optimised.WIDTH)
        want = as_rows(peer.run(original, {"x": frames.T[None]})[0], 2)
        np.testing.assert_allclose(after.run(frames), want, rtol=0, atol=1e-5)
        np.testing.assert_array_equal(after.run(frames), before.run(frames))
