"""ONNX's own test cases and the corpus, through `onnx-runner test`."""

import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest
from scope import PASSES, RANDOM, REFUSED, cases_with

from support import paths, phasor
from support.texts import refusal

NODE_CASES_IN_SCOPE = 1876  # of onnx 1.24.0


def failures(cases, *options):
    """The message of each case that fails."""
    command = [paths.RUNNER, "test", *options, *cases]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    *lines, summary = done.stdout.splitlines() or [""]
    assert summary == f"{len(cases) - len(lines)} passed, {len(lines)} failed", done
    assert done.returncode == (1 if lines else 0)
    return [line.removeprefix("FAIL ").removeprefix(f"{paths.BUILD}/") for line in lines]


def assert_all_pass(cases, *options):
    assert cases
    if failed := failures(cases, *options):
        pytest.fail("\n".join([f"{len(failed)} of {len(cases)} failed", *failed]), pytrace=False)


def corpus_cases(corpus):
    return sorted(model.parent for model in corpus.glob("corpus/*/*/model.onnx"))


def read_tensor(path):
    return onnx.numpy_helper.to_array(onnx.load_tensor(path))


def test_the_rule_selects_as_many_cases_as_the_manual_says():
    assert len(cases_with(PASSES)) == NODE_CASES_IN_SCOPE


def test_the_rule_selects_all_that_the_corpus_lists(corpus):
    listed = set((corpus / "conformance-cases.txt").read_text().split())
    assert listed
    assert not listed & {case.name for case in cases_with(REFUSED) + cases_with(RANDOM)}


def test_node_cases_pass(isa):
    assert_all_pass(cases_with(PASSES), "--isa", isa)


def test_node_cases_pass_without_rewrites():
    assert_all_pass(cases_with(PASSES), "--no-optimize")


def test_the_other_node_cases_are_refused_by_name_at_load():
    for case in cases_with(REFUSED):
        assert "not supported: " in refusal(case / "model.onnx", phasor.UNSUPPORTED)


def test_random_node_cases_give_zeros_and_ones_of_the_right_kind():
    assert len(cases_with(RANDOM)) == 6
    for case in cases_with(RANDOM):
        data = case / "test_data_set_0"
        chances, want = (read_tensor(data / f"{kind}_0.pb") for kind in ("input", "output"))
        (got,) = phasor.run(case / "model.onnx", [chances])
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        assert np.isin(got, [0, 1]).all()


def test_the_simple_models_pass_unless_refused():
    cases = sorted((Path(onnx.__file__).parent / "backend/test/data/simple").iterdir())
    failed = failures(cases)
    assert [line for line in failed if "not supported" not in line] == []
    assert len(failed) < len(cases)


def test_the_corpus_passes(corpus, isa):
    assert_all_pass(corpus_cases(corpus), "--isa", isa)


def test_the_corpus_passes_without_rewrites(corpus):
    assert_all_pass(corpus_cases(corpus), "--no-optimize")


def test_the_corpus_passes_on_several_threads(corpus):
    assert_all_pass(corpus_cases(corpus), "--threads", "3")
