// Times the npm package for web.py. The first line of input gives the model and its inputs. Each
// further line is a number of seconds, and is answered with the median microseconds of a run.

import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';

const { env, InferenceSession, Tensor } = await import(
  pathToFileURL(`${process.argv[2]}/index.js`)
);
env.wasm.simd = process.argv[3];

let session;
const feeds = {};
for await (const line of createInterface({ input: process.stdin })) {
  if (!session) {
    const { model, inputs } = JSON.parse(line);
    session = await InferenceSession.create(model);
    for (const { name, type, dims, values } of inputs) feeds[name] = new Tensor(type, values, dims);
    continue;
  }
  const times = [];
  for (const end = performance.now() + 1000 * line; performance.now() < end; ) {
    const start = performance.now();
    await session.run(feeds);
    times.push(1000 * (performance.now() - start));
  }
  console.log(times.sort((a, b) => a - b)[times.length >> 1]);
}
