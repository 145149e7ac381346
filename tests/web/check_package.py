"""The package as npm installs it."""

import gzip
import json
import os
import subprocess
from pathlib import Path

import pytest

from support import paths

PROGRAM = """
import * as ort from 'onnxruntime-web';
const options: ort.InferenceSession.SessionOptions = { executionProviders: ['wasm'] };
const session: ort.InferenceSession = await ort.InferenceSession.create('MODEL', options);
ort.env.wasm.numThreads = 1;
const x: ort.TypedTensor<'float32'> = new ort.Tensor('float32', new Float32Array([1, 2]), [1, 2]);
const first: number = x.data[0];
const results = await session.run({ [session.inputNames[0]]: x });
console.log(first, [...(results.y.data as Float32Array)].join());
"""


def test_the_interface(package, models):
    tests = Path(__file__).with_name("interface.test.js")
    done = subprocess.run(["node", tests], env=os.environ | {"PHASOR_MODELS": str(models)})
    assert done.returncode == 0


@pytest.mark.parametrize("flags", [[], ["--max-opt=0"]], ids=["optimised", "interpreted"])
@pytest.mark.parametrize("model", ["fir-filter", "log-mel-stream"])
def test_a_warm_callback_makes_no_garbage(package, model, flags):
    script = Path(__file__).with_name("count-garbage.js")
    said = subprocess.check_output(["node", *flags, script, package, model], text=True)
    counts = json.loads(said)
    assert counts["loudest"] > 0.1 or counts["messages"] > 1000
    assert counts["bytesForEachCallback"] < 0.5
    assert counts["growth"] == 0


def test_an_alias_switches_a_typescript_program(package, models, tmp_path):
    npm = Path(os.environ["EM_NODE_JS"]).with_name("npm")
    subprocess.run([npm, "pack", "--silent", package], cwd=tmp_path, check=True)
    alias = {"onnxruntime-web": f"file:{next(tmp_path.glob('*.tgz'))}"}
    (tmp_path / "package.json").write_text(json.dumps({"type": "module", "dependencies": alias}))
    (tmp_path / "main.ts").write_text(PROGRAM.replace("MODEL", str(models / "affine.onnx")))
    subprocess.run([npm, "install", "--offline", "--no-audit"], cwd=tmp_path, check=True)
    flags = ["--strict", "--module", "nodenext", "--target", "es2022"]
    subprocess.run(["tsc", *flags, "main.ts"], cwd=tmp_path, check=True)
    assert subprocess.check_output(["node", "main.js"], cwd=tmp_path, text=True) == "1 2,6\n"


@pytest.mark.parametrize("name", ["phasor.wasm", "phasor-relaxed.wasm"])
def test_a_module_is_small(package, name):
    assert len(gzip.compress((package / name).read_bytes())) <= 800_000


@pytest.mark.parametrize(("simd", "name"), [("true", "phasor-relaxed"), ("'fixed'", "phasor")])
def test_relaxed_simd_is_used_where_it_fuses(package, simd, name):
    if "fma" not in Path("/proc/cpuinfo").read_text() and "relaxed" in name:
        pytest.skip("this processor has no FMA")
    script = f"""const ort = await import('{package}/index.js');
        ort.env.wasm.simd = {simd};
        ort.env.phasor.folder = 'nowhere/';
        await ort.InferenceSession.create('x').catch((error) => console.log(error.message));"""
    said = subprocess.check_output(["node", "--input-type=module", "-e", script], text=True)
    assert f"cannot read 'nowhere/{name}.wasm'" in said


def test_the_manuals_examples_have_the_right_types(package, tmp_path):
    blocks = (paths.ROOT / "docs/guides/web.md").read_text().split("```js\n")[1:]
    assert len(blocks) >= 3
    (tmp_path / "node_modules").mkdir()
    (tmp_path / "node_modules" / "phasor-web").symlink_to(package)
    given = "declare const samples: Float32Array, blocks: Float32Array[], play: Function;\n"
    for index, block in enumerate(blocks):
        (tmp_path / f"{index}.mts").write_text(given + block.split("```")[0])
    flags = ["--strict", "--noEmit", "--module", "nodenext", "--target", "es2022"]
    subprocess.run(["tsc", *flags, *tmp_path.glob("*.mts")], check=True)
