// Builds elements. Strings only ever become text nodes or attribute values, never markup.

/** `h("a.quiet", {href, onclick, "--colour": c}, ...children)`. Null and false are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (value == null || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return children.length ? fill(element, children) : element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

const shown = new WeakMap();

/** Fills the element anew only if `state` has changed, and keeps the keyboard on the control with the same data-key. */
export function refresh(element, state, build) {
  const signature = JSON.stringify(state);
  if (shown.get(element) === signature) return;
  shown.set(element, signature);
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  fill(element, build());
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}
