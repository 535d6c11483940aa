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
      run.givenUp++;
      return;
    }
    run.waiting++;
    const response = await (this.#polite ? this.#sendInTurn() : run.send());
    run.waiting--;
    if (!response?.ok) run.givenUp++;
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
    for (let attempt = 1; !this.#stopped; attempt++) {
      const response = await this.#run.send();
      const wait = retryWait(response, attempt);
      if (!wait || this.#stopped) return response;
      await this.#sitOut(this.#run.backOff(wait));
    }
    return null;
  }

  async #sitOut(backoff) {
    await new Promise((resolve) => {
      this.#endWait = resolve;
      setTimeout(resolve, (backoff.until - backoff.from) * 1000);
    });
    backoff.until = this.#run.now; // Sooner than planned, after a stop.
  }
}
