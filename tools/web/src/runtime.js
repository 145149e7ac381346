// Choosing, fetching and starting the WebAssembly module.

import { Engine } from './engine.js';
import { env } from './env.js';
import { PhasorError } from './error.js';
import { readBytes } from './source.js';

/** Bundlers find files that are named in just this way. */
const FILES = {
  'phasor.wasm': () => new URL('./phasor.wasm', import.meta.url),
  'phasor-relaxed.wasm': () => new URL('./phasor-relaxed.wasm', import.meta.url),
  'processor.js': () => new URL('./processor.js', import.meta.url),
};

/** @param {keyof typeof FILES} file */
export function locate(file) {
  const { folder } = env.phasor;
  return folder ? `${String(folder).replace(/\/$/, '')}/${file}` : FILES[file]().href;
}

/** A module that exports f(a, c) = a * a + c, by a relaxed multiply-add. */
function probe() {
  const RELAXED_MADD = [0x85, 0x02];
  const [F32, GET, SIMD, SPLAT, EXTRACT, END] = [0x7d, 0x20, 0xfd, 0x13, 0x1f, 0x0b];
  const operands = [0, 0, 1].flatMap((index) => [GET, index, SIMD, SPLAT]);
  const body = [0, ...operands, SIMD, ...RELAXED_MADD, SIMD, EXTRACT, 0, END];
  const sections = {
    1: [1, 0x60, 2, F32, F32, 1, F32],
    3: [1, 0],
    7: [1, 1, 'f'.charCodeAt(0), 0, 0],
    10: [1, body.length, ...body],
  };
  const bytes = Object.entries(sections).flatMap(([id, items]) => [+id, items.length, ...items]);
  return Uint8Array.of(0, 0x61, 0x73, 0x6d, 1, 0, 0, 0, ...bytes);
}

/** An engine may round the product of a relaxed multiply-add, and the kernels need it not to. */
async function fusesMultiplyAdd() {
  const bytes = probe();
  if (!WebAssembly.validate(bytes)) return false;
  const { instance } = await WebAssembly.instantiate(bytes);
  const f = /** @type {(a: number, c: number) => number} */ (instance.exports.f);
  return f(1 + 2 ** -13, -1 - 2 ** -12) === 2 ** -26;
}

async function start() {
  const isRelaxed = env.wasm.simd !== 'fixed' && (await fusesMultiplyAdd());
  const file = locate(isRelaxed ? 'phasor-relaxed.wasm' : 'phasor.wasm');
  const bytes = /** @type {BufferSource} */ (await readBytes(file));
  const module = await WebAssembly.compile(bytes).catch((error) => {
    const needs = 'WebAssembly with SIMD and exceptions';
    throw new PhasorError(`cannot compile ${file}, which needs ${needs}: ${error}`, 'UNSUPPORTED');
  });
  const engine = new Engine();
  return { module, engine: engine.start(await WebAssembly.instantiate(module, engine.imports)) };
}

/** @type {ReturnType<typeof start> | undefined} */
let started;

/** One for each thread. After a failure, the next call tries again. */
export function runtime() {
  started ??= start().catch((error) => {
    started = undefined;
    throw error;
  });
  return started;
}
