import { PhasorNode } from 'phasor-web';
import { Spectrogram } from './spectrogram.js';

/** @import {NodeResult} from 'phasor-web' */

/** @param {string} id */
const element = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
/** @param {string} id */
const canvas = (id) => /** @type {HTMLCanvasElement} */ (document.getElementById(id));

const context = new AudioContext();
const before = new Spectrogram(context, canvas('before'));
const after = new Spectrogram(context, canvas('after'));
const speaker = new GainNode(context, { gain: 0 });
after.input.connect(speaker).connect(context.destination);

/** @type {Map<string, {path: string, data: File}[]>} what was dropped with each model */
const externalData = new Map();
/** @type {PhasorNode | undefined} */
let node;
/** @type {NodeResult | undefined} */
let latest;
let stopSound = () => {};
let soundName = 'no sound';

/** @type {(text: string, hasFailed?: boolean) => void} */
function tell(text, hasFailed = false) {
  element('status').textContent = text;
  element('status').classList.toggle('failed', hasFailed);
}

/** @param {() => Promise<void>} action */
async function attempt(action) {
  try {
    await action();
    const name = element('model').querySelector(':checked')?.textContent;
    tell(`${name} at ${node?.modelRate} Hz, on ${soundName} at ${context.sampleRate} Hz.`);
  } catch (error) {
    tell(/** @type {Error} */ (error).message, true);
  }
}

async function loadModel() {
  const model = element('model').value;
  const loaded = await PhasorNode.create(context, model, {
    sampleRate: element('rate').valueAsNumber || undefined,
    session: { externalData: externalData.get(model) },
  });
  if (node) before.input.disconnect(node);
  node?.release();
  node = loaded;
  latest = undefined;
  node.port.onmessage = (event) => {
    latest = event.data;
  };
  node.addEventListener('error', (event) => tell(/** @type {ErrorEvent} */ (event).message, true));
  before.input.connect(node).connect(after.input);
  element('latency').textContent = `${(1000 * node.latency).toFixed(1)} ms`;
}

/** @type {(source: AudioNode, name: string, stop: () => void) => Promise<void>} */
async function play(source, name, stop) {
  stopSound();
  source.connect(before.input);
  soundName = name;
  stopSound = () => {
    stop();
    source.disconnect();
    soundName = 'no sound';
  };
  await context.resume();
  if (!node) await loadModel();
}

/** @type {(file: Blob | Response, name: string) => Promise<void>} */
async function playFile(file, name) {
  const buffer = await context.decodeAudioData(await file.arrayBuffer()).catch(() => {
    throw new Error(`${name} is neither a model nor a sound that this browser can play.`);
  });
  const source = new AudioBufferSourceNode(context, { buffer, loop: true });
  source.start();
  await play(source, name, () => source.stop());
}

async function playMicrophone() {
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  const mediaStream = await navigator.mediaDevices.getUserMedia({ audio });
  await play(new MediaStreamAudioSourceNode(context, { mediaStream }), 'the microphone', () => {
    for (const track of mediaStream.getTracks()) track.stop();
  });
}

/** @param {File[]} files */
async function take(files) {
  const model = files.find((file) => /\.onnx$/i.test(file.name));
  const weights = files.filter((file) => model && /[._](data|bin)$/i.test(file.name));
  const sound = files.find((file) => file !== model && !weights.includes(file));
  if (model) {
    const address = URL.createObjectURL(model);
    externalData.set(
      address,
      weights.map((data) => ({ path: data.name, data })),
    );
    element('model').append(new Option(model.name, address, true, true));
    await loadModel();
  }
  if (sound) await playFile(sound, sound.name);
}

/** @param {NodeResult} result */
function summary({ name, dims, data }) {
  return data.length === 1 ? `${name} ${Number(data[0]).toFixed(3)}` : `${name} [${dims}]`;
}

function draw() {
  before.draw();
  after.draw();
  element('result').textContent = latest ? summary(latest) : '–';
  requestAnimationFrame(draw);
}

async function showLoad() {
  const seconds = context.baseLatency + (context.outputLatency ?? 0);
  element('device').textContent = `${(1000 * seconds).toFixed(1)} ms`;
  const load = await node?.measureLoad().catch(() => undefined); // it may be replaced meanwhile
  element('load').textContent = load === undefined ? '–' : `${(100 * load).toFixed(1)}%`;
  setTimeout(showLoad, 500);
}

element('microphone').onclick = () => attempt(playMicrophone);
element('sample').onclick = () =>
  attempt(async () => playFile(await fetch('../models/sample.wav'), 'the sample'));
element('stop').onclick = () => {
  stopSound();
  tell('Stopped.');
};
element('listen').onchange = () => {
  speaker.gain.value = element('listen').checked ? 1 : 0;
};
element('model').onchange = () => attempt(loadModel);
element('rate').onchange = () => attempt(loadModel);
element('files').onchange = () => attempt(() => take([...(element('files').files ?? [])]));
document.onsubmit = (event) => event.preventDefault();
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  attempt(() => take([...(event.dataTransfer?.files ?? [])]));
};
showLoad();
draw();
