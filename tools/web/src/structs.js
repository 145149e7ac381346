// The public headers' structs, as wasm32 lays them out.

/** @typedef {'int' | 'size' | 'bool' | 'int64' | 'text'} Kind */

const WIDTHS = { bool: 1, int: 4, size: 4, text: 4, int64: 8 };

/**
 * @template {Record<string, Kind>} Fields
 * @typedef {{size: number, fields: {name: keyof Fields & string, kind: Kind, offset: number}[]}} Struct
 */

/**
 * @template {Record<string, Kind>} Fields
 * @typedef {{[K in keyof Fields]: Fields[K] extends 'text' ? string : number}} Values
 */

/**
 * A struct that is only read may leave out its last fields.
 * @template {Record<string, Kind>} const Fields
 * @param {Fields} kinds
 * @returns {Struct<Fields>}
 */
function struct(kinds) {
  let size = 0;
  const fields = Object.entries(kinds).map(([name, kind]) => {
    const offset = Math.ceil(size / WIDTHS[kind]) * WIDTHS[kind];
    size = offset + WIDTHS[kind];
    return { name, kind, offset };
  });
  return { size, fields };
}

export const TENSOR = struct({ type: 'int', rank: 'size', shape: 'size', data: 'size' });
export const PAIR = struct({ first: 'text', second: 'text' });
export const OPERATOR_USE = struct({ domain: 'text', name: 'text' });

export const OPTIONS = struct({
  size: 'size',
  flags: 'int',
  threads: 'int',
  isa: 'size',
  seed: 'int64',
  maxMemory: 'size',
  externalDataDir: 'text',
  extraOutputs: 'size',
  allocator: 'size',
  warn: 'size',
  warnContext: 'size',
  provider: 'size',
  openclQueue: 'size',
  cacheDir: 'size',
});

export const PORT = struct({
  name: 'text',
  type: 'int',
  isSequence: 'bool',
  rank: 'int',
  shape: 'size',
  dimNames: 'size',
});

export const MODEL_INFO = struct({
  irVersion: 'int64',
  producer: 'size',
  isa: 'size',
  nodeCount: 'size',
  weightBytes: 'size',
  metadata: 'size',
  metadataCount: 'size',
  warnings: 'size',
  warningCount: 'size',
});

export const STREAM_OPTIONS = struct({
  size: 'size',
  channels: 'int64',
  chunk: 'int64',
  context: 'int64',
  delay: 'int64',
  stftSize: 'int64',
  stftHop: 'int64',
  stftWindow: 'text',
  links: 'size',
  linkCount: 'size',
  outputs: 'size',
  join: 'bool',
  separate: 'int64',
});

export const STREAM_INFO = struct({
  type: 'int',
  channels: 'int64',
  chunk: 'int64',
  context: 'int64',
  delay: 'int64',
  stftSize: 'int64',
  stftHop: 'int64',
  stftWindow: 'size',
  step: 'int64',
  latency: 'int64',
  links: 'size',
  linkCount: 'size',
  isExact: 'bool',
});

export const STREAM_INPUT = struct({
  name: 'text',
  type: 'int',
  channels: 'int64',
  timeAxis: 'int',
  count: 'int64',
  per: 'int64',
});

export const STREAM_OUTPUT = struct({
  name: 'text',
  type: 'int',
  isJoined: 'bool',
  rank: 'size',
  shape: 'size',
  rowSize: 'size',
  rowsPerCall: 'int64',
  count: 'int64',
  per: 'int64',
  lookahead: 'int64',
});
