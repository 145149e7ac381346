const TOP_HERTZ = 8000;
const COLUMNS_PER_SECOND = 100;

/** Scrolls the spectrum of what is connected to `input` across a canvas. */
export class Spectrogram {
  #drawn;

  /**
   * @param {AudioContext} context
   * @param {HTMLCanvasElement} canvas
   */
  constructor(context, canvas) {
    this.input = new AnalyserNode(context, {
      fftSize: 2048,
      smoothingTimeConstant: 0,
      minDecibels: -110,
      maxDecibels: -30,
    });
    this.canvas = canvas;
    this.levels = new Uint8Array(this.input.frequencyBinCount);
    this.#drawn = Math.floor(context.currentTime * COLUMNS_PER_SECOND);
  }

  draw() {
    const { width, height } = this.canvas;
    const { currentTime, sampleRate } = this.input.context;
    const columns = Math.floor(currentTime * COLUMNS_PER_SECOND) - this.#drawn;
    const pen = this.canvas.getContext('2d');
    if (!pen || !columns) return;
    this.#drawn += columns;
    this.input.getByteFrequencyData(this.levels);
    pen.drawImage(this.canvas, -columns, 0);
    for (let y = 0; y < height; y++) {
      const hertz = TOP_HERTZ * (1 - (y + 0.5) / height);
      const level = (this.levels[Math.round((hertz / sampleRate) * this.input.fftSize)] ?? 0) / 255;
      pen.fillStyle = `hsl(${260 + 160 * level} 90% ${75 * level}%)`;
      pen.fillRect(width - columns, y, columns, 1);
    }
  }
}
