// Sends this browser's microphone as a stream. Like `livediar send`, it reconnects by itself and obeys pause.

import { openSocket, retryDelay } from "../api.js";
import { memory } from "../memory.js";
import { button, complain } from "../ui/widgets.js";
import { openMicrophone } from "./capture.js";

const BACKLOG_SECONDS = 2;

class Microphone extends EventTarget {
  /** "off", "connecting", "on" or "paused". */
  state = "off";
  level = null;
  stream = memory.get("stream") ?? `browser-${Math.random().toString(16).slice(2, 6)}`;
  /** Aborted when the user stops. */
  #session = null;
  /** A promise of the open microphone, or null while it is released. */
  #capture = null;
  #socket = null;
  #isDropping = false;

  async start() {
    const { signal } = (this.#session = new AbortController());
    memory.set("stream", this.stream);
    this.#set("connecting");
    const capture = await this.#hold();
    if (!capture || signal.aborted) return;
    this.#connect(capture.format, signal, null);
    keepScreenOn(signal);
  }

  stop() {
    this.#session?.abort();
    this.#release();
    // The daemon closes the connection once it has ended the stream.
    if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify({ type: "end" }));
    else this.#socket?.close();
    this.#socket = null;
    this.#set("off");
  }

  #fail(error) {
    this.stop();
    complain(error);
  }

  #hold() {
    const fail = (error) => this.#fail(error);
    return (this.#capture ??= openMicrophone((block) => this.#send(block), fail).catch(fail));
  }

  #release() {
    this.#capture?.then((capture) => capture?.close());
    this.#capture = null;
  }

  /** `failures` is null until the daemon has accepted the stream once. */
  #connect(format, signal, failures) {
    if (signal.aborted) return;
    let refusal = "the daemon does not answer";
    this.#socket = openSocket("/v1/audio", { stream: this.stream, live: true, heartbeat: 0.25, ...format });
    this.#socket.onmessage = ({ data }) => {
      const event = JSON.parse(data);
      if (event.type === "error") refusal = event.code === "busy" ? "another tab is sending this microphone already" : event.message;
      if (event.type !== "status" || signal.aborted) return;
      failures = 0;
      if (event.state === "paused") this.#release();
      else this.#hold();
      this.level = event.level;
      this.#set(event.state === "paused" ? "paused" : "on");
    };
    this.#socket.onclose = () => {
      if (signal.aborted) return;
      if (failures === null) return this.#fail(new Error(refusal));
      this.#set("connecting");
      setTimeout(() => this.#connect(format, signal, failures + 1), retryDelay(failures));
    };
  }

  #send(block) {
    const socket = this.#socket;
    if (this.state !== "on" || socket.readyState !== WebSocket.OPEN) return;
    // On a bad network, late audio is worth less than none.
    const isBehind = socket.bufferedAmount > (block.byteLength / 0.08) * BACKLOG_SECONDS;
    if (!isBehind) socket.send(block);
    else if (!this.#isDropping) socket.send(JSON.stringify({ type: "interruption", reason: "overrun" }));
    this.#isDropping = isBehind;
  }

  #set(state) {
    this.state = state;
    this.dispatchEvent(new Event("change"));
  }
}

/** A phone stops recording when its screen goes off. The lock lapses each time the page is hidden. */
function keepScreenOn(signal) {
  const request = () => navigator.wakeLock?.request().then(
    (lock) => (signal.aborted ? lock.release() : signal.addEventListener("abort", () => lock.release())), () => {});
  document.addEventListener("visibilitychange", request, { signal });
  request();
}

export const microphone = new Microphone();

export function microphoneButton(onStart) {
  if (microphone.state !== "off") return button("Stop this microphone", () => microphone.stop(), { symbol: "stop", key: "microphone" });
  async function start() {
    await microphone.start();
    if (microphone.state !== "off") onStart?.();
  }
  return button("Use this microphone", start, { symbol: "microphone", key: "microphone" });
}
