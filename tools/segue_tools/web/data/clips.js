// Clips are decoded before they are asked for, so that a key starts one at once.
class Clips {
  #context = new AudioContext({ latencyHint: "interactive" });
  #buffers = new Map();
  #voice = null;
  #turn = 0;

  // One after another, so that the first is ready first.
  async prepare(ids) {
    const buffers = (this.#buffers = new Map());
    for (const id of ids) if (buffers === this.#buffers) await this.#load(id).catch(() => {});
  }

  // Resolves to the clip's seconds, or to 0 if another was asked for meanwhile. Rejects if it cannot be played.
  async play(id) {
    this.stop();
    const turn = this.#turn;
    this.#context.resume();
    const buffer = await this.#load(id).catch((error) => {
      if (turn === this.#turn) throw error;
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

  #load(id) {
    if (!this.#buffers.has(id)) this.#buffers.set(id, this.#fetch(id));
    return this.#buffers.get(id);
  }

  async #fetch(id) {
    const response = await fetch(`clip/${id}`);
    if (!response.ok) throw new Error(response.statusText);
    return this.#context.decodeAudioData(await response.arrayBuffer());
  }
}
