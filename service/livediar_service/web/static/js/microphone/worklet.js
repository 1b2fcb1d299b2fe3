// Runs on the audio thread, and hands the microphone's samples to the page in blocks of 80 ms.

registerProcessor("blocks", class extends AudioWorkletProcessor {
  #block = new Int16Array(Math.round(sampleRate * 0.08));
  #filled = 0;

  process([[samples = []]]) {
    for (const sample of samples) {
      this.#block[this.#filled++] = Math.round(32767 * Math.max(-1, Math.min(sample, 1)));
      if (this.#filled === this.#block.length) {
        this.port.postMessage(this.#block);
        this.#filled = 0;
      }
    }
    return true;
  }
});
