import { bytesOf } from './engine.js';
import { PhasorError } from './error.js';
import { Model, ownedBy, Session } from './model.js';
import { runtime } from './runtime.js';
import { loadFrom } from './source.js';

/** @import {Engine} from './engine.js' */
/** @import {ModelSource, ValueMetadata} from './model.js' */
/** @import {FileLike, SessionOptions} from './source.js' */
/** @import {Tensor} from './tensor.js' */
/** @import {TensorLike} from './transfer.js' */
/** @typedef {readonly string[] | Record<string, Tensor | null>} Fetches */

// The names that onnxruntime-web gives these types.
/** @typedef {import('./source.js').SessionOptions} InferenceSession.SessionOptions */
/** @typedef {{terminate?: boolean, [other: string]: unknown}} InferenceSession.RunOptions */
/** @typedef {Record<string, Tensor>} InferenceSession.OnnxValueMapType */
/** @typedef {Record<string, Tensor>} InferenceSession.FeedsType */
/** @typedef {Record<string, Tensor>} InferenceSession.ReturnType */

/** @type {(session: InferenceSession) => Model} */
export let modelOf;

/** @type {(name: string, result: Tensor, target: Tensor) => Tensor} */
function copyInto(name, result, target) {
  if (target.type !== result.type || String(target.dims) !== String(result.dims)) {
    const [has, room] = [result, target].map(({ type, dims }) => `${type}[${dims}]`);
    throw new PhasorError(`output '${name}' is ${has}, but its tensor is ${room}`);
  }
  bytesOf(target.data).set(bytesOf(result.data));
  return target;
}

export class InferenceSession {
  #held;
  #isReleased = false;

  static {
    modelOf = (session) => session.#alive.model;
  }

  /**
   * @private
   * @param {Engine} engine
   * @param {ModelSource} source
   */
  constructor(engine, source) {
    this.#held = ownedBy(this, engine, (scope) => {
      const model = new Model(engine, scope, source);
      return { model, session: new Session(model, scope) };
    });
    const { inputs, outputs, metadata } = this.#held.model;
    /** @readonly @type {readonly ValueMetadata[]} */
    this.inputMetadata = inputs;
    /** @readonly @type {readonly ValueMetadata[]} */
    this.outputMetadata = outputs;
    /** @readonly @type {readonly string[]} */
    this.inputNames = inputs.map((port) => port.name);
    /** @readonly @type {readonly string[]} */
    this.outputNames = outputs.map((port) => port.name);
    /** @readonly @type {Record<string, string>} */
    this.metadata = metadata;
  }

  /**
   * Takes (model, options), or (buffer, byteOffset, byteLength, options).
   * @param {FileLike} model
   * @param {(number | SessionOptions | undefined)[]} rest
   * @returns {Promise<InferenceSession>}
   */
  static async create(model, ...rest) {
    const [start, length] = rest.filter((argument) => typeof argument === 'number');
    const options = rest.find((argument) => typeof argument === 'object') ?? {};
    const buffer = /** @type {ArrayBuffer} */ (model);
    const file = start === undefined ? model : new Uint8Array(buffer, start, length);
    const { engine } = await runtime();
    const loaded = await loadFrom(file, options, (source) => {
      const session = new InferenceSession(engine, source);
      return { session, model: modelOf(session) };
    });
    return loaded.session;
  }

  get #alive() {
    if (this.#isReleased) throw new PhasorError('the session has been released');
    return this.#held;
  }

  /**
   * Takes (feeds, options) or (feeds, fetches, options). A sequence is an array of tensors.
   * @param {Record<string, TensorLike | readonly TensorLike[]>} feeds
   * @param {Fetches | InferenceSession.RunOptions} [fetches]
   * @param {InferenceSession.RunOptions} [options]
   * @returns {Promise<Record<string, Tensor>>}
   */
  async run(feeds, fetches, options) {
    const { model, session } = this.#alive;
    const given = /** @type {Record<string, Tensor | null>} */ (fetches ?? {});
    const isMap = this.outputNames.some((name) => Object.hasOwn(given, name));
    const names = Array.isArray(fetches) ? fetches : isMap ? Object.keys(given) : this.outputNames;
    for (const name of names) {
      if (!this.outputNames.includes(name)) {
        throw new PhasorError(`'fetches' contains invalid output name: ${name}.`);
      }
    }
    if ((options ?? (isMap ? undefined : given))?.terminate) {
      throw new PhasorError('the run was cancelled', 'CANCELLED');
    }
    for (const name of this.inputNames) {
      if (feeds?.[name] === undefined)
        throw new PhasorError(`input '${name}' is missing in 'feeds'.`);
    }
    for (const { name } of model.optionalInputs) session.bind(name, undefined);
    for (const name in feeds) session.bind(name, feeds[name]);
    session.run();
    /** @type {Record<string, Tensor>} */
    const results = {};
    for (const name of names) {
      const result = /** @type {Tensor} */ (session.output(name));
      const target = isMap && given[name];
      results[name] = target ? copyInto(name, result, target) : result;
    }
    return results;
  }

  /** Streams that were made from it go on. */
  async release() {
    this.#isReleased = true;
    this.#held.scope.release();
  }

  /** There is no profile, and programs call these two whether or not they have asked for one. */
  startProfiling() {}

  endProfiling() {}
}
