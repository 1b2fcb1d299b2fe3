import { call } from "../api.js";
import { Cast } from "../ui/colours.js";
import { fill, h, refresh } from "../ui/dom.js";
import { day, length, sentence, speakerName, timeOfDay } from "../ui/format.js";
import { button, empty, field, tag } from "../ui/widgets.js";

const PAGE = 25;
const NAMES_SHOWN = 5;
const TYPING_MS = 250;

/** They outlast a visit to one meeting. */
const filters = { person: "", stream: "", since: "", until: "" };

export const meetingTitle = (meeting) => meeting.title ?? `Meeting in ${meeting.stream}`;

export const meetingBadges = (meeting) => [
  meeting.open && h("span.badge.good", "In progress"),
  meeting.cut_short && h("span.badge", "Cut short"),
  meeting.audio && h("span.badge", "Audio"),
  meeting.transcribed && h("span.badge", "Transcript"),
];

function row(meeting) {
  const cast = new Cast(meeting.speakers);
  const others = meeting.speakers.length - NAMES_SHOWN;
  return h("li", h("a.meeting", { href: `#/meetings/${meeting.id}`, "data-key": meeting.id },
    h("div.when", h("b", timeOfDay(meeting.started)), h("span.soft", length(meeting.duration))),
    h("div.what",
      h("div.title", h("bdi", meetingTitle(meeting)), meeting.title != null && h("bdi.soft", meeting.stream), meetingBadges(meeting)),
      h("div.who", meeting.speakers.slice(0, NAMES_SHOWN).map((one) => tag(speakerName(one), cast.colour(one))), others > 0 && `+${others}`)),
    h("div.split", meeting.speakers.map((one) => h("i", { "--colour": cast.colour(one), "--part": Math.max(one.talk_time, 1) })))));
}

function days(meetings) {
  const groups = new Map();
  for (const meeting of meetings) {
    const title = day(meeting.started);
    groups.set(title, [...(groups.get(title) ?? []), meeting]);
  }
  return [...groups].map(([title, group]) => h("section.day", h("h2", title), h("ol.card.rows", group.map(row))));
}

function whatIsKept({ enabled, record, transcribe, keep_days: keepDays, quiet_hours: quietHours }) {
  if (!enabled) return "Logging is turned off.";
  const extras = `${record ? "Audio is recorded" : "No audio is recorded"}, and ${transcribe ? "words are transcribed" : "no words are kept"}.`;
  return `Who spoke when is kept ${keepDays ? `for ${keepDays} days` : "until you delete it"}. ${extras}${quietHours ? ` Nothing is logged ${quietHours}.` : ""}`;
}

export function meetingsView({ feed, signal }) {
  const [list, notice] = [h("div.stack"), h("p.soft", "\u00a0")];
  let [wanted, asked, typing] = [PAGE, 0, null];

  async function load() {
    const ticket = ++asked;
    // A day is the reader's, wherever the daemon is.
    const moment = (date, time) => date && new Date(`${date}T${time}`).toJSON();
    const query = {
      person: filters.person.trim(), stream: filters.stream.trim(),
      since: moment(filters.since, "00:00"), until: moment(filters.until, "23:59:59.999"), limit: wanted + 1,
    };
    const found = await call("GET", "/v1/meetings", { query, signal }).catch((error) => error.message);
    if (ticket !== asked) return;
    const isFiltered = Object.values(filters).some(Boolean);
    refresh(list, [found, wanted, isFiltered], () => {
      if (typeof found === "string") return h("p.problem", sentence(found));
      if (found.length) return [days(found.slice(0, wanted)), found.length > wanted && button("Show earlier meetings", showMore)];
      return h("div.card", isFiltered ? empty("meetings", "No meeting matches") :
        empty("meetings", "No meetings yet", h("p.soft", "One opens by itself when people talk for a while.")));
    });
  }

  function showMore() {
    wanted += PAGE;
    return load();
  }

  const filter = (label, name, type, placeholder) => field(label, h("input", {
    type, placeholder, value: filters[name],
    oninput: ({ target }) => {
      [filters[name], wanted] = [target.value, PAGE];
      clearTimeout(typing);
      typing = setTimeout(load, TYPING_MS);
    },
  }));

  const openMeetings = () => `${feed.state} ${feed.rooms.map((room) => !room.hasEnded && room.status.meeting).filter(Boolean)}`;
  let known = openMeetings();
  feed.addEventListener("change", () => {
    if (known !== (known = openMeetings()) && feed.state === "connected") load();
  }, { signal });
  call("GET", "/v1/meetings/settings", { signal }).then((settings) => fill(notice, whatIsKept(settings)), () => {});
  load();
  return h("div.stack",
    h("div.heading", h("div", h("h1", "Meetings"), notice)),
    h("div.filters", { role: "search" },
      filter("Person", "person", "search", "Anyone"), filter("Stream", "stream", "search", "Any"), filter("From", "since", "date"), filter("To", "until", "date")),
    list);
}
