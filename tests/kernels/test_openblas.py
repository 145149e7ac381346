"""When OpenBLAS is loaded, and what that does to the host. Each scenario has a fresh process."""

import os
import resource
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from support import graphs, paths, phasor

pytestmark = pytest.mark.skipif(
    sys.platform != "linux"
    or "#define HAVE_OPENBLAS" not in (paths.BUILD / "config.h").read_text(),
    reason="built without OpenBLAS",
)


def is_loaded():
    return "/libopenblas" in Path("/proc/self/maps").read_text()


def host_state():
    return len(os.listdir("/proc/self/task")), os.sched_getaffinity(0)


def multiply(shape=(2, 1100, 520, 530), dtype=np.float32, constant=(), **options):
    """Checks a product with a transposed b against NumPy, and gives the session and its kernel."""
    batch, m, k, n = shape
    random = np.random.default_rng(0)
    a, b = (random.integers(-9, 9, (batch, rows, k)).astype(dtype) for rows in (m, n))
    model, feeds = graphs.node_model(
        "Einsum", [a, b], opset=20, constant=constant, equation="bmk,bnk->bmn"
    )
    session = phasor.Session(model, **options)
    (step,) = session.steps(feeds)
    np.testing.assert_array_equal(session.run()[0], a @ b.swapaxes(1, 2))
    return session, step["kernel"]


def leaves_it_unloaded():
    for arguments in (
        {"shape": (1, 900, 300, 900)},
        {"constant": (1,)},
        {"flags": phasor.NO_OPENBLAS},
        {"max_memory": 1 << 30},
        {"threads": 2},
    ):
        multiply(**arguments)
        assert not is_loaded(), arguments
    resource.setrlimit(resource.RLIMIT_AS, (1 << 60, resource.RLIM_INFINITY))
    multiply()
    assert not is_loaded()


def loads_it_without_threads():
    before = host_state()
    session, kernel = multiply()
    assert multiply(dtype=np.float64)[1] == kernel
    assert is_loaded()
    assert host_state() == before
    print(kernel)

    session.set_timeout(1e-4)
    with pytest.raises(phasor.Error, match="time limit"):
        session.run()
    session.set_timeout(0)
    (want,) = session.run()
    if not (child := os.fork()):
        os._exit(0 if np.array_equal(session.run()[0], want) else 1)
    assert os.waitpid(child, 0)[1] == 0


def in_fresh_process(scenario):
    # NumPy's own copy of OpenBLAS has another name, and has started before the scenario counts.
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    command = [sys.executable, __file__, scenario.__name__]
    return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout


def test_small_constant_capped_and_threaded_products_leave_it_unloaded():
    in_fresh_process(leaves_it_unloaded)


def test_a_large_product_loads_it_without_threads_and_survives_a_fork():
    if b"openblas" not in in_fresh_process(loads_it_without_threads):
        pytest.skip("this OpenBLAS has only narrower kernels than ours for this processor")


if __name__ == "__main__":
    globals()[sys.argv[1]]()
