// What TypeScript's own libraries lack: an AudioWorklet's scope, and the little of Node's that we use.

declare const sampleRate: number;
declare function registerProcessor(name: string, processor: unknown): void;
declare class AudioWorkletProcessor {
  readonly port: MessagePort;
}

declare var Float16Array: Uint16ArrayConstructor | undefined;

declare var process:
  | {
      getBuiltinModule?: {
        (name: 'fs'): import('./files.js').NodeFiles;
        (name: 'url'): { fileURLToPath(url: string): string };
      };
    }
  | undefined;
