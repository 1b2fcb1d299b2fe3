// Shows the view that the address names after its #.

import { liveView } from "./live/view.js";
import { meetingView } from "./meetings/detail.js";
import { meetingsView } from "./meetings/list.js";
import { peopleView } from "./people/view.js";
import { recordingView } from "./recording.js";
import { fill, h } from "./ui/dom.js";
import { icon } from "./ui/icons.js";

/** Each view takes `{feed, scope, signal}` and the rest of the address, and returns an element. The signal ends it. */
const SECTIONS = [
  { path: "live", title: "Live", symbol: "live", view: liveView },
  { path: "meetings", title: "Meetings", symbol: "meetings", view: (context, id) => (id ? meetingView : meetingsView)(context, id) },
  { path: "people", title: "People", symbol: "people", view: peopleView },
  { path: "file", title: "File", symbol: "file", view: recordingView },
];

export function route(feed, scope) {
  const [nav, main] = [document.querySelector("nav"), document.querySelector("main")];
  const sections = scope === "full" ? SECTIONS : SECTIONS.slice(0, 1);
  const links = sections.map(({ path, title, symbol }) => h("a", { href: `#/${path}` }, icon(symbol), title));
  let leaving = null;

  function show() {
    const [, path, rest = ""] = location.hash.split("/");
    const index = Math.max(sections.findIndex((section) => section.path === path), 0);
    for (const dialog of document.querySelectorAll("dialog")) dialog.close();
    leaving?.abort();
    leaving = new AbortController();
    // Unlike decodeURIComponent, this does not throw on a mistyped address.
    const argument = new URLSearchParams(`it=${rest}`).get("it");
    fill(main, sections[index].view({ feed, scope, signal: leaving.signal }, argument));
    links.forEach((link, at) => (link.ariaCurrent = at === index ? "page" : null));
    document.title = `${sections[index].title} · livediar`;
  }

  if (links.length > 1) fill(nav, links);
  addEventListener("hashchange", () => {
    show();
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  });
  show();
}
