/** ONNX's number for each type, and the array that holds its elements. */
export const TYPES = {
  float32: { number: 1, array: Float32Array },
  uint8: { number: 2, array: Uint8Array },
  int8: { number: 3, array: Int8Array },
  uint16: { number: 4, array: Uint16Array },
  int16: { number: 5, array: Int16Array },
  int32: { number: 6, array: Int32Array },
  int64: { number: 7, array: BigInt64Array },
  bool: { number: 9, array: Uint8Array },
  float16: { number: 10, array: globalThis.Float16Array ?? Uint16Array },
  float64: { number: 11, array: Float64Array },
  uint32: { number: 12, array: Uint32Array },
  uint64: { number: 13, array: BigUint64Array },
  bfloat16: { number: 16, array: Uint16Array },
  uint4: { number: 21, array: Uint8Array },
  int4: { number: 22, array: Int8Array },
};

/** @typedef {keyof typeof TYPES} TensorType */
/**
 * @template {TensorType} [T=TensorType]
 * @typedef {(typeof TYPES)[T]['array']['prototype']} TensorData
 */

const NAMES = /** @type {TensorType[]} */ (Object.keys(TYPES));
/** @type {TensorType[]} */
export const TYPE_OF_NUMBER = [];
for (const name of NAMES) TYPE_OF_NUMBER[TYPES[name].number] = name;

/** @param {TensorType} type Their elements lie two to a byte, the first in the low half. */
export function isPacked(type) {
  return type === 'int4' || type === 'uint4';
}

/** @param {unknown} data */
function typeOf(data) {
  if (Array.isArray(data) && typeof data[0] === 'boolean') return 'bool';
  if (data instanceof Uint8ClampedArray) return 'uint8';
  const type = NAMES.find((name) => data instanceof TYPES[name].array);
  if (type) return type;
  throw new TypeError("A tensor's type cannot be told from this data. Name it, as in 'float32'.");
}

/** @type {(type: TensorType, data: unknown) => TensorData} */
export function elementsOf(type, data) {
  const { array } = TYPES[type];
  // By name, since arrays from another frame or context are no instances of ours.
  const given = ArrayBuffer.isView(data) ? data.constructor.name : '';
  if (data instanceof array || given === array.name) return /** @type {TensorData} */ (data);
  if (type === 'float16' && data instanceof Uint16Array) {
    return new TYPES.float16.array(data.buffer, data.byteOffset, data.length);
  }
  const holdsBits = isPacked(type) || (type.endsWith('float16') && array === Uint16Array);
  if ((Array.isArray(data) && !holdsBits) || (type === 'uint8' && given === 'Uint8ClampedArray')) {
    const values = /** @type {number[]} */ (data);
    return array === BigInt64Array || array === BigUint64Array
      ? /** @type {BigInt64ArrayConstructor} */ (array).from(values, BigInt)
      : /** @type {Float32ArrayConstructor} */ (array).from(values);
  }
  throw new TypeError(`A ${type} tensor's data must be a ${array.name}.`);
}

/** @type {(type: TensorType, data: TensorData, dims: readonly number[]) => number} */
export function checkedSize(type, data, dims) {
  let size = 1;
  for (const extent of dims) {
    if (!Number.isSafeInteger(extent) || extent < 0) {
      throw new RangeError(`The dimensions [${dims}] must be whole numbers, and not negative.`);
    }
    size *= extent;
  }
  if (data.length === (isPacked(type) ? Math.ceil(size / 2) : size)) return size;
  throw new RangeError(`Tensor's size(${size}) does not match data length(${data.length}).`);
}

/**
 * Dense elements in row-major order, as onnxruntime-web has them.
 * @template {TensorType} [T=TensorType]
 */
export class Tensor {
  /** @type {TensorData<T> | undefined} */
  #data;

  /**
   * Takes (type, data, dims) or (data, dims). Without dims it is a vector.
   * @param {T | TensorData<T> | Uint8ClampedArray | readonly boolean[]} type
   * @param {TensorData<T> | ArrayLike<number | bigint | boolean>} [data]
   * @param {readonly number[]} [dims]
   */
  constructor(type, data, dims) {
    const isNamed = typeof type === 'string';
    if (isNamed && !Object.hasOwn(TYPES, type)) {
      throw new TypeError(`Phasor has no tensors of type '${type}'.`);
    }
    /** @readonly */
    this.type = /** @type {T} */ (isNamed ? type : typeOf(type));
    const elements = elementsOf(this.type, isNamed ? data : type);
    const shape = (isNamed ? dims : data) ?? [elements.length];
    if (!Array.isArray(shape)) throw new TypeError("A tensor's dims must be an array of numbers.");
    /** @readonly @type {readonly number[]} */
    this.dims = shape;
    /** @readonly */
    this.size = checkedSize(this.type, elements, shape);
    this.#data = elements;
  }

  /** @returns {TensorData<T>} */
  get data() {
    if (this.#data) return this.#data;
    throw new TypeError('The tensor is disposed.');
  }

  get location() {
    return this.#data ? 'cpu' : 'none';
  }

  async getData() {
    return this.data;
  }

  /**
   * @param {readonly number[]} dims
   * @returns {Tensor<T>} on the same data
   */
  reshape(dims) {
    return new Tensor(this.type, this.data, dims);
  }

  dispose() {
    this.#data = undefined;
  }
}
