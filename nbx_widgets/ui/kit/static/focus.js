// Where the keyboard's focus may stop. A list is one stop for Tab; arrows move within it.

const LISTS = [
  "combo", "finder", "selector", "tab-list", "chips", "names", "cells", "confusion", "facts",
].map((name) => `.nbx-${name}`).join() + ", .nbx-rows > tbody, .nbx-rows > thead";
const ITEMS = `
  :is(.nbx-combo, .nbx-finder) .nbx-result, .nbx-tab, .nbx-word, .nbx-count, .nbx-sorter,
  button:is(.nbx-line, .nbx-chip), :is(.nbx-feature, .nbx-facts, .nbx-id) button`;
// Controls that may be pressed twice in a row. With any other, the second press is a slip.
const REPEATS = "[role=switch], [role=checkbox], [data-repeats], textarea";

function setTabStops(surface) {
  const lists = Map.groupBy(surface.querySelectorAll(ITEMS), (item) => item.closest(LISTS));
  lists.delete(null);
  for (const [list, items] of lists) {
    const wishes = [":focus", "[aria-selected=true]", "[tabindex='0']", "*"];
    const stop = wishes.map((wish) => items.find((item) => item.matches(wish))).find(Boolean);
    for (const item of items) {
      // A search box is the stop for its results.
      const index = item === stop && !list.matches("form") ? 0 : -1;
      if (item.getAttribute("tabindex") !== `${index}`) item.tabIndex = index;
    }
  }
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
  const openers = () => [...surface.querySelectorAll(".nbx-anchor > button")];
  const opener = focused.closest(".nbx-anchor")?.firstChild;
  const line = openers().indexOf(opener);
  return () => {
    if (surface.contains(document.activeElement) && !focused.disabled) return;
    const heir = [focused, opener, openers()[line], alike()[place]].find((own) => own?.isConnected && !own.disabled);
    (heir ?? surface).focus({ preventScroll: true });
  };
}

// After a click has led elsewhere, the focus must not stay on what is now hidden or gone.
function catchUpFocus(place) {
  const dashboard = place.closest(".nbx");
  const focused = document.activeElement;
  const isStranded = focused === document.body || (dashboard?.contains(focused) && !focused.offsetHeight);
  const sheet = dashboard?.querySelector(".nbx-drawer .nbx-sheet");
  if (sheet && !sheet.contains(focused)) sheet.parentNode.focus({ preventScroll: true });
  else if (isStranded) place.querySelector("[aria-selected=true]")?.focus({ preventScroll: true });
}
