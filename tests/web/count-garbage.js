// Runs the processor in a stand-in for an AudioWorklet, where Node can count what it allocates.
// Usage: count-garbage.js PACKAGE READY_MODEL

import { readFileSync } from 'node:fs';
import { GCProfiler, getHeapStatistics } from 'node:v8';

const CALLBACKS = 20000;
const [folder, name] = process.argv.slice(2);
let messages = 0;
let processor;

globalThis.AudioWorkletProcessor = class {
  port = { postMessage: () => messages++ };
};
globalThis.registerProcessor = (_, Processor) => {
  processor = new Processor();
};
await import(`${folder}/processor.js`);

const model = readFileSync(`${folder}/models/${name}.onnx`);
const source = { model, externalData: new Map(), optimize: true, maxMemory: 0 };
processor.port.onmessage({
  data: {
    module: new WebAssembly.Module(readFileSync(`${folder}/phasor.wasm`)),
    request: { source, options: {}, deviceRate: 44100, block: 128 },
  },
  ports: [{ postMessage() {} }],
});

const inputs = [[Float32Array.from({ length: 128 }, (_, i) => Math.sin((Math.PI * i) / 64))]];
const outputs = [[new Float32Array(128)]];

function bytesOver(callbacks) {
  const profiler = new GCProfiler();
  profiler.start();
  const before = getHeapStatistics().used_heap_size;
  for (let i = 0; i < callbacks; i++) processor.process(inputs, outputs);
  const after = getHeapStatistics().used_heap_size;
  const used = (heap) => heap.heapStatistics.usedHeapSize;
  const freed = profiler.stop().statistics.map((gc) => used(gc.beforeGC) - used(gc.afterGC));
  return freed.reduce((sum, bytes) => sum + bytes, after - before);
}

bytesOver(CALLBACKS);
const memory = processor.engine.bytes.length;
// The least of several, since the engine's compiler allocates now and then.
const bytes = Math.min(...Array.from({ length: 3 }, () => bytesOver(CALLBACKS)));
const growth = processor.engine.bytes.length - memory;
const loudest = Math.max(...outputs[0][0]);
console.log(JSON.stringify({ bytesForEachCallback: bytes / CALLBACKS, growth, loudest, messages }));
