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

function press(control) {
  if (!control.matches(FIELDS)) return control.click();
  control.focus();
  control.select?.(); // or new text would join what was left there
}

// While a decision is on its way, the page still shows the row that it was for. The next key is
// meant for the row that comes after, so it waits until that is drawn. So do all keys behind it,
// which may be text for a field that it opens.
//
// That holds only for keys in one run. After a click or a pause the user has looked at the screen,
// so a key belongs to the row to label that was shown, and is refused if that row has gone.
const heldKeys = new WeakMap();
const PAUSE_MS = 1_000;
const REFUSED = "Some keys were not used: the row or the label that they were typed for had gone.";
let lastKeyAt = -Infinity;
const HELD = /^(.|ArrowUp|ArrowDown|Enter|Backspace|Escape)$/u;

function isBusy(dashboard) {
  return dashboard.querySelector("[data-key]") && dashboard.querySelector("[aria-busy=true]:not(.nbx-folds)");
}

function holdBack(event, dashboard) {
  const { key, target, ctrlKey, metaKey, altKey, shiftKey } = event;
  const isUndo = (ctrlKey || metaKey) && /^[zy]$/i.test(key);
  if (!HELD.test(key) || event.isComposing || ((ctrlKey || metaKey) && !altKey && !isUndo)) return false;
  if (!heldKeys.has(dashboard)) {
    const isShortcut = /^(\w|ArrowUp|ArrowDown)$/.test(key) && !altKey && !target.matches(FIELDS);
    const isInList = key.startsWith("Arrow") && target.matches(ITEMS);
    if (!isShortcut || isInList || !isBusy(dashboard)) return false;
    heldKeys.set(dashboard, []);
    releaseInTurn(dashboard);
  }
  const keys = heldKeys.get(dashboard);
  keys.hasLooked ||= performance.now() - lastKeyAt > PAUSE_MS;
  // Each of these elements lasts as long as its row, even if the labels change places.
  const row = keys.hasLooked ? dashboard.querySelector(".nbx-labelling") : null;
  const label = row?.querySelector(`.nbx-label-key[data-key="${CSS.escape(key)}"]`);
  if (!event.repeat) keys.push({ key, ctrlKey: isUndo, shiftKey, row, label });
  return true;
}

// The rest of a half-typed label would be taken for shortcuts, so it goes too.
async function refuse(keys, dashboard) {
  while (performance.now() - lastKeyAt < PAUSE_MS) await new Promise((resolve) => setTimeout(resolve, 100));
  keys.length = 0;
  const page = dashboard.querySelector(".nbx-page[data-surface], .nbx-page [data-surface]");
  page.dispatchEvent(new CustomEvent("nbx-complain", { detail: REFUSED }));
}

async function releaseInTurn(dashboard) {
  const keys = heldKeys.get(dashboard);
  do {
    while (isBusy(dashboard)) {
      await new Promise((resolve) => dashboard.addEventListener("nbx-handled", resolve, { once: true }));
    }
    const held = keys.shift();
    const button = document.activeElement.matches(FIELDS) ? null : held?.label;
    if ((button ?? held?.row)?.isConnected === false) await refuse(keys, dashboard);
    else if (button) button.click();
    else if (held) replay(held, dashboard);
  } while (keys.length);
  heldKeys.delete(dashboard);
}

function replay(held, dashboard) {
  const target = dashboard.contains(document.activeElement) ? document.activeElement : dashboard;
  const event = { ...held, target, preventDefault() {} };
  if (target.matches("input") && !held.ctrlKey) {
    if (held.key === "Enter") return target.form?.requestSubmit();
    if (held.key === "Backspace") return document.execCommand("delete");
    if ([...held.key].length === 1) return document.execCommand("insertText", false, held.key);
  }
  if (held.key === "Enter" && target.matches(".nbx-result")) return target.click();
  act(event, dashboard);
}

function act(event, dashboard) {
  if (event.key === "Escape" && event.target.closest(".nbx-combo")) {
    const [box] = event.target.closest(".nbx-combo").elements;
    event.target.closest("[data-surface]").focus();
    box.value = "";
    return box.dispatchEvent(new Event("input", { bubbles: true }));
  }
  if (moveWithArrows(event)) return;
  const control = shortcutTarget(event, dashboard);
  if (!control) return;
  event.preventDefault();
  press(control);
}

function handleKey(event, dashboard) {
  const savesNotebook = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "s";
  if (savesNotebook) return;
  event.stopPropagation();
  if (event.repeat && event.key === "Enter" && !event.target.matches(REPEATS)) event.preventDefault();
  // In a notebook it runs a cell, so a hand may press it without meaning the focused button.
  if (event.shiftKey && event.key === "Enter" && !event.target.matches("textarea")) return event.preventDefault();
  if (holdBack(event, dashboard)) event.preventDefault();
  else act(event, dashboard);
  lastKeyAt = performance.now();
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

  let isInUse = document.body.hasAttribute("data-voila"); // where there is no notebook to type in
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
  listen("mousedown", () => (lastKeyAt = -Infinity));
  listen("focusin", noteUse);
  for (const type of ["focusout", "click"]) listen(type, () => (hint.hidden = true));

  listen("keydown", (event) => {
    if (!event.key || !el.isConnected) return; // autofill sends an event without a key
    // The body has the focus once the control that had it is hidden or removed.
    const isOurs = event.target === document.body ? isInUse : dashboard().contains(event.target);
    if (isOurs) handleKey(event, dashboard());
  });
}
