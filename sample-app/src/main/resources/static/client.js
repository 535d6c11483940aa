import { retryWait } from './backoff.js';

const MAX_WAITING = 200;

/** Sends a run's requests: all at once and never again, or politely, in turn and with retries. */
export class Client {
  #run;
  #polite;
  #line = Promise.resolve();
  #stopped = false;
  #endWait = () => {};

  constructor(run, polite) {
    this.#run = run;
    this.#polite = polite;
  }

  async request() {
    const run = this.#run;
    if (run.waiting >= MAX_WAITING) {
      run.notSent++;
      return;
    }
    run.waiting++;
    await (this.#polite ? this.#sendInTurn() : run.send());
    run.waiting--;
  }

  /** Gives up the requests that wait for their turn or for a retry. */
  stop() {
    this.#stopped = true;
    this.#endWait();
  }

  #sendInTurn() {
    this.#line = this.#line.then(() => this.#sendWithRetries());
    return this.#line;
  }

  async #sendWithRetries() {
    if (this.#stopped) {
      this.#run.notSent++;
      return;
    }
    for (let attempt = 1; ; attempt++) {
      const wait = retryWait(await this.#run.send(), attempt);
      if (!wait || this.#stopped) return;
      await this.#sitOut(this.#run.backOff(wait));
      if (this.#stopped) return;
      this.#run.retries++;
    }
  }

  async #sitOut(backoff) {
    await new Promise((resolve) => {
      this.#endWait = resolve;
      setTimeout(resolve, (backoff.until - backoff.from) * 1000);
    });
    backoff.until = this.#run.now; // Sooner than planned, after a stop.
  }
}
