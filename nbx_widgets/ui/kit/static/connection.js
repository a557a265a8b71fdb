// Says in words when the connection or the kernel is lost. The kernel cannot: it may be gone. And
// its silence proves nothing, as it may be busy, so the server is asked instead.

const ASK_EVERY_MS = 3_000;
const ANSWER_WITHIN_MS = 5_000;
const ENDED = ["restarting", "autorestarting", "dead"];

// "there", "away" or "gone". A question that is no activity lets an idle server shut down.
async function askServer(kernel) {
  const { baseUrl, token } = kernel.serverSettings;
  const url = new URL(`${baseUrl.replace(/\/$/, "")}/api/kernels/${kernel.id}?no_track_activity=1`, location);
  if (url.origin !== location.origin) return "there"; // an editor that has its own way to the kernel
  const headers = token ? { Authorization: `token ${token}` } : {};
  try {
    const { ok, status } = await fetch(url, { headers, cache: "no-store", signal: AbortSignal.timeout(ANSWER_WITHIN_MS) });
    return ok ? "there" : status === 403 || status === 404 ? "gone" : "away";
  } catch {
    return "away";
  }
}

function lossNotice(dashboard, isGone) {
  const isStandalone = Boolean(document.querySelector("#rendered_cells"));
  const remedy = isStandalone ? "reload the page" : "run this cell again";
  const text = isGone
    ? `The dashboard has stopped${isStandalone ? "" : " with its kernel"}. To go on, ${remedy}.`
    : `The connection is lost. Trying again… If the server has stopped, start it and ${remedy}.`;
  const fate = dashboard?.querySelector("[data-saved]")
    ? "Your work is saved."
    : isGone && dashboard?.querySelector("[data-unsaved]")
      ? "Your latest edits were not saved."
      : "";
  const notice = Object.assign(document.createElement("div"), { className: "nbx-lost", role: "alert" });
  notice.append(Object.assign(document.createElement("span"), { textContent: `${text} ${fate}` }));
  const reload = { className: "nbx-button", textContent: "Reload", onclick: () => location.reload() };
  if (isStandalone) notice.append(Object.assign(document.createElement("button"), reload));
  return notice;
}

function watchConnection(model, el, signal, catchUp) {
  const kernel = model.widget_manager?.kernel;
  if (!kernel?.serverSettings) return;
  let [shown, notice, wasAway, timer] = ["there", null, false, null];

  function show(standing) {
    if (shown === standing || shown === "gone") return;
    shown = standing;
    notice?.remove();
    notice = standing === "there" ? null : lossNotice(el.closest(".nbx"), standing === "gone");
    if (notice) el.prepend(notice);
    if (standing !== "gone") return;
    stop();
    for (const part of el.parentNode?.children ?? []) part.inert = part !== el;
  }

  // The kernel may have been restarted meanwhile. Its answer waits while it is busy.
  async function comeBack() {
    wasAway = false;
    catchUp();
    const { content } = await kernel.requestCommInfo({ target_name: "jupyter.widget" });
    if (content.comms && !(model.get("comm_id") in content.comms)) show("gone");
  }

  async function check() {
    const server = kernel.isDisposed ? "gone" : await askServer(kernel);
    const isConnected = kernel.connectionStatus === "connected";
    if (signal.aborted || shown === "gone") return;
    show(server === "there" && !isConnected ? "away" : server);
    wasAway ||= shown === "away";
    if (shown === "there" && wasAway) comeBack().catch(() => {});
    // Jupyter waits ever longer between its own tries, and gives up after seven.
    if (server === "there" && !isConnected) kernel.reconnect().catch(() => {});
    if (shown !== "gone") timer = setTimeout(check, ASK_EVERY_MS);
  }

  const onStatus = (_, status) => ENDED.includes(status) && show("gone");
  function onConnection(_, status) {
    if (status !== "connected") wasAway = true;
    else if (wasAway) show("there"), comeBack().catch(() => {});
  }
  function stop() {
    clearTimeout(timer);
    kernel.statusChanged.disconnect(onStatus);
    kernel.connectionStatusChanged.disconnect(onConnection);
  }
  kernel.statusChanged.connect(onStatus);
  kernel.connectionStatusChanged.connect(onConnection);
  signal.addEventListener("abort", stop);
  timer = setTimeout(check, ASK_EVERY_MS);
}
