// The rate and settings that a model needs for live sound, where its caller gives none.

import catalogue from '../../runner/catalogue.json';
import { PhasorError } from './error.js';

/** @import {Model} from './model.js' */
/** @import {StreamOptions} from './raw-stream.js' */

const RATE_NAME = /^(sr|fs|srate|sfreq|sampl(e|ing)_?rate)$/i;
/** Without a chunk, a model for whole signals is called this often. */
const CALL_SECONDS = 0.008;

/** @param {number | string} extent */
function isFree(extent) {
  return typeof extent === 'string' || extent < 0;
}

/** @param {Model} model */
function entryFor(model) {
  const inputs = model.bindableInputs.map(({ name, shape }) => {
    return `${name}[${shape.map((extent) => (isFree(extent) ? '?' : extent))}]`;
  });
  return catalogue.find(
    (entry) =>
      entry.inputs.length >= model.inputs.length &&
      entry.inputs.every((input) => inputs.includes(input)) &&
      entry.outputs.every((name) => model.outputs.some((output) => output.name === name)) &&
      entry.operators.every((name) => model.operators.includes(name)),
  );
}

/**
 * @param {Model} model
 * @param {number | undefined} givenRate
 * @param {StreamOptions} given
 * @returns {{rate: number, options: StreamOptions}}
 */
export function liveSettings(model, givenRate, given) {
  const entry = entryFor(model);
  if (entry?.features) throw new PhasorError(`${entry.name} takes ${entry.features}, not sound`);
  /** @type {Record<string, number | string | undefined>[]} */
  const choices = entry?.settings ?? [];
  const rateInput = model.inputs.find((input) => RATE_NAME.test(input.name))?.name;
  const bound = rateInput && given.inputs?.[rateInput];
  const stated = Object.entries(model.metadata).find(([key]) => RATE_NAME.test(key))?.[1];
  const rate = Number(
    givenRate ?? (typeof bound === 'object' ? bound.data[0] : bound) ?? stated ?? choices[0]?.rate,
  );
  if (!(Number.isInteger(rate) && rate > 0 && rate <= 768000)) {
    throw new PhasorError(
      givenRate === undefined
        ? 'the model states no rate: give the option sampleRate'
        : `sampleRate is ${givenRate}, but must be a whole number of hertz up to 768000`,
    );
  }
  const known = { ...(choices.find((choice) => choice.rate === rate) ?? choices[0]) };
  const shape = model.inputs[0]?.shape ?? [];
  const isSpectral = given.stftSize ?? known.stft_size ?? model.metadata['stream.stft_size'];
  // The first of several axes may be a batch.
  if (shape.slice(shape.length > 1 ? 1 : 0).some(isFree)) {
    known.chunk ??= isSpectral ? 1 : Math.ceil(rate * CALL_SECONDS);
  }
  const defaults = Object.entries(known)
    .filter(([key]) => key !== 'rate' && !(`stream.${key}` in model.metadata))
    .map(([key, value]) => [key.replace(/_(.)/, (_, next) => next.toUpperCase()), value]);
  const chosen = Object.entries(given).filter(([, value]) => value !== undefined);
  const inputs = { ...(rateInput && { [rateInput]: rate }), ...given.inputs };
  return { rate, options: { ...Object.fromEntries([...defaults, ...chosen]), inputs } };
}
