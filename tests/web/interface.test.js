// The package in Node. check_package.py runs this, with the models of conftest.py.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';

const ort = await import(pathToFileURL(`${process.env.PHASOR_PACKAGE}/index.js`));
const { InferenceSession, Stream, Tensor } = ort;

const path = (name) => `${process.env.PHASOR_MODELS}/${name}.onnx`;
const ready = (name) => `${process.env.PHASOR_PACKAGE}/models/${name}.onnx`;
const x = new Tensor('float32', [1, 2, 3, 4], [2, 2]);

async function assertScales(session) {
  assert.deepEqual((await session.run({ x })).y.data, Float32Array.of(2, 6, 6, 12));
}

test('a model comes as a path, a URL, bytes, a buffer, a part of one or a Blob', async () => {
  const bytes = Uint8Array.from(readFileSync(path('affine')));
  const padded = Uint8Array.of(9, 9, ...bytes, 9);
  const sources = [
    [path('affine'), { executionProviders: ['wasm'], graphOptimizationLevel: 'disabled' }],
    [pathToFileURL(path('affine'))],
    [padded.subarray(2, -1)],
    [bytes.buffer],
    [padded.buffer, 2, bytes.length, {}],
    [new Blob([bytes])],
  ];
  for (const source of sources)
    await assertScales(await ort.default.InferenceSession.create(...source));
});

test('a session describes its inputs and outputs', async () => {
  const session = await InferenceSession.create(path('affine'));
  assert.deepEqual([session.inputNames, session.outputNames], [['x'], ['y', 'dims']]);
  const described = { name: 'x', isTensor: true, type: 'float32', shape: ['n', 2] };
  assert.deepEqual(session.inputMetadata, [described]);
});

test('fetches choose outputs, and may bring their tensors', async () => {
  const session = await InferenceSession.create(path('affine'));
  const { dims, ...others } = await session.run({ x }, ['dims'], {});
  assert.deepEqual([dims.type, dims.data, others], ['int64', BigInt64Array.of(2n, 2n), {}]);
  const y = new Tensor(new Float32Array(4), [2, 2]);
  assert.equal((await session.run({ x }, { y, dims: null })).y, y);
  assert.deepEqual([...y.data], [2, 6, 6, 12]);
  await assert.rejects(session.run({ x }, { y: y.reshape([4]) }), /float32\[2,2\], but/);
  assert.deepEqual(Object.keys(await session.run({ x }, { tag: 'a' })), ['y', 'dims']);
});

test('an input with a default has it again at the next run', async () => {
  const session = await InferenceSession.create(path('affine'));
  const { y } = await session.run({ x, scale: new Tensor('float32', [0, 1]) });
  await assertScales(session);
  assert.deepEqual([...y.data], [0, 2, 0, 4]);
});

test('a bad call names its cause, and the session goes on', async () => {
  const session = await InferenceSession.create(path('affine'));
  const faults = [
    [[{}], /input 'x' is missing/],
    [[{ x, z: x }], /no input 'z'; its inputs are x, scale/],
    [[{ x: new Float32Array(4) }], /input 'x': it is no Tensor/],
    [[{ x: x.reshape([4]) }], /input 'x' has shape \[4\]/],
    [[{ x: new Tensor('int32', [1, 2], [1, 2]) }], /is int32, but the model takes float32/],
    [[{ x: { type: 'float32', dims: [9, 2], data: x.data } }], /size\(18\) does not match/],
    [[{ x }, ['z']], /invalid output name: z/],
    [[{ x }, { terminate: true }], /cancelled/],
  ];
  for (const [call, message] of faults) {
    await assert.rejects(session.run(...call), message);
    await assertScales(session);
  }
  await session.release();
  await assert.rejects(session.run({ x }), /released/);
});

test('a bad model is refused, and the module goes on', async () => {
  const bytes = readFileSync(path('affine'));
  const faults = [
    [path('absent'), 'IO_ERROR', /absent\.onnx.*no such file/],
    [process.env.PHASOR_MODELS, 'IO_ERROR', /it is a folder/],
    [bytes.subarray(0, 60), 'INVALID_MODEL', /cut|truncated|ends/],
    [Buffer.from('<!doctype html><html>'), 'INVALID_MODEL', /HTML|web page/],
    [path('foreign'), 'UNSUPPORTED', /not supported: .*Det/],
    [42, 'INVALID_ARGUMENT', /a model is a path/],
  ];
  for (let round = 0; round < 300; round++) {
    for (const [model, code, message] of faults) {
      await assert.rejects(InferenceSession.create(model), { name: 'PhasorError', code, message });
    }
  }
  await assertScales(await InferenceSession.create(bytes));
});

