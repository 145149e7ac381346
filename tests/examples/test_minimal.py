import subprocess

from support import paths


def test_it_gives_the_log_mel_of_silence(example):
    model = paths.BUILD / "models" / "log-mel.onnx"
    printed = subprocess.check_output([example("minimal"), model], text=True)
    assert printed == "80 bands, 100 frames, the first value -1.5\n"


def test_it_reports_a_failure(example, tmp_path):
    done = subprocess.run([example("minimal")], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert "log-mel.onnx" in done.stderr


def test_the_manual_shows_it_whole():
    source = (paths.ROOT / "tools" / "examples" / "minimal.c").read_text()
    assert source in (paths.ROOT / "docs/guides/embedding.md").read_text()
