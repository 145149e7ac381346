/** Settings for the whole package. They count until the first model is loaded. */
export const env = {
  /** @type {'verbose' | 'info' | 'warning' | 'error' | 'fatal'} from 'error' on, no warnings */
  logLevel: 'warning',
  debug: false,
  trace: false,
  /** @type {{common: string, web: string}} the onnxruntime-web whose interface this has */
  versions: { common: '1.29.0', web: '1.29.0' },
  /**
   * `simd: 'fixed'` keeps to the module without relaxed SIMD. The rest, such as `wasmPaths` and
   * `numThreads`, is about onnxruntime-web's own files, and changes nothing.
   * @type {{simd?: boolean | 'fixed' | 'relaxed', [other: string]: unknown}}
   */
  wasm: {},
  /** @type {Record<string, unknown>} */
  webgl: {},
  /** @type {Record<string, unknown>} */
  webgpu: {},
  /** @type {{folder?: string | URL}} where the .wasm files and processor.js lie, if elsewhere */
  phasor: {},
};
