"""The HTTP example, started on loopback and loaded with good and bad requests."""

import contextlib
import http.client
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest

from support import paths, phasor

LOG_MEL = paths.BUILD / "models" / "log-mel.onnx"
BODY_LIMIT = 200_000
AS_MANY_TRIPS_AS_THE_SUM = """
    <ir_version: 10, opset_import: ["": 20]>
    counter (float[n] x) => (float[n] y) {
        sum = ReduceSum<keepdims = 0>(x)
        trips = Cast<to = 7>(sum)
        y = Loop(trips, , x) <body = body (int64 i, bool go, float[n] a) => (bool on, float[n] b) {
            on = Identity(go)
            b = Neg(a)
        }>
    }"""


@contextlib.contextmanager
def serving(program, model, *options):
    """Gives the address. The service must outlive the test, and then end cleanly."""
    command = [program, "-p", "0", "-b", str(BODY_LIMIT), *options, model]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:
        try:
            host, port = service.stdout.readline().split()[-1].split(":")
            assert host == "127.0.0.1"
            yield host, int(port)
        finally:
            service.terminate()
    assert service.returncode == 0


def ask(address, body, method="POST", headers=()):
    with contextlib.closing(http.client.HTTPConnection(*address, timeout=60)) as connection:
        connection.request(method, "/", body, dict(headers))
        response = connection.getresponse()
        return response.status, response.read(), response.headers


def good_request(address, rng, reference):
    audio = rng.uniform(-1, 1, (1, rng.integers(400, BODY_LIMIT // 4))).astype(np.float32)
    status, body, headers = ask(address, audio.tobytes())
    assert (status, headers["Tensor-Type"]) == (200, "float32")
    got = np.frombuffer(body, np.float32).reshape(
        tuple(map(int, headers["Tensor-Shape"].split(",")))
    )
    np.testing.assert_array_equal(got, reference.run([audio])[0])


def bad_request(address, rng):
    refusals = [
        (400, {"body": b"odd"}),
        (400, {"body": b""}),
        (405, {"body": None, "method": "GET"}),
        (413, {"body": None, "headers": {"Content-Length": BODY_LIMIT + 4}}),
    ]
    code, request = refusals[rng.integers(len(refusals))]
    status, reason, _ = ask(address, **request)
    assert status == code
    assert reason
    with socket.create_connection(address) as rude:
        cut_short = b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 4000\r\n\r\nhalf"
        rude.sendall(cut_short if rng.integers(2) else rng.bytes(100))


def test_good_requests_are_answered_among_bad_ones(example):
    def client(seed):
        rng, reference = np.random.default_rng(seed), phasor.Session(LOG_MEL)
        end = time.monotonic() + 2
        while time.monotonic() < end:
            bad_request(address, rng)
            good_request(address, rng, reference)

    program = example("http_service")
    with serving(program, LOG_MEL, "-t", "30") as address, ThreadPoolExecutor(6) as pool:
        list(pool.map(client, range(6)))


def test_an_endless_run_and_a_slow_body_meet_the_time_limit(example, tmp_path):
    onnx.save(onnx.parser.parse_model(AS_MANY_TRIPS_AS_THE_SUM), tmp_path / "model.onnx")
    with serving(example("http_service"), tmp_path / "model.onnx", "-w1", "-t1") as address:
        status, reason, _ = ask(address, np.float32(1e18).tobytes())
        assert status == 503
        assert b"time limit" in reason
        with socket.create_connection(address) as slow, pytest.raises(ConnectionError):
            slow.sendall(b"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 4000\r\n\r\n")
            for _ in range(200):
                slow.sendall(b"\0")
                time.sleep(0.1)
        assert ask(address, np.float32(3).tobytes())[:2] == (200, np.float32(-3).tobytes())
