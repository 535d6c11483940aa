const INTERVAL_MILLIS = 500;
const TIMEOUT_SECONDS = 4;

/**
 * Polls the server for a caller's usage, which spends none of the caller's allowance.
 *
 * Response headers cannot replace it: they say nothing of a refill, and parallel responses arrive
 * in another order than they were decided. Only one poll is open at a time, so readings are in order.
 */
export class UsagePoller {
  /** The caller's usage as the server last gave it. It is null until then, and after a failure. */
  usage = null;
  problem = '';
  #headers;
  #onUsage;
  #stopped = false;
  #endPause = () => {};

  constructor(headers, onUsage) {
    this.#headers = headers;
    this.#onUsage = onUsage;
  }

  async start() {
    while (!this.#stopped) {
      const pause = new Promise((resolve) => {
        this.#endPause = resolve;
        setTimeout(resolve, INTERVAL_MILLIS);
      });
      if (!document.hidden) await this.#poll();
      await pause;
    }
  }

  /** Polls now, or as soon as the open poll has ended. */
  refresh() {
    this.#endPause();
  }

  stop() {
    this.#stopped = true;
  }

  async #poll() {
    try {
      const response = await fetch('rate-limit', {
        headers: this.#headers,
        cache: 'no-store',
        priority: 'high', // Goes ahead of a burst that waits for the browser's connections.
        signal: AbortSignal.timeout(TIMEOUT_SECONDS * 1000),
      });
      if (!response.ok) {
        this.#fail(`The usage is unknown, because /rate-limit answered ${response.status}.`);
        return;
      }
      this.usage = await response.json();
      this.problem = '';
      this.#onUsage(this.usage);
    } catch ({ name }) {
      this.#fail(
        name === 'TimeoutError'
          ? `The server did not answer within ${TIMEOUT_SECONDS} seconds.`
          : 'The server did not answer. Is the sample still running?',
      );
    }
  }

  #fail(problem) {
    this.usage = null;
    this.problem = problem;
  }
}

/** Returns the limit of a policy that has the least remaining, or undefined if that is unknown. */
export function tightestLimit(usage, policy) {
  return usage?.limits
    .filter((limit) => limit.policy === policy)
    .sort((a, b) => a.remaining - b.remaining)[0];
}
