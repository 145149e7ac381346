import pytest

from support import paths


@pytest.fixture(scope="session")
def example():
    """Gives an example program's path, or skips the test if the build left it out."""

    def find(name):
        program = paths.BUILD / "tools" / "examples" / name
        if not program.exists():
            pytest.skip(f"this build has no {name}")
        return program

    return find
