// An instance of the WebAssembly module: its memory, and what it asks of its host.
// An AudioWorklet runs this too, and has no TextDecoder, performance, crypto or fetch.

import { PhasorError } from './error.js';

/** @import {Files} from './files.js' */
/** @import {Struct, Kind, Values} from './structs.js' */

/** @param {string} text */
function encode(text) {
  const bytes = unescape(encodeURIComponent(`${text}\0`));
  return Uint8Array.from(bytes, (byte) => byte.charCodeAt(0));
}

/** @param {Uint8Array} bytes */
function decode(bytes) {
  const text = Array.from(bytes, (byte) => String.fromCharCode(byte)).join('');
  try {
    return decodeURIComponent(escape(text));
  } catch {
    return text; // a model's names need not be UTF-8
  }
}

export class Engine {
  /** @type {Record<string, (...values: number[]) => number>} */
  c = {};
  /** Both are replaced when the memory grows. */
  bytes = new Uint8Array();
  view = new DataView(this.bytes.buffer);
  /** @type {Files | undefined} those of the model that is being loaded */
  files;
  #memory = new WebAssembly.Memory({ initial: 0 });
  #failure = '';

  get imports() {
    /** @param {(files: Files, ...values: number[]) => number} call */
    const onFiles =
      (call) =>
      /** @param {number[]} values */
      (...values) => {
        try {
          return call(/** @type {Files} */ (this.files), ...values);
        } catch (error) {
          this.#failure = /** @type {Error} */ (error).message;
          return -1;
        }
      };
    /** @type {Record<string, (...values: number[]) => unknown>} */
    const env = {
      emscripten_notify_memory_growth: () => this.#look(),
      real_path: onFiles((files, path, to, size) =>
        this.#putText(files.realPath(this.text(path)), to, size),
      ),
      file_size: onFiles((files, path) => files.size(this.text(path))),
      open: onFiles((files, path) => files.open(this.text(path))),
      read: onFiles((files, file, offset, to, size) =>
        files.read(file, offset, this.bytes.subarray(to, to + size)),
      ),
      close: onFiles((files, file) => files.close(file) ?? 0),
      last_failure: (to, size) => this.#putText(this.#failure, to, size),
    };
    /** @type {Record<string, (...values: number[]) => number>} */
    const wasi = {
      clock_time_get: (_clock, _precision, to) => {
        const milliseconds = (globalThis.performance ?? Date).now();
        this.view.setBigInt64(to, BigInt(Math.round(milliseconds * 1e6)), true);
        return 0;
      },
      random_get: (to, size) => {
        for (let i = 0; i < size; i++) this.bytes[to + i] = 256 * Math.random();
        return 0;
      },
    };
    return { env, wasi_snapshot_preview1: wasi };
  }

  /** @param {WebAssembly.Instance} instance made with this engine's imports */
  start(instance) {
    this.#memory = /** @type {WebAssembly.Memory} */ (instance.exports.memory);
    this.c = /** @type {Engine['c']} */ (instance.exports);
    this.#look();
    this.c._initialize();
    return this;
  }

  #look() {
    this.bytes = new Uint8Array(this.#memory.buffer);
    this.view = new DataView(this.#memory.buffer);
  }

  /** @type {(text: string, to: number, size: number) => number} */
  #putText(text, to, size) {
    const encoded = encode(text);
    this.bytes.set(encoded.subarray(0, size - 1), to);
    this.bytes[to + size - 1] = 0;
    return encoded.length > size ? -1 : 0;
  }

  /** @param {number} status is thrown, unless it is NULL */
  check(status) {
    if (!status) return;
    const message = this.text(this.c.phasor_status_message(status));
    const error = new PhasorError(message, this.c.phasor_status_code(status));
    this.c.phasor_status_free(status);
    throw error;
  }

  /** @param {number} size */
  allocate(size) {
    const address = size < 2 ** 31 && this.c.malloc(size || 1);
    if (address) return address;
    throw new PhasorError(`out of memory while allocating ${size} bytes`, 'OUT_OF_MEMORY');
  }

  /** @param {number} address */
  word(address) {
    return this.view.getUint32(address, true);
  }

  /** @param {number} address */
  text(address) {
    return address ? decode(this.bytes.subarray(address, this.bytes.indexOf(0, address))) : '';
  }

  /** @type {(address: number, rank: number) => number[]} */
  shape(address, rank) {
    const shape = [];
    for (let axis = 0; axis < rank; axis++) shape.push(this.#int64(address + 8 * axis));
    return shape;
  }

  /** @param {number} address */
  #int64(address) {
    return this.word(address) + 2 ** 32 * this.view.getInt32(address + 4, true);
  }

