"""A model, and the sessions that its callers take turns with."""

import copy
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike

from phasor_onnx import _native, _options
from phasor_onnx._errors import InvalidArgument
from phasor_onnx._options import Provider, RunOptions, SessionOptions
from phasor_onnx._source import ModelBytes, ModelFile


@dataclass(frozen=True)
class NodeArg:
    """An input or output. A free dimension is its name, or None."""

    name: str
    type: str  # as "tensor(float)"
    shape: list[int | str | None]


@dataclass(frozen=True)
class ModelMetadata:
    producer_name: str
    custom_metadata_map: dict[str, str]


def _node_arg(
    name: str, element: str, is_sequence: bool, shape: list[int | str | None], labels: list[int]
) -> NodeArg:
    if labels:
        return NodeArg(name, "seq(map(int64,tensor(float)))", [])
    element = {"float32": "float", "float64": "double"}.get(element, element)
    tensor = f"tensor({element})"
    return NodeArg(name, f"seq({tensor})", []) if is_sequence else NodeArg(name, tensor, shape)


class Piece(list[Any]):
    """The next part of each output. It joins the last along `axes`, or with None replaces it."""

    axes: list[int | None]


class InferenceSession:
    """A loaded model. Any number of threads may run it at once, and it can be pickled."""

    def __init__(
        self,
        path_or_bytes: str | os.PathLike[str] | bytes,
        sess_options: SessionOptions | None = None,
        providers: Sequence[Provider] | None = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
    ) -> None:
        self._load(
            ModelBytes(path_or_bytes)
            if isinstance(path_or_bytes, bytes)
            else ModelFile(path_or_bytes),
            copy.deepcopy(sess_options) or SessionOptions(),
            _options.choose_provider(providers, provider_options),
        )
        for warning in self._model.inspect()[2] if _options.shows_warnings(self._settings) else ():
            warnings.warn(warning, stacklevel=2)

    def _load(self, source: ModelBytes | ModelFile, options: SessionOptions, provider: str) -> None:
        for name in ("max_memory", "intra_op_num_threads"):
            if (value := getattr(options, name)) < 0:
                raise InvalidArgument(f"{name} is {value}, but must not be negative")
        self._source, self._settings, self._provider = source, options, provider
        self._model = _native.Model(
            source=os.fsencode(source.path) if isinstance(source, ModelFile) else source.content,
            is_path=isinstance(source, ModelFile),
            folder=b"" if isinstance(source, ModelFile) else source.folder,
            flags=_options.flags_of(options),
            threads=options.intra_op_num_threads or _options.ALL_CORES,
            isa=options.isa,
            seed=options.seed,
            max_memory=options.max_memory,
            extra_outputs=tuple(options.extra_outputs),
            disabled_rewrites=",".join(options.disabled_rewrites),
            provider=provider,
        )
        self._output_names = tuple(port[0] for port in self._model.outputs)
        self._labels = {port[0]: port[4] for port in self._model.outputs if port[4]}
        self._idle: list[_native.Session] = []

    def __getstate__(self) -> tuple[ModelBytes | ModelFile, SessionOptions, str]:
        return self._source, self._settings, self._provider

    def __setstate__(self, state: tuple[ModelBytes | ModelFile, SessionOptions, str]) -> None:
        self._load(*state)

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, ArrayLike],
        run_options: RunOptions | None = None,
    ) -> list[Any]:
        """New arrays for the named outputs, or for all.

        A sequence is a list of arrays, and a ZipMap's output a list of dicts from label to score.
        """
        names = tuple(output_names) if output_names else self._output_names
        session = self._take_session()
        try:
            if run_options is None:
                values = session.run(names, input_feed, 0)
            else:
                with run_options._watching(session):
                    values = session.run(names, input_feed, run_options.timeout)
        finally:
            self._idle.append(session)
        return self._with_maps(names, values) if self._labels else values

    def _with_maps(self, names: Sequence[str], values: list[Any]) -> list[Any]:
        return [
            [dict(sorted(zip(self._labels[name], row, strict=True))) for row in value.tolist()]
            if name in self._labels
            else value
            for name, value in zip(names, values, strict=True)
        ]

    def run_in_pieces(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, ArrayLike],
        run_options: RunOptions | None = None,
    ) -> Iterator[Piece]:
        """As `run`, but the start of the outputs comes early. A timeout holds for each piece."""
        names = tuple(output_names) if output_names else self._output_names
        session, is_last = self._take_session(), False
        try:
            session.bind(input_feed)
            while not is_last:
                with run_options._watching(session) if run_options else nullcontext():
                    values, is_last = session.run_piece(
                        names, run_options.timeout if run_options else 0
                    )
                piece = Piece(self._with_maps(names, values))
                piece.axes = [None if a < 0 else a for a in map(session.piece_axis, names)]
                yield piece
        finally:
            session.unbind()
            self._idle.append(session)

    def _take_session(self) -> _native.Session:
        try:
            return self._idle.pop()
        except IndexError:
            return _native.Session(self._model)

    def get_inputs(self) -> list[NodeArg]:
        return [_node_arg(*port) for port in self._model.inputs]

    def get_outputs(self) -> list[NodeArg]:
        return [_node_arg(*port) for port in self._model.outputs]

    def get_overridable_initializers(self) -> list[NodeArg]:
        return [_node_arg(*port) for port in self._model.optional_inputs]

    def get_modelmeta(self) -> ModelMetadata:
        producer, metadata, _ = self._model.inspect()
        return ModelMetadata(producer, dict(metadata))

    def get_providers(self) -> list[str]:
        return [_options.CPU] if self._provider == "cpu" else [_options.OPENCL, _options.CPU]

    def get_session_options(self) -> SessionOptions:
        return copy.deepcopy(self._settings)

    def memory(self) -> int:
        """The bytes of working memory that finished runs have left for the next."""
        return sum(session.memory() for session in tuple(self._idle))

    def trim(self) -> None:
        """Gives that memory back."""
        self._idle.clear()
