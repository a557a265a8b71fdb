// Draws the tree that elements.py describes, and sends events back. Elements are patched in
// place, so the keyboard focus and half-typed text survive an update.

const described = new WeakMap(); // element -> its [tag, attributes, events, children]
const edited = new WeakSet(); // fields whose text is newer than the tree's
const unsent = new Map(); // by a form's data-keep: its fields' texts, until it is sent or cancelled

const AFTER_PAINT_MS = 150; // for the figures, which draw later
const MOST_DELAY_MS = 100; // a slow action shows what it has so far

function patchAttributes(element, before, after) {
  for (const name in before) if (!(name in after)) element.removeAttribute(name);
  for (const [name, value] of Object.entries(after)) {
    if (before[name] === value || name === "key") continue;
    if (name === "href" && !/^https?:\/\//i.test(value)) continue;
    element.setAttribute(name, value);
  }
}

function patch(element, node) {
  const [, attributes, , children] = node;
  const before = described.get(element)?.[1];
  described.set(element, node);
  patchAttributes(element, before ?? {}, attributes);
  patchChildren(element, children);

  if (element.matches("input, select, textarea") && "value" in attributes) {
    const isDraft = element.form?.hasAttribute("data-draft");
    const isNew = before?.value !== attributes.value;
    const keeps = edited.has(element) && (isDraft ? !isNew : element === document.activeElement);
    if (!keeps && element.value !== attributes.value) element.value = attributes.value;
  }
  if (!before && "data-keep" in attributes) {
    for (const [at, text] of (unsent.get(attributes["data-keep"]) ?? []).entries()) {
      if (!element.elements[at]?.matches("input, select, textarea")) continue;
      element.elements[at].value = text;
      edited.add(element.elements[at]);
    }
  }
  if (!before && "autofocus" in attributes) {
    queueMicrotask(() => {
      element.focus();
      if (element.closest(".nbx-query")) element.select?.();
    });
  }
  if (!before && element.matches(".nbx-popup")) requestAnimationFrame(() => keepInside(element));
  if ("data-in-sight" in attributes && !("data-in-sight" in (before ?? {}))) {
    requestAnimationFrame(() => element.scrollIntoView({ block: "nearest" }));
  }
  // In the top layer a message is in sight, however far the page or the notebook has scrolled.
  if (!before && "popover" in attributes) queueMicrotask(() => element.isConnected && element.showPopover());
  if (before && before["data-reveal"] !== attributes["data-reveal"]) {
    requestAnimationFrame(() => {
      element.scrollIntoView({ block: "nearest" });
      catchUpFocus(element);
    });
  }
}

function keepInside(popup) {
  const [box, frame] = [popup, popup.closest(".nbx") ?? popup].map((own) => own.getBoundingClientRect());
  const shift = Math.max(frame.left + 4 - box.left, 0) - Math.max(box.right - frame.right + 4, 0);
  if (box.width) popup.style.translate = `${shift}px`;
  popup.scrollIntoView({ block: "nearest" });
}

function create(tag) {
  const isDrawing = tag === "svg" || tag === "path";
  return isDrawing ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
}

function identity(node) {
  return typeof node === "string" ? "#text" : `${node[0]} ${node[1].key ?? node[1].class ?? ""}`;
}

function patchChildren(parent, children) {
  const spare = new Map();
  for (const child of parent.childNodes) {
    const name = identity(described.get(child) ?? "");
    spare.has(name) ? spare.get(name).push(child) : spare.set(name, [child]);
  }
  const wanted = children.map((node) => {
    const reused = spare.get(identity(node))?.shift();
    if (typeof node !== "string") {
      const element = reused ?? create(node[0]);
      patch(element, node);
      return element;
    }
    if (reused && reused.data !== node) reused.data = node;
    return reused ?? document.createTextNode(node);
  });
  for (const unused of spare.values()) unused.forEach((child) => child.remove());
  wanted.forEach((child, at) => {
    if (parent.childNodes[at] !== child) parent.insertBefore(child, parent.childNodes[at] ?? null);
  });
}

function formValue(form) {
  const named = [...form.elements].filter((field) => field.name);
  if (!named.length) return form.querySelector("input, textarea").value;
  return Object.fromEntries(named.map((field) => [field.name, field.value]));
}

function render({ model, el }) {
  const outbox = new Outbox(model);
  let heldBack = null; // typing waits for the kernel, and only the latest text is sent
  let lastAsked; // the action that was last sent unasked
  let due = null; // the timer of a tree that is not drawn yet

  function send(event, buffers) {
    el.setAttribute("aria-busy", "true");
    return outbox.send(event, buffers);
  }

  function receive(message, buffers) {
    if (message.save && outbox.isSenderOf(message.id)) save(message.save, buffers[0]);
    if (!message.progress) return;
    // Other surfaces may be waiting too, and their signs lie on top of each other.
    for (const busy of el.closest(".nbx")?.querySelectorAll("[data-surface][aria-busy=true]") ?? []) {
      busy.setAttribute("data-progress", message.progress);
    }
  }

  function report(work) {
    el.setAttribute("data-progress", work);
  }

  // For what the kernel cannot say. The next update takes it away.
  function complain(text) {
    const message = document.createElement("p");
    Object.assign(message, { className: "nbx-message", role: "alert", textContent: text });
    described.set(message, ["p", {}, {}, []]);
    el.prepend(message);
  }

  async function sendFile(action, field) {
    const [file] = field.files;
    field.value = ""; // or choosing the same file again would go unnoticed
    if (!file) return;
    const offer = async (chunk, content) => {
      await send({ action, upload: chunk }, [content]);
      return model.get("wants_chunk");
    };
    el.setAttribute("data-uploading", "");
    const failed = () => complain(`The browser could not read ${file.name}. Try it again.`);
    await upload(file, offer, report, complain).catch(failed);
    el.removeAttribute("data-uploading");
  }

  function sendHeldBack() {
    if (heldBack) send(heldBack);
    heldBack = null;
  }

  // An action's updates come one at a time. Drawn as they come, each would cost a frame.
  function drawWithTheRest() {
    const dashboard = el.closest(".nbx");
    const isAboutToOpen = el.closest('[style*="display: none"]');
    if (isAboutToOpen || !dashboard?.querySelector("[aria-busy=true]")) return draw();
    dashboard.addEventListener("nbx-handled", drawIfDue, { once: true, signal: guard.signal });
    due ??= setTimeout(draw, MOST_DELAY_MS);
  }

  function drawIfDue() {
    if (due) draw();
  }

  function draw() {
    clearTimeout(due);
    due = null;
    const restoreFocus = keepFocus(el);
    patchChildren(el, [JSON.parse(model.get("tree"))]);
    restoreFocus();
    setTabStops(el);
    askOncePainted();
  }

  // Work that needs no click starts only when the page shows what is ready, and each piece once.
  function askOncePainted() {
    const root = el.firstChild;
    const action = described.get(root)?.[2].painted;
    if (action === lastAsked) return;
    lastAsked = action;
    if (!action) return;
    const ask = () => {
      report(root.dataset.working);
      send({ action });
    };
    requestAnimationFrame(() => setTimeout(ask, AFTER_PAINT_MS));
  }

  function acknowledge() {
    if (!outbox.acknowledge(model.get("handled")) || !outbox.isEmpty) return;
    el.removeAttribute("aria-busy");
    const isMidUpload = el.hasAttribute("data-uploading") && model.get("wants_chunk");
    // Drawing again puts back a control whose change was refused.
    if (!heldBack && !isMidUpload) draw();
    announceHandled();
    sendHeldBack();
  }

  function announceHandled() {
    el.dispatchEvent(new Event("nbx-handled", { bubbles: true }));
  }

  function showBusy() {
    report("Working");
    el.setAttribute("aria-busy", model.get("is_busy"));
    if (!model.get("is_busy")) announceHandled();
  }

  function listen(event) {
    const { type, target } = event;
    // By the second click of a double click, another row's button may lie under the pointer.
    if (event.detail > 1 && target.closest("button")?.matches(`:not(${REPEATS})`)) {
      return event.preventDefault();
    }
    if (type === "submit") event.preventDefault();
    if (type === "input") edited.add(target);
    const form = target.closest("form[data-keep]");
    if (form && type === "input") unsent.set(form.dataset.keep, [...form.elements].map((field) => field.value));
    if (form && (type === "submit" || target.closest("[data-escape]"))) unsent.delete(form.dataset.keep);
    let source = target;
    while (source && source !== el && !described.get(source)?.[2][type]) source = source.parentNode;
    const action = described.get(source)?.[2][type];
    if (!action) return;
    report(source.dataset.working ?? "Working");
    if (source.type === "file") return void sendFile(action, source);

    const message = { action };
    if (type !== "click") message.value = type === "submit" ? formValue(source) : source.value;
    if (type === "input" && !outbox.isEmpty) {
      heldBack = message;
      return;
    }
    if (type === "change") edited.delete(source);
    if (type === "submit" && source.matches(".nbx-combo")) edited.delete(source.elements[0]);
    sendHeldBack();
    send(message);
    if (source.closest(".nbx-combo") && type !== "input") el.focus({ preventScroll: true });
  }

  el.setAttribute("data-surface", "");
  el.tabIndex = -1;
  el.addEventListener("nbx-complain", (event) => complain(event.detail));
  el.addEventListener("focusin", () => setTabStops(el));
  for (const type of ["click", "input", "change", "submit"]) el.addEventListener(type, listen);
  // Safari does not focus a clicked button, so the results would close before the click lands.
  el.addEventListener("mousedown", (event) => {
    if (event.target.closest(".nbx-combo .nbx-popup")) event.preventDefault();
  });
  model.on("change:tree", drawWithTheRest);
  model.on("change:handled", acknowledge);
  model.on("change:is_busy", showBusy);
  model.on("msg:custom", receive);
  const guard = guardUnsaved(el);
  draw();
  return () => {
    guard.abort();
    outbox.stopResending();
    model.off("msg:custom", receive);
    model.off("change:is_busy", showBusy);
    model.off("change:tree", drawWithTheRest);
    model.off("change:handled", acknowledge);
  };
}

export default { render };
