// Creating a phasor_stream, and what it settled.

import { PhasorError } from './error.js';
import { Session } from './model.js';
import { STREAM_INFO, STREAM_INPUT, STREAM_OPTIONS, STREAM_OUTPUT } from './structs.js';
import { Tensor, TYPE_OF_NUMBER } from './tensor.js';

/** @import {Scope} from './engine.js' */
/** @import {Model} from './model.js' */
/** @import {TensorLike} from './transfer.js' */

/**
 * A setting that is left out comes from the model's metadata.
 * @typedef {object} StreamOptions
 * @property {number} [channels] values in a frame
 * @property {number} [chunk] new frames in each call
 * @property {number} [context] earlier frames before each chunk
 * @property {number} [delay] rows by which the output lags
 * @property {number} [stftSize] puts an STFT and its inverse around the model
 * @property {number} [stftHop]
 * @property {string} [stftWindow] 'hann', 'sqrt-hann' and so on
 * @property {Record<string, string>} [links] the state input that each of these outputs feeds
 * @property {readonly string[]} [outputs] those to keep; by default the first
 * @property {boolean} [join] makes one signal of the calls' outputs
 * @property {boolean} [separate] calls the model on each chunk alone
 * @property {Record<string, TensorLike | number>} [inputs] those that are not signals
 */

const COUNTS = ['channels', 'chunk', 'context', 'delay', 'stftSize', 'stftHop'];
const OTHERS = ['stftWindow', 'links', 'outputs', 'join', 'separate', 'inputs'];

/** @param {StreamOptions} options */
function checkOptions(options) {
  for (const [name, value] of Object.entries(options)) {
    if (!COUNTS.includes(name) && !OTHERS.includes(name)) {
      throw new PhasorError(`a stream has no option '${name}'`);
    }
    const isCount = Number.isSafeInteger(value) && Number(value) >= 0;
    if (COUNTS.includes(name) && value !== undefined && !isCount) {
      throw new PhasorError(`${name} is ${value}, but must be a whole number, and not negative`);
    }
  }
}

/** @type {(model: Model, name: string, value: number) => Tensor} */
function numberFor(model, name, value) {
  const port = model.bindableInputs.find((input) => input.name === name);
  return new Tensor(port?.type ?? 'float32', [value], port?.shape.map(() => 1) ?? []);
}

/**
 * @param {Model} model
 * @param {Scope} scope
 * @param {StreamOptions} options
 */
export function createStream(model, scope, options) {
  checkOptions(options);
  const { engine } = model;
  const { c } = engine;
  const { links = {}, outputs, inputs = {}, context = -1, delay = -1 } = options;
  const session = new Session(model, scope);
  for (const [name, value] of Object.entries(inputs)) {
    session.bind(name, typeof value === 'number' ? numberFor(model, name, value) : value);
  }
  const settings = scope.struct(STREAM_OPTIONS, {
    ...options,
    size: STREAM_OPTIONS.size,
    context,
    delay,
    links: scope.texts(Object.entries(links).flat()),
    linkCount: Object.keys(links).length,
    outputs: outputs ? scope.texts(outputs) : 0,
    join: options.join ? 1 : 0,
    separate: options.separate ? 1 : 0,
  });
  const address = scope.own(
    (result) => c.phasor_stream_create(session.address, settings, result),
    c.phasor_stream_free,
  );
  const info = engine.read(STREAM_INFO, c.phasor_stream_inspect(address));
  return {
    address,
    isExact: Boolean(info.isExact),
    step: info.step,
    latency: info.latency,
    inputs: engine.list(STREAM_INPUT, c.phasor_stream_input, address).map((input) => ({
      name: input.name,
      type: TYPE_OF_NUMBER[input.type],
      channels: input.channels,
      rate: input.count / input.per,
    })),
    outputs: engine.list(STREAM_OUTPUT, c.phasor_stream_output, address).map((output) => ({
      name: output.name,
      type: TYPE_OF_NUMBER[output.type],
      isJoined: Boolean(output.isJoined),
      shape: engine.shape(output.shape, output.rank),
      rowBytes: output.rowSize,
      rowsPerCall: output.rowsPerCall,
      rate: output.count / output.per,
      lookahead: output.lookahead,
    })),
  };
}
