import { h, refresh, setText } from "../ui/dom.js";
import { clockFace } from "../ui/format.js";
import { button, complain } from "../ui/widgets.js";

/** `onTime(seconds)` is called on every frame while it plays. */
export function player(onTime, signal) {
  const audio = h("audio", { preload: "none" });
  const [toggle, time] = [h("span"), h("span.soft")];
  let frame;

  async function play(from) {
    // The recording of an open meeting has grown since it was loaded.
    if (audio.error || from > audio.duration) audio.load();
    if (from != null) audio.currentTime = from;
    await audio.play().catch((error) =>
      complain(error.name === "NotSupportedError" ? new Error("this browser cannot play the recording") : error));
  }

  function tick() {
    cancelAnimationFrame(frame);
    refresh(toggle, audio.paused, () => audio.paused
      ? button("Play", () => play(), { symbol: "play", kind: "primary", key: "play" })
      : button("Pause", () => audio.pause(), { symbol: "pause", kind: "primary", key: "play" }));
    setText(time, clockFace(audio.currentTime));
    if (audio.paused) return;
    onTime(audio.currentTime);
    frame = requestAnimationFrame(tick);
  }

  for (const change of ["play", "pause", "emptied"]) audio.addEventListener(change, tick);
  signal.addEventListener("abort", () => audio.pause());
  tick();
  return {
    element: h("div.tools.player", audio, toggle, time),
    play,
    /** Null hides the player. */
    load(source) {
      this.element.hidden = !source;
      if (source && source !== audio.getAttribute("src")) audio.src = source;
    },
  };
}
