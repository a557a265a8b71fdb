// Clicks Next in bursts, each as soon as the last is answered, and checks where each one ends.

const BURST = 10;

async function keepClicking(seconds, patience) {
  const picker = document.querySelector(".nbx-query");
  const next = picker.querySelector("[aria-label='Next row']");
  const placeAndTotal = () =>
    picker.querySelector(".nbx-place").textContent.replaceAll(",", "").split(" of ").map(Number);
  const answered = () => new Promise((resolve) => {
    picker.addEventListener("nbx-handled", resolve, { once: true });
    setTimeout(resolve, 1000 * patience);
  });

  const tally = { clicks: 0, wrong: 0 };
  for (const end = performance.now() + 1000 * seconds; performance.now() < end; ) {
    const [start, total] = placeAndTotal();
    for (let click = 0; click < BURST; click++) next.click();
    await answered();
    const steps = (placeAndTotal()[0] - start + total) % total; // the list wraps around
    tally.clicks += BURST;
    tally.wrong += Math.abs(BURST - steps);
  }
  return tally;
}
