"""When OpenBLAS is loaded, and what that does to the host. Each scenario has a fresh process."""

import ctypes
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
        {"shape": (1, 600, 520, 530)},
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
    assert multiply(threads=2)[1] == kernel

    session.set_timeout(1e-4)
    with pytest.raises(phasor.Error, match="time limit"):
        session.run()
    session.set_timeout(0)
    (want,) = session.run()
    if not (child := os.fork()):
        os._exit(0 if np.array_equal(session.run()[0], want) else 1)
    assert os.waitpid(child, 0)[1] == 0


def thread_counts():
    """What a host finds when it loads OpenMP and OpenBLAS."""
    openmp, blas = ctypes.CDLL("libgomp.so.1"), ctypes.CDLL("libopenblas.so.0")
    return openmp.omp_get_max_threads(), blas.openblas_get_num_threads()


def host_alone():
    print(thread_counts())


def host_comes_later():
    multiply()
    print(thread_counts())


def host_has_openmp():
    ctypes.CDLL("libgomp.so.1")
    host_comes_later()


def host_has_both():
    thread_counts()
    host_comes_later()


def in_fresh_process(scenario, **environment):
    # NumPy's own copy of OpenBLAS has another name, and has started before the scenario counts.
    environment = os.environ | environment | {"PYTHONPATH": str(Path(__file__).parents[1])}
    command = [sys.executable, __file__, scenario.__name__]
    return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout


def test_small_constant_and_capped_products_leave_it_unloaded():
    in_fresh_process(leaves_it_unloaded)


@pytest.mark.parametrize("build", ["pthread", "openmp"])
def test_the_host_keeps_its_thread_counts(build):
    folders = list(Path("/usr/lib").glob(f"*/openblas-{build}/libopenblas.so.0"))
    if not folders:
        pytest.skip(f"Debian's libopenblas0-{build} is not installed")
    where = {"LD_LIBRARY_PATH": str(folders[0].parent)}
    alone = in_fresh_process(host_alone, **where)
    for scenario in host_comes_later, host_has_openmp, host_has_both:
        assert in_fresh_process(scenario, **where) == alone, scenario.__name__


def test_a_large_product_loads_it_without_threads_and_survives_a_fork():
    if b"openblas" not in in_fresh_process(loads_it_without_threads):
        pytest.skip("this OpenBLAS has only narrower kernels than ours for this processor")


if __name__ == "__main__":
    globals()[sys.argv[1]]()
