const CODES = /** @type {const} */ ([
  'INVALID_ARGUMENT',
  'INVALID_MODEL',
  'UNSUPPORTED',
  'IO_ERROR',
  'OUT_OF_MEMORY',
  'LIMIT_EXCEEDED',
  'CANCELLED',
]);

/** @typedef {(typeof CODES)[number]} ErrorCode */

export class PhasorError extends Error {
  /**
   * @param {string} message
   * @param {ErrorCode | number} code a name, or a phasor_code
   */
  constructor(message, code = 'INVALID_ARGUMENT') {
    super(message);
    this.name = 'PhasorError';
    /** @type {ErrorCode} */
    this.code = typeof code === 'number' ? CODES[code - 1] : code;
  }
}
