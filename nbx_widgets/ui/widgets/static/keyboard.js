// The keys of one dashboard. They are kept from a notebook around it, where "d" twice would delete
// the cell and Enter would do nothing in a field.

const FIELDS = "input, select, textarea";

function itemsOf(list) {
  return [...list.querySelectorAll(ITEMS)].filter((item) => item.closest(LISTS) === list);
}

function moveWithArrows(event) {
  const { key, target } = event;
  const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[key];
  const isVertical = key === "ArrowDown" || key === "ArrowUp";
  const list = target.closest(LISTS);
  const isSearch = target.matches("[type=search]");
  if (!step || !list || event.altKey || !(target.matches(ITEMS) || (isSearch && isVertical))) return;
  let stops = itemsOf(list);
  if (isVertical) {
    // Down a column: past the other buttons of a row.
    const kind = (isSearch ? stops[0] : target)?.classList[0];
    const search = [...list.querySelectorAll("[type=search]")].filter((box) => box.closest(LISTS) === list);
    stops = [...search, ...stops.filter((item) => item.classList[0] === kind)];
  }
  const next = stops[stops.indexOf(target) + step];
  next?.focus();
  if (next?.matches("[role=tab]")) next.click();
  event.preventDefault();
}

function pressShortcut(event, dashboard) {
  const { target } = event;
  const key = event.key.toLowerCase();
  let button = null;
  if (key === "escape") {
    if (target.closest(".nbx-combo")) return target.closest("[data-surface]").focus();
    button = target.closest("form, .nbx-sheet")?.querySelector("[data-escape]");
    button ??= target.matches("[aria-expanded=true]") ? target : null;
  } else if ((event.ctrlKey || event.metaKey) && "zy".includes(key) && !target.matches(FIELDS)) {
    const name = key === "y" || event.shiftKey ? "redo" : "undo";
    button = dashboard.querySelector(`[data-shortcut=${name}]`);
  }
  if (!button) return;
  event.preventDefault();
  button.click();
}

function handleKey(event, dashboard) {
  const savesNotebook = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "s";
  if (savesNotebook) return;
  event.stopPropagation();
  if (event.repeat && event.key === "Enter" && !event.target.matches(REPEATS)) event.preventDefault();
  moveWithArrows(event);
  pressShortcut(event, dashboard);
}

function render({ el }) {
  const dashboard = () => el.closest(".nbx"); // `el` may not be in it yet
  const listeners = new AbortController();
  // On the window and capturing, so that they run before any of the notebook's.
  const listen = (type, listener) =>
    window.addEventListener(type, listener, { capture: true, signal: listeners.signal });

  let isInUse = false;
  function noteUse({ target }) {
    isInUse = target instanceof Node && Boolean(dashboard()?.contains(target));
    if (!isInUse) return;
    // A click on a bar, or between panels, then gives the focus to the dashboard and not to its cell.
    dashboard().tabIndex = -1;
    dashboard().style.outline = "none";
  }
  listen("mousedown", noteUse);
  listen("focusin", noteUse);

  listen("keydown", (event) => {
    if (!event.key || !el.isConnected) return; // autofill sends an event without a key
    // The body has the focus once the control that had it is hidden or removed.
    const isOurs = event.target === document.body ? isInUse : dashboard().contains(event.target);
    if (isOurs) handleKey(event, dashboard());
  });
  return () => listeners.abort();
}

export default { render };
