// The dialogs that change a logged meeting. `edit(body)` sends one edit.

import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { clockFace, speakerName } from "../ui/format.js";
import { field, nameInput } from "../ui/widgets.js";

function speakerSelect(meeting, except, ...first) {
  const others = meeting.speakers.filter(({ id }) => id !== except);
  return h("select", first, others.map((speaker) => h("option", { value: speaker.id }, speakerName(speaker))));
}

export function retitle(meeting, edit) {
  const title = nameInput(meeting.title, false);
  return ask("Title", field("Title", title), [{ label: "Save", run: () => edit({ type: "title", title: title.value.trim() || null }) }]);
}

export function nameSpeaker(meeting, speaker, edit) {
  const name = nameInput(speaker.name, false);
  const same = speakerSelect(meeting, speaker.id, h("option", { value: "" }, "Nobody else"));
  same.addEventListener("change", () => (name.disabled = Boolean(same.value)));
  const run = () => edit(same.value
    ? { type: "merge", speaker: speaker.id, into: same.value }
    : { type: "rename", speaker: speaker.id, name: name.value.trim() || null });
  return ask(`Who is ${speaker.label}?`, [
    field("Name", name),
    same.length > 1 && field("Or merge with", same),
    h("p.soft", "This changes only this meeting, and stores no voice. A merge cannot be undone."),
  ], [{ label: "Save", run }]);
}

export async function correctTurn(meeting, { speaker, start, end }, edit) {
  const [to, name] = [speakerSelect(meeting, speaker), nameInput()];
  to.append(h("option", { value: "" }, "Someone else…"));
  const newcomer = field("Name", name);
  const showName = () => (newcomer.hidden = name.disabled = Boolean(to.value));
  to.addEventListener("change", showName);
  showName();
  const span = `${clockFace(start)} to ${clockFace(end)}`;
  let wantsToErase = false;
  await ask(`The turn from ${span}`, [field("Give it to", to), newcomer], [
    { label: "Erase…", kind: "risky", ignoresForm: true, run: () => (wantsToErase = true) },
    { label: "Give", run: () => edit({ type: "give", speaker, start, end, to: to.value || name.value }) },
  ]);
  if (!wantsToErase) return;
  await ask(`Erase ${span}?`, h("p.soft", "Everyone’s turns, words and audio in that time are deleted for good."),
    [{ label: "Erase", kind: "danger", run: () => edit({ type: "erase", start, end }) }]);
}
