// What a dashboard has once. dashboard.py hears its greeting.

const YEAR_SECONDS = 365 * 86_400;

// A cookie, unlike local storage, is still there when the server comes back on another port.
function viewerId() {
  const random = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
  const id = document.cookie.match(/\bnbx_viewer=([\d-]+)/)?.[1] ?? random();
  document.cookie = `nbx_viewer=${id};path=/;max-age=${YEAR_SECONDS};SameSite=Strict`;
  return id;
}

function render({ model, el }) {
  const listeners = new AbortController();
  const viewer = model.get("asks_who") ? viewerId() : null;
  const greet = (wasAway) => model.send({ viewer, was_away: wasAway });
  el.classList.add("nbx-frame");
  listenToKeys(el, listeners.signal);
  watchConnection(model, el, listeners.signal, () => greet(true));
  if (viewer) greet(false);
  return () => listeners.abort();
}

export default { render };
