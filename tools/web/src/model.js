// A phasor_model and a phasor_session. All is synchronous, so that an AudioWorklet can use them.

import { Block, Scope } from './engine.js';
import { PhasorError } from './error.js';
import { diskFiles, MEMORY_FOLDER, MemoryFiles, nodeFiles } from './files.js';
import { MODEL_INFO, OPERATOR_USE, OPTIONS, PAIR, PORT, TENSOR } from './structs.js';
import { TYPE_OF_NUMBER } from './tensor.js';
import { getTensor, putTensors } from './transfer.js';

/** @import {Engine} from './engine.js' */
/** @import {Tensor, TensorType} from './tensor.js' */
/** @import {TensorLike} from './transfer.js' */

/**
 * @typedef {object} ModelSource
 * @property {string | Uint8Array} model a path on Node's disk, or the file's bytes
 * @property {Map<string, Uint8Array>} externalData
 * @property {boolean} optimize
 * @property {number} maxMemory
 */

/**
 * @typedef {object} ValueMetadata
 * @property {string} name
 * @property {boolean} isTensor or else a sequence of them
 * @property {TensorType} type
 * @property {readonly (number | string)[]} shape with a name, or -1, for a free dimension
 */

const NO_OPTIMIZE = 1;

/** A load that another try may complete. */
export class MissingFileError extends PhasorError {
  /**
   * @param {string} message
   * @param {string} file from the model's folder
   */
  constructor(message, file) {
    super(message, 'IO_ERROR');
    this.file = file;
  }
}

/** @type {(engine: Engine, source: ModelSource, result: number) => number} */
function load(engine, { model, externalData, optimize, maxMemory }, result) {
  const inMemory = new MemoryFiles(externalData);
  engine.files = typeof model === 'string' && nodeFiles ? diskFiles(nodeFiles) : inMemory;
  try {
    engine.scoped((scope) => {
      const options = scope.struct(OPTIONS, {
        size: OPTIONS.size,
        flags: optimize ? 0 : NO_OPTIMIZE,
        maxMemory: Math.min(maxMemory, 2 ** 31),
        externalDataDir: MEMORY_FOLDER,
      });
      engine.check(
        typeof model === 'string'
          ? engine.c.phasor_model_load(scope.text(model), options, result)
          : engine.c.phasor_model_load_bytes(scope.copy(model), model.length, options, result),
      );
    });
    return 0;
  } catch (error) {
    const { message } = /** @type {Error} */ (error);
    throw inMemory.missing ? new MissingFileError(message, inMemory.missing) : error;
  } finally {
    engine.files = undefined;
  }
}

export class Model {
  /**
   * @param {Engine} engine
   * @param {Scope} scope
   * @param {ModelSource} source
   */
  constructor(engine, scope, source) {
    const { c } = engine;
    this.engine = engine;
    this.address = scope.own((result) => load(engine, source, result), c.phasor_model_free);
    this.inputs = this.#ports(c.phasor_model_input);
    this.optionalInputs = this.#ports(c.phasor_model_optional_input);
    this.bindableInputs = [...this.inputs, ...this.optionalInputs];
    this.outputs = this.#ports(c.phasor_model_output);
    const info = engine.read(MODEL_INFO, c.phasor_model_inspect(this.address));
    this.warnings = Array.from({ length: info.warningCount }, (_, i) =>
      engine.text(engine.word(info.warnings + 4 * i)),
    );
    const pairs = Array.from({ length: info.metadataCount }, (_, i) =>
      engine.read(PAIR, info.metadata + PAIR.size * i),
    );
    this.metadata = Object.fromEntries(pairs.map((pair) => [pair.first, pair.second]));
    this.operators = engine
      .list(OPERATOR_USE, c.phasor_model_operator, this.address)
      .map((use) => use.name);
  }

  /** @type {(item: (model: number, index: number) => number) => ValueMetadata[]} */
  #ports(item) {
    const { engine } = this;
    return engine.list(PORT, item, this.address).map((port) => ({
      name: port.name,
      isTensor: !port.isSequence,
      type: TYPE_OF_NUMBER[port.type],
      shape: engine
        .shape(port.shape, port.rank)
        .map((extent, axis) =>
          extent < 0 ? engine.text(engine.word(port.dimNames + 4 * axis)) || -1 : extent,
        ),
    }));
  }
}

export class Session {
  #engine;
  #inputs;
  #outputs;
  #result;

  /**
   * @param {Model} model
   * @param {Scope} scope
   */
  constructor(model, scope) {
    const { engine } = model;
    const { c } = engine;
    this.#engine = engine;
    this.#inputs = new Map(
      model.bindableInputs.map(({ name }) => [
        name,
        { name: scope.text(name), block: new Block(engine, scope) },
      ]),
    );
    this.#outputs = new Map(
      model.outputs.map(({ name, isTensor }) => [name, { name: scope.text(name), isTensor }]),
    );
    this.#result = scope.allocate(TENSOR.size);
    this.address = scope.own(
      (result) => c.phasor_session_create(model.address, result),
      c.phasor_session_free,
    );
  }

  /** @type {(name: string, value: TensorLike | readonly TensorLike[] | undefined) => void} */
  bind(name, value) {
    const engine = this.#engine;
    const input = this.#inputs.get(name);
    if (!input) {
      const names = [...this.#inputs.keys()].join(', ');
      throw new PhasorError(`the model has no input '${name}'; its inputs are ${names}`);
    }
    const isList = Array.isArray(value);
    let tensors = 0;
    try {
      if (value !== undefined) tensors = putTensors(engine, input.block, isList ? value : [value]);
    } catch (error) {
      const { message, code } = /** @type {PhasorError} */ (error);
      throw new PhasorError(`input '${name}': ${message}`, code);
    }
    engine.check(
      isList
        ? engine.c.phasor_session_set_input_sequence(
            this.address,
            input.name,
            tensors,
            value.length,
          )
        : engine.c.phasor_session_set_input(this.address, input.name, tensors),
    );
  }

  run() {
    this.#engine.check(this.#engine.c.phasor_session_run(this.address));
  }

  /** @type {(name: string) => Tensor | Tensor[]} */
  output(name) {
    const engine = this.#engine;
    const result = this.#result;
    const port = /** @type {{name: number, isTensor: boolean}} */ (this.#outputs.get(name));
    if (port.isTensor) {
      engine.check(engine.c.phasor_session_get_output(this.address, port.name, result));
      return getTensor(engine, result);
    }
    engine.check(
      engine.c.phasor_session_get_output_sequence(this.address, port.name, result, result + 4),
    );
    return Array.from({ length: engine.word(result + 4) }, (_, i) =>
      getTensor(engine, engine.word(result) + i * TENSOR.size),
    );
  }
}

/** Frees the scopes of objects that were dropped with no release. Not every worklet has it. */
const forgotten =
  typeof FinalizationRegistry === 'function'
    ? new FinalizationRegistry((/** @type {Scope} */ scope) => scope.release())
    : undefined;

/**
 * Gives `owner` a scope, which is released at once if `fill` throws.
 * @template T
 * @param {object} owner
 * @param {Engine} engine
 * @param {(scope: Scope) => T} fill
 */
export function ownedBy(owner, engine, fill) {
  const scope = new Scope(engine);
  try {
    const made = fill(scope);
    forgotten?.register(owner, scope);
    return { ...made, scope };
  } catch (error) {
    scope.release();
    throw error;
  }
}
