// Events on their way to the kernel. A connection that drops loses what it was carrying, without a
// word, so each is sent again until it is answered. surface.py takes them once each, and in order.

const FIRST_WAIT_MS = 2_000;
const LONGEST_WAIT_MS = 30_000;

class Outbox {
  #model;
  #sender = Math.random().toString(36).slice(2); // one widget may have several views
  #sent = 0;
  #unanswered = [];
  #timer = null;

  constructor(model) {
    this.#model = model;
  }

  get isEmpty() {
    return !this.#unanswered.length;
  }

  isSenderOf(id) {
    return id.startsWith(this.#sender);
  }

  // Resolves once the kernel has dealt with the event.
  send(content, buffers) {
    const turn = [this.#sender, ++this.#sent];
    const event = { ...content, turn, id: turn.join("-") };
    const post = () => this.#model.send(event, undefined, buffers);
    if (this.isEmpty) this.#resendAfter(FIRST_WAIT_MS);
    post();
    return new Promise((resolve) => this.#unanswered.push({ id: event.id, post, resolve }));
  }

  // The kernel has dealt with every event up to `id`. False if that is no news.
  acknowledge(id) {
    const count = this.#unanswered.findIndex((event) => event.id === id) + 1;
    if (!count) return false;
    for (const event of this.#unanswered.splice(0, count)) event.resolve();
    this.stopResending();
    if (!this.isEmpty) this.#resendAfter(FIRST_WAIT_MS);
    return true;
  }

  stopResending() {
    clearTimeout(this.#timer);
  }

  #resendAfter(wait) {
    this.#timer = setTimeout(() => {
      for (const event of this.#unanswered) event.post();
      this.#resendAfter(Math.min(2 * wait, LONGEST_WAIT_MS));
    }, wait);
  }
}
