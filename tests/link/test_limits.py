"""Each documented limit: at it a model runs, and past it the refusal is quick and small."""

import numpy as np
import pytest
from onnx import TensorProto, helper

from support import capped, phasor
from support.texts import floats, parse, results
from support.wire import field, varint


@pytest.fixture
def refused(tmp_path):
    def run(model, *options):
        data = model if isinstance(model, bytes) else model.SerializeToString()
        (tmp_path / "m.onnx").write_bytes(data)
        return capped.refusal("run", tmp_path / "m.onnx", *options)

    return run


@pytest.fixture
def summary(tmp_path):
    """What a run prints, on a small stack."""

    def run(model, *options):
        data = model if isinstance(model, bytes) else model.SerializeToString()
        (tmp_path / "m.onnx").write_bytes(data)
        done = capped.runner("run", tmp_path / "m.onnx", *options)
        assert done.returncode == 0, done
        return done.stdout

    return run


def model_of(graph):
    return field(1, 8) + field(7, graph) + field(8, field(2, 18))


def nested_branches(depth):
    """By hand, since protobuf's own writer stops at 100 messages. The innermost gives 7."""
    leaf = field(12, field(1, b"w"))
    tail = field(5, field(1, b"else_branch") + field(6, leaf))
    tail += field(1, b"c") + field(2, b"y") + field(4, b"If")
    port, name = field(12, field(1, b"y")), field(1, b"then_branch")
    heads, size = [], len(leaf)
    for _ in range(depth):
        head = b""
        for number, before in [(6, name), (5, tail), (1, port)]:
            head = before + varint(number << 3 | 2) + varint(size + len(head)) + head
        heads.append(head)
        size += len(head)
    weights = parse("() => (float w) <float w = {7}, bool c = {1}> {}").graph.initializer
    graph = b"".join([*(field(5, w.SerializeToString()) for w in weights), *heads[::-1], leaf])
    return model_of(graph)


def nested_calls(depth, calls_each=1):
    body = " ".join(f"v{k + 1} = f.F{{0}}(v{k})" for k in range(calls_each))
    functions = [
        f"F{i} (v0) => (v{calls_each}) {{ {body.format(i + 1)} }}" for i in range(1, depth)
    ]
    functions.append(f"F{depth} (a) => (b) {{ b = Neg(a) }}")
    return parse("() => (float y) <float w = {-7}> { y = f.F1(w) }", *functions)


def test_file_size(tmp_path):
    with open(tmp_path / "m.onnx", "wb") as file:
        file.truncate(3 << 30)
    assert "limit of 2 GiB" in capped.refusal("run", tmp_path / "m.onnx")


def test_nesting_of_graphs(summary, refused):
    assert "max 7" in summary(nested_branches(32))
    for depth in (33, 100_000):
        assert "nested deeper than the limit of 32" in refused(nested_branches(depth))


def test_nesting_of_types(refused):
    kind = b""
    for _ in range(2000):
        kind = field(4, field(1, kind))
    assert "nested deeper than the limit" in refused(model_of(field(11, field(2, kind))))


def test_nesting_of_calls(summary, refused):
    assert "max 7" in summary(nested_calls(64))
    for depth in (65, 5000):
        assert "calls are nested deeper than the limit of 64" in refused(nested_calls(depth))


def test_growth_by_calls(refused):
    assert results(nested_calls(10, calls_each=2)) == [-7]
    assert "expand past the limit of 2097152" in refused(nested_calls(60, calls_each=2))


def test_growth_by_graphs_that_are_passed_to_calls(refused):
    """Each level uses its caller's graph twice, which no count of the calls foresees."""
    twice = "t () => (float p) { p = If(c) <then_branch: graph = @g, else_branch: graph = @g> }"
    functions = [f"F{i} <g> (c) => (y) {{ y = f.F{i + 1}<g = {twice}>(c) }}" for i in range(28)]
    functions.append(
        "F28 <g> (c) => (y) { y = If(c) <then_branch: graph = @g, else_branch: graph = @g> }"
    )
    graph = "() => (bool y) <bool c = {1}> { y = f.F0<g = t () => (bool c) {}>(c) }"
    assert "expand past the limit" in refused(parse(graph, *functions))


def test_rank(refused):
    ones = ",".join("1" * 12)
    model = parse(f"(float[{ones}] x) => (float[] y) {{ y = Add(x, x) }}")
    assert phasor.run(model, [np.ones([1] * 12, np.float32)])[0].shape == (1,) * 12
    for graph in [
        f"(float[{ones},1] y) => (float[] y) {{}}",
        f"() => (float[] y) <float[{ones},1] y = {{1}}> {{}}",
        f"() => (float y) <float[{ones}] w = {{1}}, int64[1] a = {{0}}> {{ y = Unsqueeze(w, a) }}",
        f"() => (float[] y) <int64[13] s = {{{ones},1}}> {{ y = ConstantOfShape(s) }}",
    ]:
        message = refused(parse(graph))
        assert "rank" in message and "limit of 12" in message


