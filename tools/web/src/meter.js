// Times some callbacks of an AudioWorklet, whose only clock counts whole milliseconds. The device
// wakes the thread in step with that clock, so plain readings would not even be right on average.

/** A prime, so that it meets each phase of a model that runs in every few callbacks. */
const STRIDE = 11;
const SAMPLES = 60;

/** Waits for the clock's next tick, and counts its readings. */
function readingsUntilTick() {
  let readings = 1;
  for (const start = Date.now(); Date.now() === start; ) readings++;
  return readings;
}

/** In each stride it times one callback, and in another it times nothing, for the scale. */
export class Meter {
  #callbacks = 0;
  #milliseconds = 0;
  #readingsLeft = 0;
  #readingsInTicks = 0;

  before() {
    if (this.#callbacks % STRIDE) return;
    readingsUntilTick();
    this.#milliseconds -= Date.now();
  }

  after() {
    const phase = this.#callbacks++ % STRIDE;
    if (phase === 0) {
      this.#readingsLeft += readingsUntilTick();
      this.#milliseconds += Date.now();
    } else if (phase === STRIDE >> 1) {
      readingsUntilTick();
      this.#readingsInTicks += readingsUntilTick();
    }
  }

  get isDone() {
    return this.#callbacks === STRIDE * SAMPLES;
  }

  /** Of a callback, on average. */
  get seconds() {
    const milliseconds = this.#milliseconds / SAMPLES - this.#readingsLeft / this.#readingsInTicks;
    return Math.max(milliseconds / 1000, 0);
  }
}
