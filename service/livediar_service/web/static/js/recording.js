// A recording that the user drops in. The daemon diarises it and keeps nothing; the result lives in this tab.

import { send } from "./api.js";
import { exportButton } from "./conversation/exporting.js";
import { conversationView } from "./conversation/view.js";
import { ask } from "./ui/dialog.js";
import { fill, h, setText } from "./ui/dom.js";
import { clockFace, count, length, sentence } from "./ui/format.js";
import { button, empty, field, nameInput } from "./ui/widgets.js";

const news = new EventTarget();
/** `{file, cancelling, sound}`, and in time `progress`, then `result` or `error`. */
let job = null;

async function* jsonLines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece; !(piece = await reader.read()).done; ) {
    const lines = (rest + piece.value).split("\n");
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

function replaceJob(file) {
  job?.cancelling.abort();
  if (job) URL.revokeObjectURL(job.sound);
  job = file && { file, cancelling: new AbortController(), sound: URL.createObjectURL(file) };
  news.dispatchEvent(new Event("change"));
  return job;
}

async function diarise(file) {
  const own = replaceJob(file);
  location.hash = "#/file";
  try {
    for await (const report of jsonLines(await send("POST", "/v1/recordings", { body: file, signal: own.cancelling.signal }))) {
      Object.assign(own, "heard" in report ? { progress: report } : report);
      news.dispatchEvent(new Event("change"));
    }
  } catch (error) {
    own.error = error.status ? error.message : null;
  }
  if (own !== job || own.result) return;
  own.error ??= "the daemon did not get all of it, or has stopped";
  news.dispatchEvent(new Event("change"));
}

/** Makes the whole window a place to drop a file. */
export function acceptDrops() {
  const isWanted = (event) => event.dataTransfer.types.includes("Files") && !document.querySelector("dialog");
  const highlight = (on) => document.body.classList.toggle("dropping", on);
  addEventListener("dragover", (event) => {
    if (!isWanted(event)) return;
    event.preventDefault();
    highlight(true);
  });
  addEventListener("dragleave", (event) => event.relatedTarget || highlight(false));
  addEventListener("drop", (event) => {
    highlight(false);
    if (!isWanted(event)) return;
    event.preventDefault();
    diarise(event.dataTransfer.files[0]);
  });
}

function chooser(label, kind) {
  const input = h("input", { type: "file", hidden: true, onchange: () => input.files.length && diarise(input.files[0]) });
  return [input, button(label, () => input.click(), { kind })];
}

function resultView({ file, result, sound }, signal) {
  const title = file.name.replace(/(.)\.\w+$/, "$1");
  function onPick({ id, label }) {
    const speaker = result.speakers.find((one) => one.id === id);
    const name = nameInput(speaker.name, false);
    function run() {
      speaker.name = name.value.trim() || null;
      conversation.show(result, sound);
    }
    return ask(`Who is ${label}?`, [field("Name", name), h("p.soft", "The name shows here and in exports. Nothing is stored.")], [{ label: "Name", run }]);
  }
  const conversation = conversationView({ onPick, signal });
  conversation.show(result, sound);
  return [
    h("div.heading",
      h("div", h("h1", { dir: "auto" }, file.name), h("p.soft", `${length(result.duration)} · ${count(result.speakers.length, "speaker")} · Not stored: export it to keep it`)),
      h("div.tools", exportButton((format) => send("POST", "/v1/recordings/export", { body: { ...result, title, format } }), title), chooser("Another file"))),
    conversation.element,
  ];
}

export function recordingView({ signal }) {
  const element = h("div.stack");
  const [bar, step] = [h("progress", { "aria-label": "Progress" }), h("p.soft")];
  const frame = (...content) => fill(element, h("div.heading", h("h1", "File")), h("div.card.drop", content));
  let shown = { job: undefined, stage: null, leaving: new AbortController() };

  function show() {
    const stage = ["result", "error"].find((key) => job?.[key]);
    const { heard, seconds } = job?.progress ?? {};
    if (seconds) bar.value = heard / seconds;
    else bar.removeAttribute("value");
    setText(step, heard == null ? "Sending it to the daemon…" : `Listened to ${clockFace(heard)}${seconds ? ` of ${clockFace(seconds)}` : ""}`);
    if (job === shown.job && stage === shown.stage) return;
    shown.leaving.abort();
    shown = { job, stage, leaving: new AbortController() };
    if (stage === "result") fill(element, resultView(job, shown.leaving.signal));
    else if (job && !stage) frame(empty("live", job.file.name, bar, step, button("Cancel", () => replaceJob(null))));
    else frame(empty("file", "Drop in a recording",
      h("p.soft", "Any audio or video file. It is diarised on the daemon’s device, and is neither kept nor logged."),
      job && h("p.problem", { role: "alert" }, `${job.file.name}: ${sentence(job.error)}`),
      chooser("Choose a file", "primary")));
  }

  news.addEventListener("change", show, { signal });
  signal.addEventListener("abort", () => shown.leaving.abort());
  show();
  return element;
}
