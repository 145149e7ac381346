// Runs models for support/remote.py, through the package. Usage: serve.js PACKAGE [fixed]

import { readSync, writeSync } from 'node:fs';
import { pathToFileURL } from 'node:url';

const { env, InferenceSession, Stream, Tensor } = await import(
  pathToFileURL(`${process.argv[2]}/index.js`)
);
env.wasm.simd = process.argv[3];
env.logLevel = 'error';

const TYPES = {
  1: ['float32', Float32Array],
  2: ['uint8', Uint8Array],
  3: ['int8', Int8Array],
  4: ['uint16', Uint16Array],
  5: ['int16', Int16Array],
  6: ['int32', Int32Array],
  7: ['int64', BigInt64Array],
  9: ['bool', Uint8Array],
  10: ['float16', Uint16Array],
  11: ['float64', Float64Array],
  12: ['uint32', Uint32Array],
  13: ['uint64', BigUint64Array],
  16: ['bfloat16', Uint16Array],
  21: ['uint4', Uint8Array],
  22: ['int4', Int8Array],
};
const CODES = 'OK INVALID_ARGUMENT INVALID_MODEL UNSUPPORTED IO_ERROR OUT_OF_MEMORY LIMIT_EXCEEDED';
const PUSHED_FRAMES = 333;

function read(size) {
  const bytes = new Uint8Array(size);
  for (let done = 0, got; done < size; done += got) {
    got = readSync(0, bytes, done, size - done);
    if (!got) process.exit();
  }
  return bytes.buffer;
}

const getWord = () => Number(new BigInt64Array(read(8))[0]);
const getBlob = () => read(getWord());
const getText = () => Buffer.from(getBlob()).toString();

function getTensor() {
  const [type, array] = TYPES[getWord()];
  const dims = Array.from(new BigInt64Array(getBlob()), Number);
  const data = new array(getBlob());
  if (!type.endsWith('t4')) return new Tensor(type, data, dims);
  const pair = (_, i) => (data[2 * i] & 15) | (data[2 * i + 1] << 4);
  return new Tensor(type, array.from({ length: Math.ceil(data.length / 2) }, pair), dims);
}

function getValue() {
  const [name, length] = [getText(), getWord()];
  return [name, length < 0 ? getTensor() : Array.from({ length }, getTensor)];
}

function write(view) {
  const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
  for (let done = 0; done < bytes.length; ) done += writeSync(1, bytes, done);
}

const putWord = (word) => write(BigInt64Array.of(BigInt(word)));

function putBlob(view) {
  putWord(view.byteLength);
  write(view);
}

function putTensor({ type, dims, data, size }) {
  putWord(Object.keys(TYPES).find((number) => TYPES[number][0] === type));
  putBlob(BigInt64Array.from(dims, BigInt));
  const nibble = (_, i) => (data[i >> 1] >> (4 * (i & 1))) & 15;
  putBlob(type.endsWith('t4') ? Uint8Array.from({ length: size }, nibble) : data);
}

/** Each output is a sequence of the rows that each push gave. */
function streamed(session, feeds, settings) {
  const stream = new Stream(session, settings);
  const pieces = [];
  for (const { name, channels } of stream.inputs) {
    const step = PUSHED_FRAMES * channels;
    for (let at = 0; at < feeds[name].size; at += step) {
      pieces.push(stream.push({ [name]: feeds[name].data.subarray(at, at + step) }));
    }
  }
  pieces.push(stream.flush());
  stream.release();
  return Object.fromEntries(stream.outputs.map(({ name }) => [name, pieces.map((p) => p[name])]));
}

for (let session; ; ) {
  const [path, settings] = [getText(), getText()];
  const feeds = Object.fromEntries(Array.from({ length: getWord() }, getValue));
  let [outputs, failure] = [{}, { code: 'OK', message: '' }];
  try {
    if (path) {
      await session?.release();
      session = await InferenceSession.create(path);
    }
    outputs = settings ? streamed(session, feeds, JSON.parse(settings)) : await session.run(feeds);
  } catch (error) {
    if (error.name !== 'PhasorError') throw error;
    failure = error;
  }
  putWord(CODES.split(' ').indexOf(failure.code));
  putBlob(Buffer.from(failure.message));
  putWord(Object.keys(outputs).length);
  for (const [name, value] of Object.entries(outputs)) {
    putBlob(Buffer.from(name));
    putWord(Array.isArray(value) ? value.length : -1);
    for (const tensor of [value].flat()) putTensor(tensor);
  }
}
