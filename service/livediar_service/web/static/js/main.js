import { retryDelay, scopeOf } from "./api.js";
import { Feed } from "./live/feed.js";
import { memory } from "./memory.js";
import { senderView } from "./microphone/view.js";
import { pairingView, takeOfferedToken, unpair } from "./pairing.js";
import { acceptDrops } from "./recording.js";
import { route } from "./router.js";
import { showSigns } from "./signs.js";
import { ask } from "./ui/dialog.js";
import { fill, h } from "./ui/dom.js";
import { button, toast } from "./ui/widgets.js";

const main = document.querySelector("main");

async function patientScopeOf(token) {
  for (let failures = 0; ; failures++) {
    try {
      return await scopeOf(token);
    } catch {
      fill(main, h("p.soft.placeholder", "The daemon does not answer. Trying again…"));
      await new Promise((resume) => setTimeout(resume, retryDelay(failures)));
    }
  }
}

/** An old link must not cost a browser the token that works. */
async function pair(offered) {
  for (const token of [offered, memory.get("token")].filter(Boolean)) {
    const scope = await patientScopeOf(token);
    if (!scope) continue;
    if (offered && token !== offered) toast("That link’s token is out of date, so this browser keeps its own.");
    memory.set("token", token);
    return scope;
  }
  return null;
}

function offerUnpairing() {
  const confirm = () => ask("Unpair this browser?", h("p.soft", "It will need a pairing link to come back."), [{ label: "Unpair", run: unpair }]);
  main.after(h("footer.end", button("Unpair this browser", confirm, { kind: "quiet" })));
}

// A link that is opened in a tab which shows the page already changes only the #.
addEventListener("hashchange", (event) => {
  if (!location.hash.includes("token=")) return;
  event.stopImmediatePropagation();
  location.reload();
});

const offered = takeOfferedToken();
const scope = await pair(offered);
if (!scope) {
  fill(main, pairingView(Boolean(offered || memory.get("token"))));
} else if (scope === "send") {
  fill(main, senderView({}));
} else {
  const feed = new Feed();
  feed.addEventListener("change", () => feed.state === "refused" && location.reload());
  showSigns(feed);
  route(feed, scope);
}
if (scope === "full") acceptDrops();
if (scope) offerUnpairing();
