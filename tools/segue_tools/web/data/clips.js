const WAKE_MS = 10_000; // more than a Bluetooth speaker takes

// Clips are decoded before they are asked for, so that a key starts one at once.
class Clips {
  #context = new AudioContext({ latencyHint: "interactive" });
  #buffers = new Map();
  #voice = null;
  #turn = 0;

  // Loads these clips one after another, so that the first is ready first, and forgets all others.
  async prepare(ids) {
    const buffers = (this.#buffers = new Map());
    for (const id of ids) if (buffers === this.#buffers) await this.#load(id).catch(() => {});
  }

  // Plays a clip in a loop. Resolves to its seconds once it sounds, or to 0 if it was stopped before that.
  async play(id) {
    this.stop();
    const turn = this.#turn;
    const [buffer] = await Promise.all([this.#load(id), this.#wake()]).catch((error) => {
      if (turn === this.#turn) throw error;
      return [];
    });
    if (turn !== this.#turn) return 0;
    const source = new AudioBufferSourceNode(this.#context, { buffer, loop: true });
    const gain = new GainNode(this.#context);
    source.connect(gain).connect(this.#context.destination);
    source.start();
    this.#voice = { source, gain };
    return buffer.duration;
  }

  stop() {
    this.#turn++;
    const now = this.#context.currentTime;
    this.#voice?.gain.gain.setTargetAtTime(0, now, 0.008); // a cut would click
    this.#voice?.source.stop(now + 0.06);
    this.#voice = null;
  }

  // Starts the output. Where there is none, Firefox would wait for ever.
  #wake() {
    const silent = new Error("The browser has no sound output. Connect speakers or headphones.");
    return Promise.race([this.#context.resume(), new Promise((_, fail) => setTimeout(fail, WAKE_MS, silent))]);
  }

  // A failure is not remembered, so that the next try asks again.
  #load(id) {
    const buffers = this.#buffers;
    if (!buffers.has(id)) {
      buffers.set(id, this.#fetch(id));
      buffers.get(id).catch(() => buffers.delete(id));
    }
    return buffers.get(id);
  }

  async #fetch(id) {
    const response = await fetchFrom("segue teach", `clip/${id}`);
    return this.#context.decodeAudioData(await response.arrayBuffer());
  }
}
