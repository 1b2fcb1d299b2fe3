import { call } from "../api.js";
import { personColour, releaseColour } from "../ui/colours.js";
import { ask } from "../ui/dialog.js";
import { h, refresh } from "../ui/dom.js";
import { count, sentence } from "../ui/format.js";
import { button, choice, empty, field, nameInput } from "../ui/widgets.js";
import { enrol } from "./enrolling.js";

const POLL_MS = 5000; // A command or another browser may change them.

function rename(person) {
  const name = nameInput(person.name);
  const run = () => call("PATCH", `/v1/people/${person.id}`, { body: { name: name.value } });
  return ask(`Rename ${person.name}`, [field("Name", name), h("p.soft", "Past meetings get the new name too.")], [{ label: "Rename", run }]);
}

async function forget(person) {
  const { meetings } = await call("GET", "/v1/people/find", { query: { name: person.id } });
  const erase = h("input", { type: "checkbox" });
  async function run() {
    await call("DELETE", `/v1/people/${person.id}`, { query: { erase_name: erase.checked } });
    releaseColour(person.id);
  }
  return ask(`Forget ${person.name}?`, [
    h("p.soft", "Their clip and voiceprint are deleted for good."),
    meetings > 0 && choice(erase, `Also take the name out of ${count(meetings, "meeting")}`, "Their turns stay, without a name. Words that were transcribed stay as they are."),
  ], [{ label: "Forget", kind: "danger", run }]);
}

export function peopleView({ feed, signal }) {
  const list = h("div");
  const thenLoad = (action) => () => action().then(load);
  const startEnrolling = thenLoad(() => enrol(feed.rooms.filter((room) => room.state === "listening").map((room) => room.name)));

  function row(person) {
    const [{ segment: initial }] = new Intl.Segmenter().segment(person.name);
    return h("li.person",
      h("span.avatar", { "--colour": person.ignored ? "var(--soft)" : personColour(person.id), "aria-hidden": "true" }, initial),
      h("div.title", h("bdi", person.name), person.ignored && h("span.badge", "Ignored")),
      h("div.tools",
        button("Rename", thenLoad(() => rename(person)), { kind: "quiet", key: `rename ${person.id}`, name: `Rename ${person.name}` }),
        button("Forget", thenLoad(() => forget(person)), { kind: "quiet.risky", key: `forget ${person.id}`, name: `Forget ${person.name}` })));
  }

  async function load() {
    const people = await call("GET", "/v1/people", { signal }).catch((error) => error.message);
    refresh(list, people, () => {
      if (typeof people === "string") return h("p.problem", sentence(people));
      if (people.length) return h("ul.card.rows", people.map(row));
      return h("div.card", empty("people", "Nobody is enrolled",
        h("p.soft", "Voices are told apart without it. Enrol someone, and they are called by name in every room.")));
    });
  }

  const polling = setInterval(load, POLL_MS);
  signal.addEventListener("abort", () => clearInterval(polling));
  load();
  return h("div.stack",
    h("div.heading",
      h("div", h("h1", "People"), h("p.soft", "Only these voices are stored. A stranger’s never is.")),
      button("Enrol a voice", startEnrolling, { symbol: "plus", kind: "primary" })),
    list);
}
