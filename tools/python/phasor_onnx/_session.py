"""A model, and the sessions that its callers take turns with."""

import copy
import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from phasor_onnx import _native, _options, _providers
from phasor_onnx._errors import InvalidArgument
from phasor_onnx._options import RunOptions, SessionOptions
from phasor_onnx._providers import Provider
from phasor_onnx._ready import find_model
from phasor_onnx._source import ModelBytes, ModelFile, write_copy
from phasor_onnx._values import MAPS, IOBinding, OrtValue, tensor_type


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
    domain: str
    description: str
    graph_name: str
    graph_description: str
    version: int


@cache
def _background(process: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(thread_name_prefix="phasor")


def _node_arg(
    name: str, element: str, is_sequence: bool, shape: list[int | str | None], labels: list[int]
) -> NodeArg:
    if labels:
        return NodeArg(name, MAPS, [])
    tensor = tensor_type(element)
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
        *,
        # These tune ONNX Runtime, and change nothing here.
        enable_fallback: bool = True,
        disabled_optimizers: Sequence[str] | None = None,
        read_config_from_model: bool = False,
    ) -> None:
        options = copy.deepcopy(sess_options) or SessionOptions()
        _options.check(options)
        folder = options._entries.get(_options.EXTERNAL_DATA_FOLDER)
        self._load(
            ModelBytes(path_or_bytes, os.fsencode(Path(folder).absolute()) if folder else b"")
            if isinstance(path_or_bytes, bytes)
            else ModelFile(find_model(path_or_bytes)),
            options,
            _providers.choose(providers, provider_options),
        )
        for warning in self._model.inspect()[1] if _options.shows_warnings(options) else ():
            warnings.warn(warning, stacklevel=2)
        if options.optimized_model_filepath:
            write_copy(self._source, Path(options.optimized_model_filepath), InferenceSession)

    def _load(self, source: ModelBytes | ModelFile, options: SessionOptions, provider: str) -> None:
        self._model = _native.Model(
            source=os.fsencode(source.path) if isinstance(source, ModelFile) else source.content,
            is_path=isinstance(source, ModelFile),
            folder=b"" if isinstance(source, ModelFile) else source.folder,
            flags=_options.flags_of(options),
            threads=options.intra_op_num_threads or _options.ALL_CORES,
            isa=options.isa,
            seed=_options.seed_of(options),
            max_memory=options.max_memory,
            extra_outputs=tuple(options.extra_outputs),
            disabled_rewrites=",".join(options.disabled_rewrites),
            provider=provider,
        )
        self._source, self._settings, self._provider = source, options, provider
        self._model_path = str(source.path) if isinstance(source, ModelFile) else None
        self._model_bytes = None if isinstance(source, ModelFile) else source.content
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

    def run_with_ort_values(
        self,
        output_names: Sequence[str] | None,
        input_dict_ort_values: Mapping[str, OrtValue],
        run_options: RunOptions | None = None,
    ) -> list[OrtValue]:
        feeds = {name: value._content for name, value in input_dict_ort_values.items()}
        return [OrtValue(value) for value in self.run(output_names, feeds, run_options)]

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(
        self, iobinding: IOBinding, run_options: RunOptions | None = None
    ) -> None:
        if not iobinding._outputs:
            raise InvalidArgument("no output is bound")
        iobinding._receive(self.run(list(iobinding._outputs), iobinding._inputs, run_options))

    def run_async(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, ArrayLike],
        callback: Callable[[list[Any], Any, str], object],
        user_data: object,
        run_options: RunOptions | None = None,
    ) -> None:
        """Later calls `callback(outputs, user_data, error)`, where the error is "" on success."""

        def report(run: Future[list[Any]]) -> None:
            error = run.exception()
            callback([] if error else run.result(), user_data, str(error) if error else "")

        runs = _background(os.getpid())
        runs.submit(self.run, output_names, dict(input_feed), run_options).add_done_callback(report)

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

    def _described(self, ports: list["_native._Port"]) -> list[NodeArg]:
        fixed: dict[Any, int] = self._settings._fixed_dims
        return [
            _node_arg(name, element, is_sequence, [fixed.get(dim, dim) for dim in shape], labels)
            for name, element, is_sequence, shape, labels in ports
        ]

    def get_inputs(self) -> list[NodeArg]:
        return self._described(self._model.inputs)

    def get_outputs(self) -> list[NodeArg]:
        return self._described(self._model.outputs)

    def get_overridable_initializers(self) -> list[NodeArg]:
        return self._described(self._model.optional_inputs)

    def get_modelmeta(self) -> ModelMetadata:
        metadata, _, producer, about = self._model.inspect()
        return ModelMetadata(producer, dict(metadata), *about)

    def get_providers(self) -> list[str]:
        return list(self.get_provider_options())

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return _providers.described(self._provider)

    def set_providers(
        self,
        providers: Sequence[Provider] | None = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
    ) -> None:
        """Loads the model again if that changes the provider. No run may be in progress."""
        provider = _providers.choose(providers, provider_options)
        if provider != self._provider:
            self._load(self._source, self._settings, provider)

    def disable_fallback(self) -> None:
        """A run that fails is never tried again on another provider anyway."""

    def enable_fallback(self) -> None:
        if self._provider != "cpu":
            warnings.warn("a run that fails is not tried again on the CPU", stacklevel=2)

    def end_profiling(self) -> str:
        """The name of the profile, of which there is none."""
        return ""

    def get_session_options(self) -> SessionOptions:
        return copy.deepcopy(self._settings)

    def memory(self) -> int:
        """The bytes of working memory that finished runs have left for the next."""
        return sum(session.memory() for session in tuple(self._idle))

    def trim(self) -> None:
        """Gives that memory back."""
        self._idle.clear()
