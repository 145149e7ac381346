import { env } from './env.js';
import { PhasorError } from './error.js';
import { PhasorNode } from './node.js';
import { InferenceSession } from './session.js';
import { Stream } from './stream.js';
import { Tensor } from './tensor.js';

/** @typedef {import('./source.js').SessionOptions} SessionOptions */
/** @typedef {import('./raw-stream.js').StreamOptions} StreamOptions */
/** @typedef {import('./node.js').NodeOptions} NodeOptions */
/** @typedef {import('./node.js').NodeResult} NodeResult */
/**
 * @template {import('./tensor.js').TensorType} T
 * @typedef {Tensor<T>} TypedTensor
 */

export { env, InferenceSession, PhasorError, PhasorNode, Stream, Tensor };
export default { env, InferenceSession, PhasorError, PhasorNode, Stream, Tensor };
