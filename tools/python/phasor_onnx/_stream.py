"""A model run over a signal that arrives in pieces."""

import threading
from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike, NDArray

from phasor_onnx import _native
from phasor_onnx._session import InferenceSession


class Stream:
    """Cuts chunks, keeps context and feeds state back, as <phasor/stream.h> describes.

    What is not given comes from the model's shapes and metadata. `stft` is a size, a hop and a
    window's name. `state` maps outputs to the inputs that they feed. `inputs` gives the inputs that
    are neither signal nor state, and first values for state. `outputs` defaults to the first.

    Any number of streams may share a session. A stream can be pickled in mid-signal.
    """

    step: int  # pushed frames for each run of the model
    latency: int  # the most pushed frames that can wait for their share of the first output
    state: dict[str, str]

    def __init__(
        self,
        session: InferenceSession,
        *,
        chunk: int | None = None,
        context: int | None = None,
        stft: tuple[int, int, str] | None = None,
        delay: int | None = None,
        channels: int | None = None,
        state: Mapping[str, str] | None = None,
        inputs: Mapping[str, ArrayLike] | None = None,
        outputs: Sequence[str] = (),
        join: bool = False,
    ) -> None:
        settings = {
            "channels": channels or 0,
            "chunk": chunk or 0,
            "context": -1 if context is None else context,
            "delay": -1 if delay is None else delay,
            "stft": stft or (0, 0, None),
            "state": tuple(name for link in (state or {}).items() for name in link),
            "outputs": tuple(outputs),
            "join": join,
        }
        self._open(session, dict(inputs or {}), settings)

    def _open(
        self, session: InferenceSession, inputs: dict[str, ArrayLike], settings: dict[str, Any]
    ) -> None:
        self._recipe = session, inputs, settings
        self._lock = threading.Lock()
        own = _native.Session(session._model)
        own.bind(inputs)
        self._stream = _native.Stream(own, **settings)
        self.step, self.latency, links = self._stream.inspect()
        self.state = dict(links)

    def __getstate__(self) -> tuple[Any, bytes]:
        return self._recipe, self.save()

    def __setstate__(self, state: tuple[Any, bytes]) -> None:
        self._open(*state[0])
        self.restore(state[1])

    def push(self, frames: ArrayLike) -> list[NDArray[Any]]:
        """Takes [frames] or [frames, channels], and gives the rows now ready for each output."""
        with self._lock:
            return self._stream.push(frames)

    def flush(self) -> list[NDArray[Any]]:
        """Ends the signal, and gives the last rows."""
        with self._lock:
            return self._stream.flush()

    def reset(self) -> None:
        """Goes back to the start of a signal."""
        with self._lock:
            self._stream.reset()

    def save(self) -> bytes:
        """State that any later version restores, for the same model and settings."""
        with self._lock:
            return self._stream.save()

    def restore(self, state: bytes) -> None:
        with self._lock:
            self._stream.restore(state)
