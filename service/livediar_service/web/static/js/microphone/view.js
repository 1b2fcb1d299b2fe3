// All that a send-only token can do: be a room's microphone.

import { h, refresh } from "../ui/dom.js";
import { empty, levelMeter } from "../ui/widgets.js";
import { microphone, microphoneButton } from "./streaming.js";

const STATES = { off: "The microphone is off", connecting: "Connecting…", on: "Sending", paused: "Paused by the daemon" };

export function senderView({ signal }) {
  const [meter, content] = [levelMeter(), h("div")];
  function show() {
    meter.show(microphone.state === "on" ? microphone.level : null);
    refresh(content, microphone.state, () => empty("microphone", STATES[microphone.state],
      h("p.soft", `This browser can send audio, as the stream “${microphone.stream}”. It is not told who speaks.`),
      meter.element, microphoneButton()));
  }
  microphone.addEventListener("change", show, { signal });
  show();
  return h("div.card.narrow", h("h1.unseen", "Microphone"), content);
}
