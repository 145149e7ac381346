// From what a caller gives as a model to its bytes, and those of its external data.

import { bytesOf } from './engine.js';
import { env } from './env.js';
import { PhasorError } from './error.js';
import { nodeFiles } from './files.js';
import { MissingFileError } from './model.js';

/** @import {ModelSource} from './model.js' */
/** @typedef {string | URL | Blob | ArrayBufferLike | ArrayBufferView} FileLike */

/**
 * onnxruntime-web's other options, such as `executionProviders`, change nothing.
 * @typedef {object} OwnOptions
 * @property {'disabled' | 'basic' | 'extended' | 'layout' | 'all'} [graphOptimizationLevel]
 * @property {readonly (string | {path: string, data: FileLike})[]} [externalData]
 * @property {number} [logSeverityLevel] from 3 on, the model's warnings are not shown
 * @property {number} [maxMemory] bytes for the model, its runs and its streams
 */
/** @typedef {OwnOptions & Record<string, unknown>} SessionOptions */

/** @param {FileLike} file */
function isNamed(file) {
  return typeof file === 'string' || file instanceof URL;
}

/** @param {string} name */
function pathOnDisk(name) {
  if (!nodeFiles || /^(https?|data|blob):/i.test(name)) return undefined;
  return name.startsWith('file:') ? process?.getBuiltinModule?.('url').fileURLToPath(name) : name;
}

/** @param {string} name */
async function fetched(name) {
  const path = pathOnDisk(name);
  if (nodeFiles && path !== undefined) return nodeFiles.readFileSync(path);
  const response = await fetch(name);
  if (!response.ok) throw new Error(`the server answered ${response.status}`);
  return bytesOf(await response.arrayBuffer());
}

/** @param {FileLike} file */
export async function readBytes(file) {
  if (isNamed(file)) {
    return fetched(String(file)).catch((error) => {
      throw new PhasorError(`cannot read '${file}': ${error.message}`, 'IO_ERROR');
    });
  }
  if (file instanceof Blob) return bytesOf(await file.arrayBuffer());
  if (typeof file?.byteLength === 'number') return bytesOf(file);
  throw new PhasorError('a model is a path, a URL, a Blob, an ArrayBuffer or a Uint8Array');
}

/**
 * Calls `load` until it has all of the external data that lies beside a model on a server.
 * @template {{model: {warnings: string[]}}} T
 * @param {FileLike} file
 * @param {SessionOptions} options
 * @param {(source: ModelSource) => T} load
 */
export async function loadFrom(file, options, load) {
  const name = isNamed(file) ? String(file) : undefined;
  const path = name === undefined || options.externalData ? undefined : pathOnDisk(name);
  /** @type {ModelSource} */
  const source = {
    model: path ?? (await readBytes(file)),
    externalData: new Map(),
    optimize: options.graphOptimizationLevel !== 'disabled',
    maxMemory: options.maxMemory ?? 0,
  };
  for (const entry of options.externalData ?? []) {
    const { path, data } = typeof entry === 'string' ? { path: entry, data: entry } : entry;
    source.externalData.set(path, await readBytes(data));
  }
  for (;;) {
    try {
      const loaded = load(source);
      const isQuiet = (options.logSeverityLevel ?? 0) > 2 || /error|fatal/.test(env.logLevel);
      for (const warning of isQuiet ? [] : loaded.model.warnings)
        console.warn(`Phasor: ${warning}`);
      return loaded;
    } catch (error) {
      const isServed = name && !options.externalData && !/^(data|blob):/i.test(name);
      if (!(error instanceof MissingFileError) || !isServed) throw error;
      // Escaped, so that the model cannot name another folder or host.
      const escaped = error.file.split('/').map(encodeURIComponent).join('/');
      const beside = new URL(`./${escaped}`, new URL(name, globalThis.location?.href));
      source.externalData.set(error.file, await readBytes(beside));
    }
  }
}
