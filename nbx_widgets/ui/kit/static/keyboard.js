// The keys of one dashboard. They are kept from a notebook around it, where "d" twice would delete
// the cell and Enter would do nothing in a field.

const FIELDS = "input:not([type=file]), select, textarea";
const OPEN_POPUP = ".nbx-anchor > [aria-expanded=true]";

function itemsOf(list) {
  return [...list.querySelectorAll(ITEMS)].filter((item) => item.closest(LISTS) === list);
}

// True if the key was the list's.
function moveWithArrows(event) {
  const { key, target } = event;
  const step = { ArrowDown: 1, ArrowRight: 1, ArrowUp: -1, ArrowLeft: -1 }[key];
  const isVertical = key === "ArrowDown" || key === "ArrowUp";
  const list = target.closest(LISTS);
  const isSearch = target.matches("[type=search]");
  if (!step || !list || event.altKey || !(target.matches(ITEMS) || (isSearch && isVertical))) return false;
  if (isVertical && list.matches(".nbx-tab-list")) return false;
  let stops = itemsOf(list);
  if (isVertical) {
    // Down a column: past the other buttons of a row.
    const kind = (item) => `${item.classList[0]} ${item.closest("td")?.cellIndex}`;
    const search = [...list.querySelectorAll("[type=search]")].filter((box) => box.closest(LISTS) === list);
    stops = [...search, ...stops.filter((item) => isSearch || kind(item) === kind(target))];
  }
  const next = stops[stops.indexOf(target) + step];
  next?.focus();
  if (next?.matches("[role=tab]")) next.click();
  event.preventDefault();
  return true;
}

function shortcutTarget(event, dashboard) {
  const { target } = event;
  const key = event.key.toLowerCase();
  const hasModifier = event.ctrlKey || event.metaKey || event.altKey;
  const popup = dashboard.querySelector(OPEN_POPUP);
  if (key === "escape") {
    const form = target.closest(".nbx-typing")?.querySelector("[data-escape]");
    const message = dashboard.querySelector(".nbx-message button");
    return popup ?? message ?? form ?? dashboard.querySelector(".nbx-drawer [data-escape]");
  }
  if (key === "enter" && target.matches("[data-submits]") && !event.shiftKey && !event.isComposing) {
    return target.form.querySelector("[type=submit]");
  }
  if (target.matches(".nbx-word") && (key === "enter" || key === " ")) return target;
  if (target.matches(FIELDS)) return null;
  if ((event.ctrlKey || event.metaKey) && (key === "z" || key === "y")) {
    return dashboard.querySelector(`[data-shortcut=${key === "y" || event.shiftKey ? "redo" : "undo"}]`);
  }
  const button = hasModifier || popup ? null : dashboard.querySelector(`[data-key="${CSS.escape(key)}"]`);
  return event.repeat && !button?.matches(REPEATS) ? null : button;
}

// While a decision is on its way, the page still shows the row that it was for. The next key is
// meant for the row that comes after, so it waits until that is drawn.
const heldKeys = new WeakMap();

function holdBack(event, dashboard) {
  const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.target.matches(FIELDS));
  const isBusy = () => dashboard.querySelector("[data-surface][aria-busy=true] [data-key]");
  if (!isPlain || !/^(\w|ArrowUp|ArrowDown)$/.test(event.key)) return false;
  if (!isBusy() && !heldKeys.has(dashboard)) return false;
  if (event.repeat) return true;
  if (heldKeys.has(dashboard)) return Boolean(heldKeys.get(dashboard).push(event.key));
  const keys = [event.key];
  heldKeys.set(dashboard, keys);
  dashboard.addEventListener("nbx-handled", function release() {
    while (keys.length && !isBusy()) {
      const selector = `[data-key="${CSS.escape(keys.shift().toLowerCase())}"]`;
      if (!dashboard.querySelector(OPEN_POPUP)) dashboard.querySelector(selector)?.click();
    }
    if (keys.length) return;
    heldKeys.delete(dashboard);
    dashboard.removeEventListener("nbx-handled", release);
  });
  return true;
}

function handleKey(event, dashboard) {
  const savesNotebook = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "s";
  if (savesNotebook) return;
  event.stopPropagation();
  if (event.repeat && event.key === "Enter" && !event.target.matches(REPEATS)) event.preventDefault();
  // In a notebook it runs a cell, so a hand may press it without meaning the focused button.
  if (event.shiftKey && event.key === "Enter" && !event.target.matches("textarea")) return event.preventDefault();
  if (event.key === "Escape" && event.target.closest(".nbx-combo")) {
    return event.target.closest("[data-surface]").focus();
  }
  if (moveWithArrows(event)) return;
  if (holdBack(event, dashboard)) return event.preventDefault();
  const button = shortcutTarget(event, dashboard);
  if (!button) return;
  event.preventDefault();
  button.click();
}

// A browser shows a title only to the mouse.
function showHint(hint, target) {
  const text = target.matches?.(":focus-visible:not(input, select)") && target.title;
  hint.hidden = !text || text === target.textContent;
  if (hint.hidden) return;
  hint.textContent = text;
  const [box, frame] = [target, hint.offsetParent].map((own) => own.getBoundingClientRect());
  const left = Math.min(box.left, frame.right - hint.offsetWidth) - frame.left;
  Object.assign(hint.style, { top: `${box.bottom - frame.top + 4}px`, left: `${Math.max(left, 0)}px` });
}

function listenToKeys(el, signal) {
  const dashboard = () => el.closest(".nbx"); // `el` may not be in it yet
  // On the window and capturing, so that they run before any of the notebook's.
  const listen = (type, listener) =>
    window.addEventListener(type, listener, { capture: true, signal });
  const hint = Object.assign(document.createElement("div"), { className: "nbx-hint", hidden: true });
  el.append(hint);

  let isInUse = false;
  function noteUse({ target, type }) {
    isInUse = target instanceof Node && Boolean(dashboard()?.contains(target));
    const popup = dashboard()?.querySelector(OPEN_POPUP);
    if (type === "mousedown" && popup && !popup.parentNode.contains(target)) popup.click();
    if (!isInUse) return;
    if (type === "focusin") showHint(hint, target);
    // A click on a bar, or between panels, then gives the focus to the dashboard and not to its cell.
    dashboard().tabIndex = -1;
    dashboard().style.outline = "none";
  }
  listen("mousedown", noteUse);
  listen("focusin", noteUse);
  for (const type of ["focusout", "click"]) listen(type, () => (hint.hidden = true));

  listen("keydown", (event) => {
    if (!event.key || !el.isConnected) return; // autofill sends an event without a key
    // The body has the focus once the control that had it is hidden or removed.
    const isOurs = event.target === document.body ? isInUse : dashboard().contains(event.target);
    if (isOurs) handleKey(event, dashboard());
  });
}
