import { tightestLimit } from './usage.js';

const MAX_HISTORY = 5000;

function remember(history, entry) {
  if (history.push(entry) > MAX_HISTORY) history.shift();
}

/** The requests to one target, and what became of them. Times are seconds since the first. */
export class Run {
  allowed = 0;
  refused = 0;
  waiting = 0;
  notSent = 0;
  /** Requests that got no answer, or one that neither allowed nor refused them. */
  failed = 0;
  retries = 0;
  answers = [];
  backoffs = [];
  /** What the server said was remaining, and when. */
  readings = [];
  lastLimit = null;
  /** What the server already counted before the first request. */
  usedBefore = 0;
  lastRefusal = null;
  problem = '';
  #startMillis = null;
  #openRequests = new AbortController();

  constructor({ path, key, policy, unit = 'requests' }) {
    this.url = new URL(path, document.baseURI);
    this.headers = key ? { 'X-API-Key': key } : {};
    this.policy = policy;
    this.unit = unit;
  }

  get started() {
    return this.#startMillis !== null;
  }

  get now() {
    return this.started ? (performance.now() - this.#startMillis) / 1000 : 0;
  }

  /** Sends one request. Resolves to its response, or to null if there was none. */
  async send() {
    this.#startMillis ??= performance.now();
    try {
      const response = await fetch(this.url, {
        headers: this.headers,
        cache: 'no-store',
        priority: 'low',
        signal: this.#openRequests.signal,
      });
      this.#record(response, await response.text());
      return response;
    } catch {
      this.failed++;
      return null;
    }
  }

  /** Ends the requests that have no answer yet. */
  abort() {
    this.#openRequests.abort();
    this.#openRequests = new AbortController();
  }

  recordUsage(usage) {
    this.lastLimit = tightestLimit(usage, this.policy);
    if (!this.lastLimit) return;
    const { allowance, used, remaining } = this.lastLimit;
    if (this.started) {
      remember(this.readings, { at: this.now, limit: allowance, remaining });
    } else {
      this.usedBefore = used;
    }
  }

  /** Records a wait that starts now, and returns the record. */
  backOff(wait) {
    const backoff = { ...wait, from: this.now, until: this.now + wait.retryAfter + wait.jitter };
    remember(this.backoffs, backoff);
    return backoff;
  }

  #record({ ok, status, headers }, body) {
    if (!ok && status !== 429) {
      this.failed++;
      this.problem = `The server answered ${status}.`;
      return;
    }
    this.problem = '';
    remember(this.answers, { at: this.now, allowed: ok });
    if (ok) {
      this.allowed++;
    } else {
      this.refused++;
      this.lastRefusal = { status, headers, body };
    }
  }
}
