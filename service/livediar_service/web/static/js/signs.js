// What must be seen on every view: that audio or words are being kept, that this microphone is on, and trouble.

import { microphone } from "./microphone/streaming.js";
import { h, refresh } from "./ui/dom.js";
import { sentence } from "./ui/format.js";
import { icon } from "./ui/icons.js";

export function showSigns(feed) {
  const [signs, banners] = [document.querySelector(".signs"), document.querySelector(".banners")];

  function show() {
    const { recording, transcribing, problems } = feed.daemon;
    refresh(signs, [recording, transcribing, microphone.state], () => [
      recording && h("span.sign", { title: "The audio of every meeting is kept" }, h("i.lamp"), "Recording audio"),
      transcribing && h("span.sign", { title: "What is said in every meeting is kept" }, icon("words"), "Transcribing"),
      microphone.state !== "off" && h("button.sign.own", { type: "button", title: "Stop this microphone", onclick: () => microphone.stop() },
        icon("microphone"), microphone.state === "paused" ? "Microphone paused" : "Microphone on"),
    ]);
    const notes = feed.state === "lost"
      ? ["The daemon does not answer. Reconnecting…"]
      : Object.entries(problems).map(([part, problem]) => sentence(`${part}: ${problem}`));
    refresh(banners, notes, () => notes.map((note) => h("p", note)));
  }

  feed.addEventListener("change", show);
  microphone.addEventListener("change", show);
}
