// Where the library finds a model's files: in memory, or on Node's disk. A failure is thrown.

/**
 * @typedef {object} Files
 * @property {(path: string) => string} realPath with '/' between its parts
 * @property {(path: string) => number} size of a regular file
 * @property {(path: string) => number} open
 * @property {(file: number, offset: number, into: Uint8Array) => number} read
 * @property {(file: number) => void} close
 */

/**
 * @typedef {object} NodeFiles what we use of Node's module
 * @property {(path: string) => string} realpathSync
 * @property {(path: string) => {size: number, isFile(): boolean, isDirectory(): boolean}} statSync
 * @property {(path: string, flags: string) => number} openSync
 * @property {(file: number, into: Uint8Array, ...place: number[]) => number} readSync
 * @property {(file: number) => void} closeSync
 * @property {(path: string) => Uint8Array} readFileSync
 */

/** By this route, bundlers for the browser see no import. */
export const nodeFiles = globalThis.process?.getBuiltinModule?.('fs');

export const MEMORY_FOLDER = '/model';

/** @param {string} path */
function tidied(path) {
  return path.replace(/\/(\.?\/)+/g, '/');
}

/** @implements {Files} */
export class MemoryFiles {
  /** @type {string | undefined} the last file that was asked for in vain */
  missing;
  #paths;
  #contents;

  /** @param {ReadonlyMap<string, Uint8Array>} files by their paths from the model's folder */
  constructor(files) {
    this.#paths = [...files.keys()].map((name) => tidied(`${MEMORY_FOLDER}/${name}`));
    this.#contents = [...files.values()];
  }

  /** @param {string} path */
  open(path) {
    const file = this.#paths.indexOf(tidied(path));
    if (file >= 0) return file;
    this.missing = tidied(path).slice(MEMORY_FOLDER.length + 1);
    throw new Error('the option externalData does not have it');
  }

  /** @param {string} path */
  realPath(path) {
    return path === MEMORY_FOLDER ? path : this.#paths[this.open(path)];
  }

  /** @param {string} path */
  size(path) {
    return this.#contents[this.open(path)].length;
  }

  /** @type {Files['read']} */
  read(file, offset, into) {
    const part = this.#contents[file].subarray(offset, offset + into.length);
    into.set(part);
    return part.length;
  }

  close() {}
}

/**
 * @param {NodeFiles} fs
 * @returns {Files}
 */
export function diskFiles(fs) {
  return {
    realPath: (path) => fs.realpathSync(path).replace(/^\w:\\.*/, (on) => on.replaceAll('\\', '/')),
    size(path) {
      const facts = fs.statSync(path);
      if (facts.isFile()) return facts.size;
      throw new Error(`it is a ${facts.isDirectory() ? 'folder' : 'device or pipe'}`);
    },
    open: (path) => fs.openSync(path, 'r'),
    read: (file, offset, into) => fs.readSync(file, into, 0, into.length, offset),
    close: (file) => fs.closeSync(file),
  };
}