  /** @type {(address: number, value: number) => void} */
  putInt64(address, value) {
    this.view.setUint32(address, value, true);
    this.view.setInt32(address + 4, Math.floor(value / 2 ** 32), true);
  }

  /**
   * @template {Record<string, Kind>} Fields
   * @param {Struct<Fields>} struct
   * @param {number} address
   */
  read(struct, address) {
    /** @type {Record<string, number | string>} */
    const values = {};
    for (const { name, kind, offset } of struct.fields) {
      const at = address + offset;
      if (kind === 'text') values[name] = this.text(this.word(at));
      else if (kind === 'int64') values[name] = this.#int64(at);
      else values[name] = kind === 'bool' ? this.bytes[at] : this.view.getInt32(at, true);
    }
    return /** @type {Values<Fields>} */ (values);
  }

  /**
   * The items of a list that is read by index and ends in NULL.
   * @template {Record<string, Kind>} Fields
   * @param {Struct<Fields>} struct
   * @param {(owner: number, index: number) => number} item
   * @param {number} owner
   */
  list(struct, item, owner) {
    const items = [];
    for (let address = item(owner, 0); address; address = item(owner, items.length)) {
      items.push(this.read(struct, address));
    }
    return items;
  }

  /**
   * @template T
   * @param {(scope: Scope) => T} body may allocate what it needs until it returns
   */
  scoped(body) {
    const scope = new Scope(this);
    try {
      return body(scope);
    } finally {
      scope.release();
    }
  }
}

/** Copies in the module's memory, and objects of the library's, which are freed together. */
export class Scope {
  /** @type {(() => void)[]} */
  #cleanups = [];
  #engine;

  /** @param {Engine} engine */
  constructor(engine) {
    this.#engine = engine;
  }

  /** @param {() => void} cleanup */
  defer(cleanup) {
    this.#cleanups.push(cleanup);
  }

  release() {
    while (this.#cleanups.length) this.#cleanups.pop()?.();
  }

  /** @param {number} size */
  allocate(size) {
    const { c } = this.#engine;
    const address = this.#engine.allocate(size);
    this.defer(() => c.free(address));
    return address;
  }

  /**
   * @param {(result: number) => number} make leaves an object at `result`, or returns a status
   * @param {(object: number) => void} free
   */
  own(make, free) {
    const result = this.allocate(4);
    this.#engine.check(make(result));
    const object = this.#engine.word(result);
    this.#cleanups.push(free.bind(null, object));
    return object;
  }

  /** @param {ArrayBufferView} array */
  copy(array) {
    const address = this.allocate(array.byteLength);
    this.#engine.bytes.set(bytesOf(array), address);
    return address;
  }

  /** @param {string} text */
  text(text) {
    return this.copy(encode(text));
  }

  /** @param {readonly string[]} texts become a list that ends in NULL */
  texts(texts) {
    return this.copy(Uint32Array.from([...texts.map((text) => this.text(text)), 0]));
  }

  /**
   * @template {Record<string, Kind>} Fields
   * @param {Struct<Fields>} struct
   * @param {Partial<Values<Fields>>} values the others are zero
   */
  struct(struct, values) {
    const view = new DataView(new ArrayBuffer(struct.size));
    for (const { name, kind, offset } of struct.fields) {
      const value = values[name] ?? 0;
      if (typeof value === 'string') view.setUint32(offset, this.text(value), true);
      else if (kind === 'int64') view.setBigInt64(offset, BigInt(value), true);
      else if (kind === 'bool') view.setUint8(offset, value);
      else view.setUint32(offset, value, true);
    }
    return this.copy(view);
  }
}

/** Memory that only grows, so that repeated calls stop allocating. */
export class Block {
  address = 0;
  #capacity = -1;
  #engine;

  /**
   * @param {Engine} engine
   * @param {Scope} scope
   */
  constructor(engine, scope) {
    this.#engine = engine;
    scope.defer(() => engine.c.free(this.address));
  }

  /** @param {number} size */
  reserve(size) {
    if (size <= this.#capacity) return this.address;
    this.#engine.c.free(this.address);
    this.address = 0;
    this.#capacity = -1;
    this.address = this.#engine.allocate(size);
    this.#capacity = size;
    return this.address;
  }
}

/** @param {ArrayBufferView | ArrayBufferLike} data */
export function bytesOf(data) {
  return ArrayBuffer.isView(data)
    ? new Uint8Array(data.buffer, data.byteOffset, data.byteLength)
    : new Uint8Array(data);
}
