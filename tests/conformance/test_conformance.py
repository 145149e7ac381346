"""ONNX's own test cases and the corpus, through `onnx-runner test`."""

import subprocess

import numpy as np
import onnx
import pytest
from scope import CASES, PASSES, RANDOM, REFUSED, node_cases

from support import paths, phasor

NODE_CASES_IN_SCOPE = 1344  # of onnx 1.22.0


def failures(cases, *options):
    """The message of each case that fails."""
    command = [paths.RUNNER, "test", *options, *cases]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    *lines, summary = done.stdout.splitlines() or [""]
    assert summary == f"{len(cases) - len(lines)} passed, {len(lines)} failed", done
    assert done.returncode == (1 if lines else 0)
    return [line.removeprefix("FAIL ").removeprefix(str(CASES)) for line in lines]


def assert_all_pass(cases, *options):
    assert cases
    if failed := failures(cases, *options):
        pytest.fail("\n".join([f"{len(failed)} of {len(cases)} failed", *failed]), pytrace=False)


def corpus_cases(corpus):
    return sorted(model.parent for model in corpus.glob("corpus/*/*/model.onnx"))


def read_tensor(path):
    return onnx.numpy_helper.to_array(onnx.load_tensor(path))


def test_the_rule_selects_as_many_cases_as_the_manual_says():
    assert len(node_cases(PASSES)) == NODE_CASES_IN_SCOPE


def test_the_rule_selects_all_that_the_corpus_lists(corpus):
    listed = set((corpus / "conformance-cases.txt").read_text().split())
    assert listed
    assert listed <= {case.name for case in node_cases(PASSES)}


def test_node_cases_pass(isa):
    assert_all_pass(node_cases(PASSES), "--isa", isa)


def test_node_cases_pass_without_rewrites():
    assert_all_pass(node_cases(PASSES), "--no-optimize")


def test_the_other_node_cases_are_refused_by_name():
    cases = node_cases(REFUSED)
    failed = failures(cases)
    assert [line for line in failed if "not supported" not in line] == []
    # Dropping nothing is no training, and these give the right answer.
    passed = {case.name for case in cases} - {line.split(":")[0].split("/")[-1] for line in failed}
    assert passed == {"test_training_dropout_zero_ratio", "test_training_dropout_zero_ratio_mask"}


@pytest.mark.parametrize("case", node_cases(RANDOM), ids=lambda case: case.name)
def test_random_node_cases_give_zeros_and_ones_of_the_right_kind(case):
    chances, want = (read_tensor(case / f"test_data_set_0/{k}_0.pb") for k in ("input", "output"))
    (got,) = phasor.run(case / "model.onnx", [chances])
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    assert np.isin(got, [0, 1]).all()


@pytest.mark.parametrize("suite", ["pytorch-converted", "pytorch-operator", "simple"])
def test_older_suites_pass_unless_refused(suite):
    """Most are of opset 6, where we run only the operators that have not changed since."""
    cases = sorted((CASES / suite).iterdir())
    failed = failures(cases)
    assert [line for line in failed if "not supported" not in line] == []
    assert len(failed) < len(cases)


def test_the_corpus_passes(corpus, isa):
    assert_all_pass(corpus_cases(corpus), "--isa", isa)


def test_the_corpus_passes_without_rewrites(corpus):
    assert_all_pass(corpus_cases(corpus), "--no-optimize")


def test_the_corpus_passes_on_several_threads(corpus):
    assert_all_pass(corpus_cases(corpus), "--threads", "3")
