// What enrolling from the People view and remembering a live speaker have in common.

import { call } from "../api.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { choice, toast } from "../ui/widgets.js";

export const ignoreChoice = (checkbox) =>
  choice(checkbox, "Ignore this voice", "For a radio or a voice assistant: it fires no event and opens no meeting.");

export async function announceEnrolment({ id, name, ignored, sounds_like: other }) {
  if (other == null) return toast(`${name} ${ignored ? "is ignored" : "will be recognised"} from now on.`);
  await ask(`${name} sounds like ${other}`,
    h("p.soft", "Both are enrolled now, and their names may go missing or be mixed up. If they are one person, keep only one."),
    [{ label: `Forget ${name}`, kind: "risky", run: () => call("DELETE", `/v1/people/${id}`) }, { label: "Keep both", run() {} }]);
}
