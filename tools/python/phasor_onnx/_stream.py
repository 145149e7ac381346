"""A model run over a signal that arrives in pieces."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from numpy.typing import ArrayLike, NDArray

from phasor_onnx import _native
from phasor_onnx._errors import InvalidArgument
from phasor_onnx._session import InferenceSession


@dataclass(frozen=True)
class StreamInput:
    name: str
    channels: int
    rate: Fraction  # its frames for each of the first input's


@dataclass(frozen=True)
class StreamOutput:
    name: str
    rate: Fraction  # its rows for each frame of the first input
    lookahead: int  # the most frames that a row waits for, beyond its own share of time
    state_size: int  # in bytes


class Stream:
    """Runs a model on a signal that arrives in pieces, as <phasor/stream.h> describes.

    A model for whole signals gives what one run on all of it would, unless `separate` has it called
    on each chunk alone. For any other, the stream cuts chunks, keeps context and feeds state back.

    What is not given comes from the model's shapes and metadata. `stft` is a size, a hop and a
    window's name. `state` maps outputs to the inputs that they feed. `inputs` gives the inputs that
    are neither signal nor state, and first values for state. `outputs` defaults to the first.

    Any number of streams may share a session. A stream can be pickled in mid-signal.
    """

    step: int  # pushed frames for each run of the model
    latency: int  # the most pushed frames that can wait for their share of the first output
    is_exact: bool
    state: dict[str, str]
    inputs: list[StreamInput]
    outputs: list[StreamOutput]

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
        separate: bool = False,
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
            "separate": separate,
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
        self._inspect()

    def _inspect(self) -> None:
        self.step, self.latency, self.is_exact, links, inputs, outputs = self._stream.inspect()
        self.state = dict(links)
        self.inputs = [StreamInput(name, width, Fraction(*rate)) for name, width, *rate in inputs]
        self.outputs = [
            StreamOutput(name, Fraction(count, per), lookahead, size)
            for name, count, per, lookahead, size in outputs
        ]

    def __getstate__(self) -> tuple[Any, bytes]:
        return self._recipe, self.save()

    def __setstate__(self, state: tuple[Any, bytes]) -> None:
        session, inputs, settings = state[0]
        # A pickle with no such setting is of a stream that went chunk by chunk.
        self._open(session, inputs, {"separate": True, **settings})
        self.restore(state[1])

    def push(self, frames: ArrayLike | Mapping[str, ArrayLike]) -> list[NDArray[Any]]:
        """Takes [frames] or [frames, channels], and gives the rows now ready for each output.

        For several inputs, it takes such frames by name, of any or all of them.
        """
        with self._lock:
            if not isinstance(frames, Mapping):
                self._stream.push(0, frames)
                return self._stream.pull()
            names = [each.name for each in self.inputs]
            if unknown := frames.keys() - names:
                raise InvalidArgument(
                    f"the stream has no input '{min(unknown)}'; it has: {', '.join(names)}"
                )
            for name, values in frames.items():
                self._stream.push(names.index(name), values)
            return self._stream.pull()

    def flush(self) -> list[NDArray[Any]]:
        """Ends the signal, and gives the last rows."""
        with self._lock:
            return self._stream.flush()

    def reset(self) -> None:
        """Goes back to the start of a signal."""
        with self._lock:
            self._stream.reset()
            self._inspect()

    def save(self) -> bytes:
        """State that any later version restores, for the same model and settings."""
        with self._lock:
            return self._stream.save()

    def restore(self, state: bytes) -> None:
        with self._lock:
            self._stream.restore(state)
            self._inspect()
