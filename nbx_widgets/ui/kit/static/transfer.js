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

// `offer` sends a chunk and resolves to whether the kernel wants another. The first one is empty,
// so that a file over the limit is refused at once.
async function upload(file, offer, report, complain) {
  let [start, end] = [0, 0];
  for (;;) {
    const isLast = end === file.size;
    const content = await file.slice(start, end).arrayBuffer();
    const progress = `${Math.floor((100 * start) / (file.size || 1))}%`;
    report(isLast ? `Reading ${file.name}` : `Uploading ${file.name}: ${progress}`);
    const stalled = `The upload has stalled at ${progress}: the kernel is busy, or the connection is lost.`;
    const timer = isLast ? null : setTimeout(complain, STALLED_MS, stalled);
    const wantsMore = await offer({ name: file.name, size: file.size, start }, content);
    clearTimeout(timer);
    if (!wantsMore) return;
    [start, end] = [end, Math.min(end + CHUNK_BYTES, file.size)];
  }
}

function guardUnsaved(element) {
  const guard = new AbortController();
  const warn = (event) => {
    if (element.isConnected && element.querySelector("[data-unsaved]")) event.preventDefault();
  };
  window.addEventListener("beforeunload", warn, { signal: guard.signal });
  return guard;
}
