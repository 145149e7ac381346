import { PhasorError } from './error.js';
import { Live } from './live.js';
import { locate, runtime } from './runtime.js';
import { loadFrom } from './source.js';

/** @import {LiveRequest} from './live.js' */
/** @import {StreamOptions} from './raw-stream.js' */
/** @import {FileLike, SessionOptions} from './source.js' */

/**
 * @typedef {object} OwnNodeOptions
 * @property {number} [sampleRate] the model's, if it does not state one
 * @property {SessionOptions} [session] as for InferenceSession.create
 */
/** @typedef {StreamOptions & OwnNodeOptions} NodeOptions */

/**
 * What arrives at a node's port: some rows of an output that is not sound.
 * @typedef {object} NodeResult
 * @property {string} name
 * @property {import('./tensor.js').TensorType} type
 * @property {number[]} dims the rows, and then a row's shape
 * @property {import('./tensor.js').TensorData} data
 * @property {number} row the number of the first
 */

/** Node and workers have no audio, but must be able to import the package. */
const Base = globalThis.AudioWorkletNode ?? Object;

/**
 * A tensor's data is private, and would not survive the way to the audio thread.
 * @param {StreamOptions['inputs']} inputs
 */
function plain(inputs = {}) {
  const entries = Object.entries(inputs).map(([name, value]) => [
    name,
    typeof value === 'number' ? value : { type: value.type, dims: value.dims, data: value.data },
  ]);
  return Object.fromEntries(entries);
}

/**
 * Runs a model in the audio thread. Sound goes to its output, and other results to its port. If a
 * run fails, it sends an ErrorEvent 'error', and is silent until it is reset.
 */
export class PhasorNode extends Base {
  #isReleased = false;
  #control = new MessageChannel();
  /** @type {Set<{order: string, resolve: (answer: number) => void, reject: (error: Error) => void}>} */
  #waiting = new Set();

  /**
   * @private
   * @param {BaseAudioContext} context
   * @param {Live} live
   */
  constructor(context, live) {
    super(context, 'phasor', {
      channelCount: live.inputChannels,
      channelCountMode: 'explicit',
      outputChannelCount: [live.outputChannels || 1],
    });
    /** The seconds by which its sound trails the input, or the most that a result does. @readonly */
    this.latency = live.latency;
    /** The rate at which the model runs. @readonly */
    this.modelRate = live.rate;
    /** Without sound, its output is silent. @readonly */
    this.hasSound = live.outputChannels > 0;
    this.#control.port1.onmessage = ({ data: { order, answer, failure } }) => {
      const error = failure && new PhasorError(failure.message, failure.code);
      if (order === 'run') this.#report(error);
      for (const waiter of this.#waiting) {
        if (waiter.order !== order) continue;
        this.#waiting.delete(waiter);
        if (error) waiter.reject(error);
        else waiter.resolve(answer);
      }
    };
  }

  /**
   * @param {BaseAudioContext} context
   * @param {FileLike} model
   * @param {NodeOptions} [options]
   * @returns {Promise<PhasorNode>}
   */
  static async create(context, model, { sampleRate, session = {}, ...settings } = {}) {
    if (!context?.audioWorklet) {
      throw new PhasorError('a node needs an AudioContext, on a page from HTTPS or localhost');
    }
    const [{ module, engine }] = await Promise.all([
      runtime(),
      context.audioWorklet.addModule(locate('processor.js')),
    ]);
    // A first load here finds the channels, the files that the model needs, and any fault.
    const { live, request } = await loadFrom(model, session, (source) => {
      /** @type {LiveRequest} */
      const request = {
        source,
        options: { ...settings, inputs: plain(settings.inputs) },
        modelRate: sampleRate,
        deviceRate: context.sampleRate,
        block: /** @type {{renderQuantumSize?: number}} */ (context).renderQuantumSize ?? 128,
      };
      const live = engine.scoped((scope) => new Live(engine, scope, request));
      return { live, request, model: live.model };
    });
    const node = new PhasorNode(context, live);
    node.port.postMessage({ module, request }, [node.#control.port2]);
    await node.#answer('start').catch(async (error) => {
      await node.release();
      throw error;
    });
    return node;
  }

  /** @type {(order: string) => Promise<number>} */
  #answer(order) {
    return new Promise((resolve, reject) => this.#waiting.add({ order, resolve, reject }));
  }

  /** @param {'reset' | 'measure'} order */
  async #ask(order) {
    if (this.#isReleased) throw new PhasorError('the node has been released');
    this.#control.port1.postMessage(order);
    return this.#answer(order);
  }

  /** @param {PhasorError} error */
  #report(error) {
    const event = new ErrorEvent('error', { error, message: error.message, cancelable: true });
    if (this.dispatchEvent(event)) console.error(`Phasor: ${error.message}`);
  }

  /** Forgets the signal so far. */
  async reset() {
    await this.#ask('reset');
  }

  /** The share of the audio thread's time that it takes over the next 660 callbacks. */
  measureLoad() {
    return this.#ask('measure');
  }

  /** Disconnects it, and lets the browser take back its memory. */
  async release() {
    this.disconnect();
    this.port.close();
    this.#control.port1.postMessage('release');
    this.#control.port1.close();
    this.#isReleased = true;
    for (const { reject } of this.#waiting) reject(new PhasorError('the node has been released'));
  }
}
