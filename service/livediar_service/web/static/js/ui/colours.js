// An enrolled person keeps one colour in this browser. Strangers get the colours that are left.

import { memory } from "../memory.js";

const SLOTS = Array.from({ length: 10 }, (_, slot) => slot);
const BY_NUMBER = new Intl.Collator("en", { numeric: true });
const owned = new Map(JSON.parse(memory.get("colours") ?? "[]"));

const save = () => memory.set("colours", JSON.stringify([...owned]));
const cssColour = (slot) => `var(--voice-${slot})`;

function leastUsed(uses, first = 0) {
  const inOrder = SLOTS.map((slot) => (slot + first) % SLOTS.length);
  const counts = inOrder.map((slot) => uses.filter((used) => used === slot).length);
  return inOrder[counts.indexOf(Math.min(...counts))];
}

function personSlot(person, liked) {
  if (!owned.has(person)) {
    owned.set(person, leastUsed([...owned.values()], liked));
    save();
  }
  return owned.get(person);
}

export const personColour = (person) => cssColour(personSlot(person));

export function releaseColour(person) {
  if (owned.delete(person)) save();
}

/** The colours of one stream or meeting. */
export class Cast {
  #slots = new Map();

  /** Those given here are coloured in the order of their ids, as they were when they were live. */
  constructor(speakers = []) {
    const inOrder = [...speakers].sort((a, b) => BY_NUMBER.compare(a.id, b.id));
    for (const speaker of inOrder) this.colour(speaker);
  }

  colour({ id, person }) {
    if (!this.#slots.has(id)) {
      const here = [...this.#slots.values()].slice(1 - SLOTS.length);
      // It is worse to share a colour with someone present than with someone absent.
      this.#slots.set(id, leastUsed([...here, ...here, ...owned.values()]));
    }
    if (person) this.#slots.set(id, personSlot(person, this.#slots.get(id)));
    return cssColour(this.#slots.get(id));
  }

  /** On a stream that has run for days, a newcomer gets the colour of whoever has been silent longest. */
  hear(speaker) {
    this.colour(speaker);
    const slot = this.#slots.get(speaker.id);
    this.#slots.delete(speaker.id);
    this.#slots.set(speaker.id, slot);
  }

  release(id) {
    this.#slots.delete(id);
  }
}
