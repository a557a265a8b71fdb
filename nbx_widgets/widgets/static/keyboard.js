// The keyboard's way through the dashboard. A list is one stop for Tab; arrows move within it.

const LISTS = [
  "combo", "selector", "tab-list", "chips", "names", "keys", "confusion", "groups", "top-features",
].map((name) => `.nbx-${name}`).join();
const ITEMS = `
  .nbx-result, .nbx-tab, button.nbx-chip, button.nbx-label-row, .nbx-count, .nbx-group,
  :is(.nbx-feature, .nbx-key, .nbx-top-features) button`;
// Controls that may be pressed twice in a row. With any other, the second press is a slip.
const REPEATS = "[role=switch], [role=checkbox], [data-repeats], textarea";
const FIELDS = "input, select, textarea";

function itemsOf(list) {
  return [...list.querySelectorAll(ITEMS)].filter((item) => item.closest(LISTS) === list);
}

function setTabStops(surface) {
  const lists = Map.groupBy(surface.querySelectorAll(ITEMS), (item) => item.closest(LISTS));
  lists.delete(null);
  for (const [list, items] of lists) {
    const wishes = [":focus", "[aria-selected=true]", "[tabindex='0']", "*"];
    const stop = wishes.map((wish) => items.find((item) => item.matches(wish))).find(Boolean);
    for (const item of items) {
      // A search box is the stop for its results.
      const index = item === stop && !list.matches(".nbx-combo") ? 0 : -1;
      if (item.getAttribute("tabindex") !== `${index}`) item.tabIndex = index;
    }
  }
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

function pressShortcut(event, surface) {
  const { target } = event;
  const key = event.key.toLowerCase();
  const dashboard = surface.closest(".nbx");
  let button = null;
  if (key === "escape") {
    if (target.closest(".nbx-combo")) return surface.focus();
    button = target.closest("form, .nbx-sheet")?.querySelector("[data-escape]");
    button ??= target.matches("[aria-expanded=true]") ? target : null;
  } else if ((event.ctrlKey || event.metaKey) && "zy".includes(key) && !target.matches(FIELDS)) {
    const name = key === "y" || event.shiftKey ? "redo" : "undo";
    button = dashboard?.querySelector(`[data-shortcut=${name}]`);
  }
  if (!button) return;
  event.preventDefault();
  button.click();
}

// Call it before a redraw. The function that it gives puts the focus somewhere sensible afterwards.
function keepFocus(surface) {
  const focused = document.activeElement;
  if (!surface.contains(focused)) return () => {};
  const alike = () =>
    [...surface.querySelectorAll("button:enabled")].filter(
      (button) => button.textContent.split(" ")[0] === focused.textContent.split(" ")[0],
    );
  const place = alike().indexOf(focused);
  return () => {
    if (surface.contains(document.activeElement) && !focused.disabled) return;
    const heir = focused.isConnected && !focused.disabled ? focused : alike()[place];
    const isGone = !surface.firstChild?.firstChild; // a drawer that has closed
    const header = surface.closest(".nbx")?.querySelector(".nbx-commands button");
    (heir ?? (isGone && header ? header : surface)).focus({ preventScroll: true });
  };
}

function listenToKeys(surface, signal) {
  const OURS = "data-lm-suppress-shortcuts"; // or "d" twice would delete the notebook's cell
  surface.tabIndex = -1;
  surface.setAttribute(OURS, "true");
  surface.addEventListener("focusin", () => setTabStops(surface));
  surface.addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter" && !event.target.matches(REPEATS)) event.preventDefault();
    moveWithArrows(event);
    pressShortcut(event, surface);
  });
  const letNotebookSave = (event) => {
    if (event.key !== "s" || !(event.ctrlKey || event.metaKey)) return;
    surface.removeAttribute(OURS);
    setTimeout(() => surface.setAttribute(OURS, "true"));
  };
  window.addEventListener("keydown", letNotebookSave, { capture: true, signal });
}
