import { Block, bytesOf } from './engine.js';
import { PhasorError } from './error.js';
import { ownedBy } from './model.js';
import { createStream } from './raw-stream.js';
import { modelOf } from './session.js';
import { elementsOf } from './tensor.js';
import { copyOut } from './transfer.js';

/** @import {InferenceSession} from './session.js' */
/** @import {StreamOptions} from './raw-stream.js' */
/** @import {Tensor, TensorData} from './tensor.js' */
/** @typedef {TensorData | readonly number[]} Frames the channels of each frame lie together */

/** Runs a model over a signal that arrives in pieces. Every call is synchronous. */
export class Stream {
  #engine;
  #held;
  #isReleased = false;

  /**
   * @param {InferenceSession} session any number of streams may share one
   * @param {StreamOptions} [options]
   */
  constructor(session, options = {}) {
    const model = modelOf(session);
    this.#engine = model.engine;
    this.#held = ownedBy(this, model.engine, (scope) => ({
      ...createStream(model, scope, options),
      block: new Block(model.engine, scope),
    }));
    /** Whether its rows are those of one run on all that is pushed. @readonly */
    this.isExact = this.#held.isExact;
    /** The pushed frames for each call of the model. @readonly */
    this.step = this.#held.step;
    /** The most frames by which the first output can trail the input. @readonly */
    this.latency = this.#held.latency;
    /** A rate counts frames or rows for each frame of the first input. @readonly */
    this.inputs = this.#held.inputs;
    /** @readonly */
    this.outputs = this.#held.outputs;
  }

  get #address() {
    if (this.#isReleased) throw new PhasorError('the stream has been released');
    return this.#held.address;
  }

  /**
   * @param {Frames | Record<string, Frames>} frames of the first input, or of several by name
   * @returns {Record<string, Tensor>} the new rows of each output
   */
  push(frames) {
    const address = this.#address;
    const isNamed = !ArrayBuffer.isView(frames) && !Array.isArray(frames);
    const signals = Object.entries(isNamed ? frames : { [this.inputs[0].name]: frames });
    const checked = signals.map(([name, values]) => this.#checkFrames(name, values));
    for (const { index, count, bytes } of checked) {
      const copy = this.#held.block.reserve(bytes.length);
      this.#engine.bytes.set(bytes, copy);
      this.#engine.check(this.#engine.c.phasor_stream_push_input(address, index, copy, count));
    }
    return this.#pull();
  }

  /** @type {(name: string, values: Frames) => {index: number, count: number, bytes: Uint8Array}} */
  #checkFrames(name, values) {
    const index = this.inputs.findIndex((input) => input.name === name);
    if (index < 0) throw new PhasorError(`the stream has no signal '${name}'`);
    const { type, channels } = this.inputs[index];
    const elements = elementsOf(type, values);
    if (elements.length % channels) {
      throw new PhasorError(`${elements.length} values are not whole frames of ${channels}`);
    }
    return { index, count: elements.length / channels, bytes: bytesOf(elements) };
  }

  #pull() {
    const { c } = this.#engine;
    const rows = this.outputs.map(({ name, type, shape, rowBytes }, index) => {
      const count = c.phasor_stream_ready(this.#address, index);
      const copy = this.#held.block.reserve(count * rowBytes);
      c.phasor_stream_pull(this.#address, index, copy, count);
      return /** @type {const} */ ([name, copyOut(this.#engine, type, [count, ...shape], copy)]);
    });
    return Object.fromEntries(rows);
  }

  /**
   * Ends the signal. Pushing needs a reset after it.
   * @returns {Record<string, Tensor>} the rows that were left
   */
  flush() {
    this.#engine.check(this.#engine.c.phasor_stream_flush(this.#address));
    return this.#pull();
  }

  reset() {
    this.#engine.c.phasor_stream_reset(this.#address);
  }

  /** @returns {Uint8Array} the state, which any later version restores on any machine */
  save() {
    const engine = this.#engine;
    return engine.scoped((scope) => {
      const size = scope.allocate(4);
      engine.check(engine.c.phasor_stream_save(this.#address, 0, 0, size));
      const state = scope.allocate(engine.word(size));
      engine.check(engine.c.phasor_stream_save(this.#address, state, engine.word(size), size));
      return engine.bytes.slice(state, state + engine.word(size));
    });
  }

  /** @param {ArrayBufferView | ArrayBufferLike} state */
  restore(state) {
    const engine = this.#engine;
    const bytes = bytesOf(state);
    engine.scoped((scope) =>
      engine.check(engine.c.phasor_stream_restore(this.#address, scope.copy(bytes), bytes.length)),
    );
  }

  release() {
    this.#isReleased = true;
    this.#held.scope.release();
  }
}