def test_attributes_of_a_node(refused):
    model = parse("(float[1] x) => (float[] y) { y = Neg(x) }")
    model.graph.node[0].attribute.extend(helper.make_attribute(f"__{i}", i) for i in range(256))
    assert results(model, [floats(1)]) == [[-1]]
    model.graph.node[0].attribute.append(helper.make_attribute("more", 0))
    assert "257 attributes pass the limit of 256" in refused(model)


def test_structure_for_the_size_of_the_file(refused):
    assert "structure passes the limit" in refused(model_of(field(5, b"") * 2_000_000))


def filled(*shape, then="y = Identity(big)"):
    """A few bytes that stand for a huge constant."""
    dims = ",".join(map(str, shape))
    return parse(f"""() => (float[] y) <int64[{len(shape)}] s = {{{dims}}}, int64 first = {{0}}> {{
        big = ConstantOfShape<value = float[1] {{7}}>(s)  {then} }}""")


def test_elements_of_a_tensor(refused):
    for shape in [(1 << 25, 1 << 25), (1 << 62, 1 << 62), (1 << 32, 1 << 32)]:
        assert "limit of 2^48 elements" in refused(filled(*shape))


def test_a_huge_constant_costs_nothing_until_it_is_needed(summary):
    assert "max 7" in summary(filled(1 << 40, then="e = Abs(big)  y = Gather(e, first)"))


COUNTING = """() => (int64[] y) <int64 a = {0}, int64 n = {%d}, int64 one = {1}> {
    big = Range(a, n, one)  %s }"""


@pytest.mark.parametrize(
    "model",
    [
        filled(1 << 20, 1 << 20),
        filled(1 << 40, then="y = CumSum(big, first)"),
        filled(1 << 20, 1 << 20, then="y = MatMul(big, big)"),
        filled(1 << 40, then="y = NonZero(big)"),
        filled(1 << 30, 1 << 10, 1, then="y = DFT(big)"),
        parse(COUNTING % (1 << 40, "y = Neg(big)")),
        parse(COUNTING % (1 << 40, "y = Reshape(a, big)")),
        parse(COUNTING % (1 << 40, "y = Gather(big, big)")),
        parse(COUNTING % (1 << 40, "y = HannWindow(n)")),
    ],
    ids=lambda model: model.graph.node[-1].op_type,
)
def test_constants_that_would_fold_into_terabytes(refused, model):
    assert "memory limit of" in refused(model)


def test_constants_that_double_at_every_node(refused):
    nodes = " ".join(f"v{i + 1} = Concat<axis=0>(v{i}, v{i})" for i in range(40))
    model = parse(f"() => (float[] v40) <float[2] v0 = {{1, 2}}> {{ {nodes} }}")
    assert "memory limit of" in refused(model)


def test_the_memory_cap_holds_for_weights_for_runs_and_for_loops(summary, refused):
    heavy = parse("() => (float[] y) { y = ReduceMax(w) }")
    heavy.graph.initializer.add(
        name="w", data_type=TensorProto.FLOAT, dims=[1 << 20], raw_data=bytes(4 << 20)
    )
    endless = filled(
        1000,
        then='c = Constant<value = bool {1}>()  y = Loop("", c) '
        "<body = b (int64 i, bool k) => (bool k, float[] big) {}>",
    )
    assert summary(heavy, "--max-memory", 6_000_000)
    for model in (heavy, filled(1 << 28), endless):
        assert "memory limit of 3000000 bytes" in refused(model, "--max-memory", 3_000_000)


def test_memory_that_the_system_refuses(refused):
    if capped.SANITIZED:
        pytest.skip("a sanitizer cannot run under a cap on addresses")
    assert "out of memory" in refused(filled(1 << 28))


def test_length_of_a_transform(refused):
    assert "the most is 2147483647" in refused(filled(1, 1 << 31, 1, then="y = DFT(big)"))


def test_items_of_a_sequence(refused):
    assert "pieces pass the limit" in refused(filled(1 << 40, then="y = SplitToSequence(big)"))


def test_an_endless_loop_meets_the_timeout(refused):
    model = parse("""() => (bool y) <bool c = {1}> {
        y = Loop("", c, c) <body = b (int64 i, bool k, bool v) => (bool k, bool v) {}> }""")
    assert "time limit" in refused(model, "--timeout", 0.05)
