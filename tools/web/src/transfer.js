// Tensors into the module's memory, and out of it.

import { bytesOf } from './engine.js';
import { TENSOR } from './structs.js';
import { checkedSize, elementsOf, isPacked, Tensor, TYPE_OF_NUMBER, TYPES } from './tensor.js';

/** @import {Engine, Block} from './engine.js' */
/** @import {TensorType} from './tensor.js' */
/** @typedef {Pick<Tensor, 'type' | 'data' | 'dims'>} TensorLike */

const ALIGNMENT = 16;

/** @param {number} size */
function aligned(size) {
  return Math.ceil(size / ALIGNMENT) * ALIGNMENT;
}

/**
 * Takes a copy that came through postMessage or from another package too.
 * @type {(tensor: TensorLike) => TensorLike}
 */
function checked(tensor) {
  const { type, dims } = tensor ?? {};
  if (!Object.hasOwn(TYPES, type) || !Array.isArray(dims)) throw new TypeError('it is no Tensor');
  const data = elementsOf(type, tensor.data);
  const size = checkedSize(type, data, dims);
  if (!isPacked(type)) return { type, dims, data };
  const pairs = bytesOf(data);
  const spread = Uint8Array.from({ length: size }, (_, i) => pairs[i >> 1] >> (4 * (i & 1)));
  return { type, dims, data: spread };
}

/**
 * Writes an array of phasor_tensor, and behind it their shapes and elements.
 * @type {(engine: Engine, block: Block, given: readonly TensorLike[]) => number}
 */
export function putTensors(engine, block, given) {
  const tensors = given.map(checked);
  let size = tensors.length * TENSOR.size;
  for (const { dims, data } of tensors) size += aligned(8 * dims.length) + aligned(data.byteLength);
  const start = block.reserve(size + ALIGNMENT);
  let next = aligned(start + tensors.length * TENSOR.size);
  for (let i = 0; i < tensors.length; i++) {
    const { type, dims, data } = tensors[i];
    const header = start + i * TENSOR.size;
    engine.view.setUint32(header, TYPES[type].number, true);
    engine.view.setUint32(header + 4, dims.length, true);
    engine.view.setUint32(header + 8, next, true);
    for (let axis = 0; axis < dims.length; axis++) engine.putInt64(next + 8 * axis, dims[axis]);
    next += aligned(8 * dims.length);
    engine.view.setUint32(header + 12, next, true);
    engine.bytes.set(bytesOf(data), next);
    next += aligned(data.byteLength);
  }
  return start;
}

/** @type {(engine: Engine, type: TensorType, dims: number[], address: number) => Tensor} */
export function copyOut(engine, type, dims, address) {
  const array = /** @type {Uint8ArrayConstructor} */ (TYPES[type].array);
  const size = dims.reduce((product, extent) => product * extent, 1);
  const bytes = engine.bytes.slice(address, address + size * array.BYTES_PER_ELEMENT);
  if (!isPacked(type)) return new Tensor(type, new array(bytes.buffer), dims);
  const pairs = new array(Math.ceil(size / 2));
  for (let i = 0; i < size; i++) pairs[i >> 1] |= (bytes[i] & 15) << (4 * (i & 1));
  return new Tensor(type, pairs, dims);
}

/** @type {(engine: Engine, header: number) => Tensor} */
export function getTensor(engine, header) {
  const dims = engine.shape(engine.word(header + 8), engine.word(header + 4));
  return copyOut(engine, TYPE_OF_NUMBER[engine.word(header)], dims, engine.word(header + 12));
}
