// Files between the browser and the kernel. surface.py is the other end.

// Far below any server's limit on one message, past which an upload would vanish without a word.
const CHUNK_BYTES = 500_000;
const STALLED_MS = 30_000;

function save(name, bytes) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// `ask` sends a message and resolves to the kernel's reply. The first one holds no content, so
// that a file over the limit is refused at once.
async function upload(file, ask, report, complain) {
  let [start, end] = [0, 0];
  for (;;) {
    const isLast = end === file.size;
    const content = await file.slice(start, end).arrayBuffer();
    const progress = `${Math.floor((100 * start) / (file.size || 1))}%`;
    report(isLast ? `Reading ${file.name}` : `Uploading ${file.name}: ${progress}`);
    const stalled = `The upload has stalled at ${progress}: the kernel is busy, or the connection is lost.`;
    const timer = isLast ? null : setTimeout(complain, STALLED_MS, stalled);
    const reply = await ask({ name: file.name, size: file.size, start }, content);
    clearTimeout(timer);
    if (!reply.more) return;
    [start, end] = [end, Math.min(end + CHUNK_BYTES, file.size)];
  }
}

// Voilà stops its kernel on `beforeunload`, even if the user then chooses to stay. So while there
// is something to lose, Voilà hears of it only once the page really goes.
function guardUnsaved(element) {
  const isUnsaved = () => element.isConnected && element.querySelector("[data-unsaved]");
  const guard = new AbortController();
  const options = { capture: true, signal: guard.signal };
  const warn = (event) => {
    if (!event.isTrusted || !isUnsaved()) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  const leave = () => isUnsaved() && window.dispatchEvent(new Event("beforeunload"));
  window.addEventListener("beforeunload", warn, options);
  window.addEventListener("pagehide", leave, options);
  return guard;
}
