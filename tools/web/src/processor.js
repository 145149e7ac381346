// The audio thread's half of PhasorNode. A warm callback must make no garbage, so it uses no
// iterator, closure or fraction, and every view and message is made beforehand.

import { Engine, Scope } from './engine.js';
import { Live } from './live.js';
import { Meter } from './meter.js';
import { TYPES } from './tensor.js';

/** @import {LiveRequest} from './live.js' */

/** Calls before the first block, so that the engine has compiled what they run. */
const WARMING_CALLS = 8;

/** An output that is not sound, on its way to the port. */
class Result {
  /**
   * @param {Live} live
   * @param {Scope} scope
   * @param {number} index
   */
  constructor(live, scope, index) {
    const { name, type, shape, rowBytes, rowsPerCall } = live.stream.outputs[index];
    const array = /** @type {Uint8ArrayConstructor} */ (TYPES[type].array);
    this.index = index;
    this.rows = rowsPerCall | 0; // a small integer, which needs no box
    this.bytes = new Uint8Array(rowsPerCall * rowBytes);
    this.address = scope.allocate(this.bytes.length);
    this.pulled = this.bytes;
    const data = new array(this.bytes.buffer);
    this.message = { name, type, dims: [rowsPerCall, ...shape], data, row: 0 };
  }
}

class Processor extends AudioWorkletProcessor {
  /** @type {Float32Array[]} */
  inputs = [];
  /** @type {Float32Array[]} */
  outputs = [];
  /** @type {Result[]} */
  results = [];
  /** @type {Uint8Array | undefined} the memory that the views are of */
  viewed;
  /** @type {Live | undefined} */
  live;
  engine = new Engine();
  scope = new Scope(this.engine);
  isRunning = false;
  isReleased = false;
  block = 0;
  /** @type {Meter | undefined} while the load is being measured */
  meter;

  constructor() {
    super();
    this.control = this.port;
    this.port.onmessage = ({ data, ports }) => {
      this.control = ports[0];
      this.control.onmessage = (event) => this.obey(event.data);
      this.attempt('start', () => this.start(data.module, data.request));
    };
  }

  /** @type {(order: string, work: () => void) => void} */
  attempt(order, work) {
    try {
      work();
      this.control.postMessage({ order });
    } catch (error) {
      const { message, code } = /** @type {import('./error.js').PhasorError} */ (error);
      this.control.postMessage({ order, failure: { message, code } });
    }
  }

  /** @param {'reset' | 'measure' | 'release'} order */
  obey(order) {
    const { live } = this;
    if (order === 'measure') this.meter ??= new Meter();
    if (order === 'release') this.isReleased = true;
    if (order === 'reset' && live) this.attempt(order, () => this.reset(live));
  }

  /** @type {(module: WebAssembly.Module, request: LiveRequest) => void} */
  start(module, request) {
    const { engine, scope } = this;
    engine.start(new WebAssembly.Instance(module, engine.imports));
    const live = new Live(engine, scope, request);
    this.live = live;
    this.block = request.block;
    for (let index = live.outputChannels ? 1 : 0; index < live.stream.outputs.length; index++) {
      this.results.push(new Result(live, scope, index));
    }
    const frames = live.stream.latency + WARMING_CALLS * live.stream.step;
    for (let done = 0; done < (frames * request.deviceRate) / live.rate; done += request.block) {
      this.look(live);
      for (const channel of this.inputs) channel.set(channel.map(() => Math.random() - 0.5));
      engine.check(engine.c.live_process(live.address));
    }
    this.reset(live);
  }

  /** @param {Live} live */
  reset(live) {
    this.isRunning = false;
    live.restart();
    this.look(live);
    for (const result of this.results) result.message.row = 0;
    this.isRunning = true;
  }

  /** @param {Live} live */
  look({ address, inputChannels, outputChannels }) {
    const { c, bytes } = this.engine;
    /** @type {(start: number, length: number) => Float32Array[]} */
    const views = (start, length) =>
      Array.from(
        { length },
        (_, i) => new Float32Array(bytes.buffer, start + 4 * i * this.block, this.block),
      );
    this.inputs = views(c.live_input(address), inputChannels);
    this.outputs = views(c.live_output(address), outputChannels);
    for (const result of this.results) {
      result.pulled = bytes.subarray(result.address, result.address + result.bytes.length);
    }
    this.viewed = bytes;
  }

  /**
   * @param {Float32Array[][]} inputs with no channels while nothing is connected
   * @param {Float32Array[][]} outputs
   */
  process(inputs, outputs) {
    const { live, meter } = this;
    meter?.before();
    if (live && this.isRunning) this.run(live, inputs[0], outputs[0]);
    meter?.after();
    if (meter?.isDone) {
      const answer = (meter.seconds * sampleRate) / this.block;
      this.control.postMessage({ order: 'measure', answer });
      this.meter = undefined;
    }
    return !this.isReleased;
  }

  /**
   * @param {Live} live
   * @param {Float32Array[]} input
   * @param {Float32Array[]} output
   */
  run(live, input, output) {
    const { engine } = this;
    for (let i = 0; i < this.inputs.length; i++) {
      if (i < input.length) this.inputs[i].set(input[i]);
      else this.inputs[i].fill(0);
    }
    const status = engine.c.live_process(live.address);
    if (status) this.fail(status);
    if (this.viewed !== engine.bytes) this.look(live);
    for (let i = 0; !status && i < this.outputs.length; i++) output[i].set(this.outputs[i]);
    for (let i = 0; i < this.results.length; i++) this.post(live.stream.address, this.results[i]);
  }

  /**
   * @param {number} stream
   * @param {Result} result
   */
  post(stream, result) {
    const { c } = this.engine;
    while (c.phasor_stream_ready(stream, result.index) >= result.rows) {
      c.phasor_stream_pull(stream, result.index, result.address, result.rows);
      result.bytes.set(result.pulled);
      this.port.postMessage(result.message);
      result.message.row += result.rows;
    }
  }

  /** @param {number} status */
  fail(status) {
    this.isRunning = false;
    this.attempt('run', () => this.engine.check(status));
  }
}

registerProcessor('phasor', Processor);
