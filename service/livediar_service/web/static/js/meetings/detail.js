import { addressWithToken, call, send } from "../api.js";
import { exportButton } from "../conversation/exporting.js";
import { conversationView } from "../conversation/view.js";
import { ask } from "../ui/dialog.js";
import { h, refresh } from "../ui/dom.js";
import { count, day, length, sentence, timeOfDay } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { button, empty } from "../ui/widgets.js";
import { correctTurn, nameSpeaker, retitle } from "./corrections.js";
import { meetingBadges, meetingTitle } from "./list.js";

const POLL_MS = 4000;
const LATE_NEWS_MS = 60_000; // Words and revisions reach a meeting after it has closed.

export function meetingView({ signal }, id) {
  const path = `/v1/meetings/${encodeURIComponent(id)}`;
  const heading = h("div.heading");
  let [meeting, edits, erasures, openAt] = [null, 0, 0, -Infinity];
  const conversation = conversationView({
    signal,
    onPick: (speaker) => nameSpeaker(meeting, speaker, edit),
    onCorrect: (turn) => correctTurn(meeting, turn, edit),
  });

  async function edit(body) {
    const edited = await call("POST", `${path}/edits`, { body });
    edits++;
    erasures += body.type === "erase"; // A new address keeps the player from going on with what it has buffered.
    show(edited);
  }

  function remove() {
    async function run() {
      await call("DELETE", path);
      location.replace("#/meetings");
    }
    return ask("Delete this meeting?", h("p.soft", "Its turns, words and audio are deleted for good."), [{ label: "Delete", kind: "danger", run }]);
  }

  function show(latest) {
    meeting = latest;
    const facts = [`${day(meeting.started)}, ${timeOfDay(meeting.started)}`, length(meeting.duration), count(meeting.speakers.length, "speaker"), meeting.stream];
    refresh(heading, [meeting.title, facts, meeting.open, meeting.audio, meeting.transcribed], () => [
      h("div",
        h("div.title", h("h1", { dir: "auto" }, meetingTitle(meeting)), button("Change the title", () => retitle(meeting, edit), { symbol: "edit", kind: "quiet", bare: true })),
        h("p.soft.title", facts.join(" · "), meetingBadges(meeting))),
      h("div.tools",
        exportButton((format) => send("GET", `${path}/export`, { query: { format } })),
        button("Delete", remove, { symbol: "bin", kind: "risky" })),
    ]);
    conversation.show(meeting, meeting.audio && addressWithToken(`${path}/audio`, { erasures: erasures || null }));
  }

  async function load() {
    const editsBefore = edits;
    let isWorthAsking = true;
    try {
      const latest = await call("GET", path, { query: { words: false }, signal });
      if (edits === editsBefore) show(latest);
      if (latest.open) openAt = performance.now();
      isWorthAsking = performance.now() - openAt < LATE_NEWS_MS;
    } catch (error) {
      if (signal.aborted) return;
      isWorthAsking = error.status !== 404;
      if (!meeting) refresh(heading, error.message, () => empty("meetings", sentence(error.message)));
    }
    if (isWorthAsking) setTimeout(load, POLL_MS);
  }

  load();
  return h("div.stack", h("a.back", { href: "#/meetings" }, icon("back"), "Meetings"), heading, conversation.element);
}
