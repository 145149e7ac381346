"""Fixtures for the Python tests. Its place also puts the `support` package on their path."""

import pytest

from support import paths, phasor, remote


def pytest_report_header():
    return f"build: {paths.BUILD}"


def pytest_generate_tests(metafunc):
    """A test that takes `isa` runs once for each instruction set of this build and machine."""
    if "isa" in metafunc.fixturenames:
        metafunc.parametrize("isa", phasor.isas())


@pytest.fixture(scope="session")
def server():
    """A build for another machine."""
    running = remote.Server()
    yield running
    running.close()


@pytest.fixture(scope="session")
def corpus():
    """The folder that holds corpus/, audio/ and streams/. Without one the test is skipped."""
    if not (paths.CORPUS / "corpus").is_dir():
        pytest.skip(f"there is no corpus in {paths.CORPUS}; PHASOR_CORPUS names another folder")
    return paths.CORPUS
