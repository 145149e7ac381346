"""Runs models in a build for another machine, through the program that PHASOR_SERVER names.

A word is a little-endian int64, and a blob is a word with its length and then its bytes.

  request   blobs for a model's path (empty for the last one) and a stream's settings as JSON
            (empty for a run), and values
  reply     a word for the status code, a blob for its message, and values
  values    a word with their count; for each a blob for its name, a word for the length of a
            sequence or -1, and its tensors
  tensor    a word for its type, and blobs for its shape and its elements
"""

import json
import os
import shlex
import subprocess

import numpy as np
import onnx

from support.phasor import Error


def _word(number):
    return int(number).to_bytes(8, "little", signed=True)


def _blob(data):
    return _word(len(data)) + data


def _value(name, value):
    is_sequence = isinstance(value, list)
    parts = [_blob(name.encode()), _word(len(value) if is_sequence else -1)]
    for array in value if is_sequence else [np.asarray(value)]:
        parts += [_word(onnx.helper.np_dtype_to_tensor_dtype(array.dtype))]
        parts += [_blob(np.array(array.shape, "<i8").tobytes()), _blob(array.tobytes())]
    return b"".join(parts)


class Server:
    def __init__(self):
        self._process = None

    def close(self):
        if self._process:
            self._process.communicate()
        self._process = None

    def _read(self, size):
        data = self._process.stdout.read(size)
        if len(data) < size:
            self.close()
            raise EOFError("the server has died")
        return data

    def _word(self):
        return int.from_bytes(self._read(8), "little", signed=True)

    def _blob(self):
        return self._read(self._word())

    def _tensor(self):
        dtype = onnx.helper.tensor_dtype_to_np_dtype(self._word())
        shape = np.frombuffer(self._blob(), "<i8")
        return np.frombuffer(self._blob(), dtype).reshape(shape)

    def _value(self):
        name, length = self._blob().decode(), self._word()
        return name, self._tensor() if length < 0 else [self._tensor() for _ in range(length)]

    def run(self, model, feeds, **stream):
        """The outputs by name. With settings, the feeds are a stream's frames."""
        self._process = self._process or subprocess.Popen(
            shlex.split(os.environ["PHASOR_SERVER"]), stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        settings = json.dumps(stream) if stream else ""
        parts = [_blob(os.fsencode(model or "")), _blob(settings.encode()), _word(len(feeds))]
        self._process.stdin.write(b"".join(parts + [_value(*feed) for feed in feeds.items()]))
        self._process.stdin.flush()
        code, message = self._word(), self._blob().decode()
        outputs = [self._value() for _ in range(self._word())]
        if code:
            raise Error(code, message)
        return dict(outputs)
