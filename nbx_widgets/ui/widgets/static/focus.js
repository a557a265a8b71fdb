// Where the keyboard's focus may stop. A list is one stop for Tab; arrows move within it.

const LISTS = [
  "combo", "selector", "tab-list", "chips", "names", "keys", "confusion", "groups", "top-features",
].map((name) => `.nbx-${name}`).join();
const ITEMS = `
  .nbx-result, .nbx-tab, button.nbx-chip, button.nbx-label-row, .nbx-count, .nbx-group,
  :is(.nbx-feature, .nbx-key, .nbx-top-features) button`;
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
      const index = item === stop && !list.matches(".nbx-combo") ? 0 : -1;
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
  return () => {
    if (surface.contains(document.activeElement) && !focused.disabled) return;
    const heir = focused.isConnected && !focused.disabled ? focused : alike()[place];
    const isGone = !surface.firstChild?.firstChild; // a drawer that has closed
    const header = surface.closest(".nbx")?.querySelector(".nbx-commands button");
    (heir ?? (isGone && header ? header : surface)).focus({ preventScroll: true });
  };
}
