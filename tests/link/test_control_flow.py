"""If, Loop, Scan and sequences. The answers are worked out in Python."""

import itertools

import numpy as np
import pytest

from support import peer, phasor
from support.texts import floats, parse, refusal, results

YES, NO = np.array(True), np.array(False)


def test_nested_branches_read_every_outer_scope_and_may_differ_in_rank():
    session = phasor.Session(
        parse("""(float[2] x, bool a, bool b) => (float[] y) <float w = {10}> {
        n = Neg(x)
        y = If(a) <
          then_branch = t () => (float[] p) <float k = {3}> {
            m = Mul(n, k)
            p = If(b) <then_branch = tt () => (float[] q) { q = Sum(m, x, w) },
                       else_branch = te () => (float k) {}> },
          else_branch = e () => (float[] p) <int64[2] k = {2, 1}> { p = Reshape(n, k) }> }""")
    )
    want = {(1, 1): [8, 6], (1, 0): 3, (0, 1): [[-1], [-2]], (0, 0): [[-1], [-2]]}
    for a, b in [*want] * 2:
        (y,) = session.run([floats(1, 2), np.array(a, bool), np.array(b, bool)])
        assert y.tolist() == want[a, b]


def test_an_inner_name_hides_an_outer_one():
    model = parse("""(float[1] x, int64 n) => (float[] y) <float w = {100}> {
        y = Loop(n, "", x) <body = b (int64 n, bool c, float[] x) => (bool c, float[] z)
            <float w = {2}> { z = Mul(x, w) }> }""")
    assert results(model, [floats(1), np.array(3)]) == [[8]]


def test_a_body_of_ir_3_lists_its_initializers_as_inputs():
    graph = """(float[1] x, int64 n, float[3,1] xs) => (float[] y, float[] z) {
        y = Loop(n, "", x) <body = b (int64 i, bool c, float[] v, float w = {2})
            => (bool c, float[] u) { u = Mul(v, w) }>
        z = Scan<num_scan_inputs=1, body = s (float[] v, float w = {3})
            => (float[] u) { u = Mul(v, w) }>(xs) }"""
    feeds = [floats(1), np.array(3), floats([1], [2], [3])]
    assert results(parse(graph, opset=9, ir_version=3), feeds) == [[8], [[3], [6], [9]]]


def doubling(trips, condition):
    return parse(f"""(int64 n, bool c, float x) => (float y, float[] all) <float top = {{20}}> {{
        y, all = Loop({trips}, {condition}, x) <
          body = b (int64 i, bool going, float v) => (bool more, float w, float v) {{
            w = Add(v, v)  more = Less(w, top) }}> }}""")


@pytest.mark.parametrize(
    ("trips", "condition", "n", "c", "turns"),
    [
        ("n", "c", 3, YES, 3),
        ("n", "c", 99, YES, 5),
        ("n", "c", 99, NO, 0),
        ("n", "c", 0, YES, 0),
        ("n", "c", -1, YES, 0),
        ("n", "c", 2**63 - 1, YES, 5),
        ('""', "c", 0, YES, 5),
        ("n", '""', 3, NO, 3),
        ("n", '""', 9, NO, 5),
        ('""', '""', 0, NO, 5),
    ],
)
def test_a_loop_ends_by_its_count_or_its_condition(trips, condition, n, c, turns):
    model, feeds = doubling(trips, condition), {"n": np.array(n), "c": c, "x": np.float32(1)[...]}
    session = phasor.Session(model)
    session.set_timeout(10)
    want = [2**turns, [2**i for i in range(turns)]]
    assert [y.tolist() for y in session.run(feeds)] == want
    assert [y.tolist() for y in peer.run(model, feeds)] == want


def test_loops_and_branches_nest():
    session = phasor.Session(
        parse("""(int64 n) => (int64 total, int64[] steps) <int64 zero = {0}, int64 two = {2}> {
        total, steps = Loop(n, "", zero) <body = o (int64 i, bool c, int64 s)
                                                   => (bool c, int64 t, int64 t) {
          t = Loop(i, "", s) <body = m (int64 j, bool d, int64 u) => (bool d, int64 v) {
            rest = Mod(j, two)  even = Equal(rest, zero)
            v = If(even) <then_branch = a () => (int64 p) { q = Mul(i, j)  p = Add(u, q) },
                          else_branch = b () => (int64 p) { p = Sub(u, n) }> }> }> }""")
    )
    for n in (6, 0, 9, 6):
        rows = [sum(-n if j % 2 else i * j for j in range(i)) for i in range(n)]
        total, steps = session.run([np.array(n)])
        assert (total, steps.tolist()) == (sum(rows), list(itertools.accumulate(rows)))


def test_a_carried_value_may_change_its_shape():
    # In double, these sums are exact in any order.
    model = parse("""(double[1] x, int64 n) => (double[] y) {
        y = Loop(n, "", x) <body = b (int64 i, bool c, double[] v) => (bool c, double[] w) {
            last = ReduceSum(v)  w = Concat<axis=0>(v, last) }> }""")
    assert results(model, [np.ones(1), np.array(40)]) == [[1, *(2**i for i in range(40))]]


def test_a_stacked_value_may_not():
    model = parse("""(float[1] x, int64 n) => (float[] y, float[] all) {
        y, all = Loop(n, "", x) <body = b (int64 i, bool c, float[] v)
            => (bool c, float[] w, float[] w) { w = Concat<axis=0>(v, x) }> }""")
    message = refusal(model, phasor.INVALID_ARGUMENT, [floats(1), np.array(2)])
    assert "scan output 'all': iteration 1 gives float32[3], unlike the float32[2]" in message


