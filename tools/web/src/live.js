// A model between blocks of sound. The node makes one to learn its shape, and the processor to run.

import { PhasorError } from './error.js';
import { liveSettings } from './known-models.js';
import { Model } from './model.js';
import { createStream } from './raw-stream.js';

/** @import {Engine, Scope} from './engine.js' */
/** @import {ModelSource} from './model.js' */
/** @import {StreamOptions} from './raw-stream.js' */

/**
 * @typedef {object} LiveRequest
 * @property {ModelSource} source
 * @property {StreamOptions} options
 * @property {number | undefined} modelRate
 * @property {number} deviceRate
 * @property {number} block frames in a callback
 */

/** An output that comes slower, or has more values in a row, is not sound. */
const LEAST_SOUND_RATE = 3000;
const MOST_CHANNELS = 32;

export class Live {
  address = 0;
  #request;

  /**
   * @param {Engine} engine
   * @param {Scope} scope
   * @param {LiveRequest} request
   */
  constructor(engine, scope, request) {
    this.#request = request;
    this.model = new Model(engine, scope, request.source);
    const { rate, options } = liveSettings(this.model, request.modelRate, request.options);
    this.rate = rate;
    this.stream = createStream(this.model, scope, options);
    const [signal, other] = this.stream.inputs;
    if (other) throw new PhasorError(`a node takes one signal: give '${other.name}' in inputs`);
    if (signal.type !== 'float32' || signal.channels > MOST_CHANNELS) {
      const { name, type, channels } = signal;
      throw new PhasorError(`input '${name}' takes frames of ${channels} ${type}, not sound`);
    }
    const first = this.stream.outputs[0];
    const values = first.rowBytes / Float32Array.BYTES_PER_ELEMENT;
    const isSound = first.type === 'float32' && first.isJoined && values <= MOST_CHANNELS;
    this.inputChannels = signal.channels;
    this.outputRate = Math.round(rate * first.rate);
    this.outputChannels = isSound && this.outputRate >= LEAST_SOUND_RATE ? values : 0;
    if (this.outputChannels && Math.abs(this.outputRate - rate * first.rate) > 1e-6) {
      throw new PhasorError(`the model's sound has ${rate * first.rate} Hz, not a whole number`);
    }
    scope.defer(() => engine.c.live_free(this.address));
    this.restart();
    this.latency = engine.c.live_latency(this.address);
  }

  /** Goes back to the start of a signal. The blocks move. */
  restart() {
    const { c } = this.model.engine;
    const { block, deviceRate } = this.#request;
    c.phasor_stream_reset(this.stream.address);
    c.live_free(this.address);
    this.address = c.live_create(
      this.stream.address,
      block,
      deviceRate,
      this.rate,
      this.outputRate,
      this.outputChannels,
    );
    if (!this.address) throw new PhasorError('out of memory for resampling', 'OUT_OF_MEMORY');
  }
}
