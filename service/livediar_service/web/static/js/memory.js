// What this browser keeps between visits: the token, its stream's name, and colours by person id. Never a name.

const forThisVisit = new Map();

/** A browser that blocks site data throws on any use of localStorage; the page then works until it is closed. */
function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

export const memory = {
  get: (key) => forThisVisit.get(key) ?? stored((storage) => storage.getItem(`livediar.${key}`)),
  set(key, value) {
    forThisVisit.set(key, value);
    stored((storage) => storage.setItem(`livediar.${key}`, value));
  },
  remove(key) {
    forThisVisit.delete(key);
    stored((storage) => storage.removeItem(`livediar.${key}`));
  },
};