def test_scans_nest():
    model = parse("""(float[2,3] x) => (float total, float[] sums) <float zero = {0}> {
        total, sums = Scan<num_scan_inputs=1, scan_input_axes=[1], scan_output_axes=[1],
          body = o (float s, float[2] column) => (float t, float[2] part) {
            t, part = Scan<num_scan_inputs=1, scan_input_directions=[1], scan_output_directions=[1],
              body = i (float u, float item) => (float v, float v) { v = Add(u, item) }>(s, column)
          }>(zero, x) }""")
    assert results(model, [floats([1, 2, 3], [4, 5, 6])]) == [21, [[5, 12, 21], [4, 10, 18]]]


def test_scan_of_opset_8_has_a_batch_and_lengths():
    graph = """(int64[2] n, float[2,1] s, float[2,3,1] x) => (float[] last, float[] sums) {
        last, sums = Scan<num_scan_inputs=1, directions=[1],
          body = b (float[1] u, float[1] item) => (float[1] v, float[1] v) { v = Add(u, item) }
        >(n, s, x) }"""
    feeds = [np.array([3, 2]), floats([0], [10]), floats([1, 2, 3], [4, 5, 6])[..., None]]
    last, sums = phasor.run(parse(graph, opset=8), feeds)
    assert (last.tolist(), sums[..., 0].tolist()) == ([[6], [19]], [[3, 5, 6], [15, 19, 0]])


def test_an_untaken_branch_may_be_invalid_for_these_shapes():
    session = phasor.Session(
        parse("""(float[n] x, bool c) => (float[] y) <int64[2] shape = {2, 2}> {
        y = If(c) <then_branch = t () => (float[] p) { p = Reshape(x, shape) },
                   else_branch = e () => (float[] x) {}> }""")
    )
    assert session.run([floats(1, 2, 3), NO])[0].tolist() == [1, 2, 3]
    with pytest.raises(phasor.Error, match=r"Reshape 'p': cannot reshape \[3\] to \[2,2\]"):
        session.run([floats(1, 2, 3), YES])
    assert session.run([floats(1, 2, 3, 4), YES])[0].tolist() == [[1, 2], [3, 4]]


def test_sequences_are_inputs_and_outputs():
    session = phasor.Session(
        parse("""(seq(float[]) s, float[] x, int64 at) => (seq(float[]) t, int64 n, float[] all) {
        t = SequenceInsert(s, x, at)  n = SequenceLength(s)
        all = ConcatFromSequence<axis=0>(t) }""")
    )
    for items, at in [([[1], [2, 3]], 1), ([], 0), ([[1], [], [2]], -1), ([[1], [2, 3]], 2)]:
        t, n, joined = session.run([[floats(*item) for item in items], floats(9), np.array(at)])
        want = [*items[:at], [9], *items[at:]]
        assert ([y.tolist() for y in t], n) == (want, len(items))
        assert joined.tolist() == list(itertools.chain(*want))


def test_appending_leaves_the_sequence_as_it_was():
    model = parse("""(float a, float b) => (seq(float[]) s, seq(float[]) t, seq(float[]) u) {
        none = SequenceEmpty()  s = SequenceInsert(none, a)
        t = SequenceInsert(s, a)  u = SequenceInsert(s, b) }""")
    assert results(model, [np.float32(1)[...], np.float32(2)[...]]) == [[1], [1, 1], [1, 2]]


def test_a_sequence_passes_through_loops_and_branches():
    model = parse("""(float[5] x, int64 n) => (seq(float[]) kept) <float zero = {0}> {
        none = SequenceEmpty()
        pieces = SplitToSequence<keepdims=0>(x)
        found = Loop(n, "", none) <body = b (int64 i, bool c, seq(float[]) s)
                                             => (bool c, seq(float[]) t) {
            item = SequenceAt(pieces, i)  positive = Greater(item, zero)
            t = If(positive) <
                then_branch = a () => (seq(float[]) p) { p = SequenceInsert(s, item) },
                else_branch = e () => (seq(float[]) p) { p = Identity(s) }> }>
        rest = SequenceErase(found)
        kept = SequenceMap<body = m (float v) => (float w) { w = Mul(v, v) }>(rest) }""")
    assert results(model, [floats(2, -1, 3, 0, 4), np.array(5)]) == [[4, 9]]
    assert results(model, [floats(2, -1, 3, 0, 4), np.array(1)]) == [[]]
    assert "SequenceErase" in refusal(
        model, phasor.INVALID_ARGUMENT, [floats(2, -1, 3, 0, 4), np.array(0)]
    )


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ("Neg(s)", "input 's' is a sequence, but must be a tensor"),
        ("SequenceLength(i)", "input 'i' is a tensor, but must be a sequence"),
        ("SequenceAt(s, i)", "position 1"),
        ("SequenceInsert(s, i)", "input 'i' is int64, but must be float32"),
        ("If(i) <then_branch = a () => (int64 i) {}, else_branch = b () => (int64 i) {}>", "bool"),
        ('Loop(s, "") <body = b (int64 j, bool c) => (bool c, int64 j) {}>', "is a sequence"),
        ('Loop(i, "") <body = b (int64 j, bool c) => (int64 j, int64 j) {}>', "condition is int64"),
    ],
)
def test_operands_of_the_wrong_kind(node, message):
    model = parse(f"(seq(float[]) s, int64 i) => (float[] y) {{ y = {node} }}")
    assert message in refusal(model, phasor.INVALID_ARGUMENT, [[floats(1)], np.array(1)])