test('a failed allocation is refused, and the module goes on', async () => {
  const ones = (n) => ({ x: new Tensor('float32', [1]), n: new Tensor('int64', [n]) });
  const session = await InferenceSession.create(path('ones'));
  await assert.rejects(session.run(ones(2 ** 29 - 2 ** 16)), { code: 'OUT_OF_MEMORY' });
  await assert.rejects(session.run(ones(2 ** 31)), { code: 'LIMIT_EXCEEDED' });
  assert.deepEqual([...(await session.run(ones(2))).y.data], [1, 1]);
  const held = await InferenceSession.create(path('ones'), { maxMemory: 1e6 });
  await assert.rejects(held.run(ones(1e6)), /memory limit of 1000000 bytes/);
});

test('released sessions and streams give their memory back', async () => {
  const big = { x: new Tensor(new Float32Array(2 ** 24), [2 ** 23, 2]) };
  for (let round = 0; round < 40; round++) {
    const session = await InferenceSession.create(path(round % 2 ? 'copy' : 'affine'));
    if (round % 2) {
      const stream = new Stream(session, { chunk: 4096 });
      assert.equal(stream.push(big.x.data).y.size, 2 ** 24);
      stream.release();
    } else {
      assert.equal((await session.run(big)).y.size, 2 ** 24);
    }
    await session.release();
  }
});

test('graphs that nest deeply fit the stack', async () => {
  const session = await InferenceSession.create(path('nested'));
  const { y } = await session.run({ x: new Tensor('float32', [3]), c: new Tensor([true], []) });
  assert.deepEqual([...y.data], [-3]);
});

test('external data comes from beside the model, or from the option', async () => {
  const [bytes, name] = [readFileSync(path('apart')), '重み #1.bin'];
  await assert.rejects(InferenceSession.create(bytes), /重み #1.bin.*externalData/);
  const externalData = [{ path: `./${name}`, data: Float32Array.of(5, 6, 7) }];
  const feeds = { x: new Tensor('float32', [1, 1, 1]) };
  const beside = await InferenceSession.create(path('apart'));
  assert.deepEqual([...(await beside.run(feeds)).y.data], [2, 3, 4]);
  const given = await InferenceSession.create(bytes, { externalData });
  assert.deepEqual([...(await given.run(feeds)).y.data], [5, 6, 7]);
});

test('tensors check their data', () => {
  assert.deepEqual(new Tensor('int64', [1, 2n]).data, BigInt64Array.of(1n, 2n));
  assert.equal(new Tensor(new Uint16Array(2)).type, 'uint16');
  assert.throws(() => new Tensor('float32', new Float64Array(1)), /must be a Float32Array/);
  assert.throws(() => new Tensor('float32', [1], [-1]), /not negative/);
  assert.throws(() => new Tensor('string', ['a']), /no tensors of type 'string'/);
  const disposed = new Tensor('float32', [1]);
  disposed.dispose();
  assert.throws(() => disposed.data, /disposed/);
});

test('a stream is saved, restored and reset, and outlives its session', async () => {
  const session = await InferenceSession.create(ready('denoise'));
  const [first, second] = [0, 1].map(() => new Stream(session, { chunk: 160 }));
  await session.release();
  const samples = Float32Array.from({ length: 4000 }, (_, i) => Math.sin(i * i));
  const rows = (pushed) => [...Object.values(pushed)[0].data];
  const head = rows(first.push(samples.subarray(0, 1777)));
  second.restore(first.save());
  const tail = [...rows(second.push(samples.subarray(1777))), ...rows(second.flush())];
  first.reset();
  assert.deepEqual([...rows(first.push(samples)), ...rows(first.flush())], [...head, ...tail]);
  assert.equal(head.length + tail.length, samples.length);
  assert.throws(() => first.restore(new Uint8Array(9)), { code: 'INVALID_ARGUMENT' });
});

test('a stream names what is wrong', async () => {
  const session = await InferenceSession.create(path('swap'));
  assert.throws(() => new Stream(session, { chunks: 4 }), /no option 'chunks'/);
  assert.throws(() => new Stream(session, { chunk: 1.5 }), /chunk is 1.5/);
  const stream = new Stream(session, { chunk: 1 });
  assert.throws(() => stream.push([1, 2, 3]), /3 values are not whole frames of 2/);
  assert.throws(() => stream.push(new Int16Array(2)), /must be a Float32Array/);
  assert.deepEqual([...stream.push([1, 2]).y.data], [2, 1]);
  stream.release();
  assert.throws(() => stream.push([1, 2]), /released/);
});
