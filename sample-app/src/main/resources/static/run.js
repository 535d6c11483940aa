const MAX_HISTORY = 5000;

function remember(history, entry) {
  if (history.push(entry) > MAX_HISTORY) history.shift();
}

/** The requests to one target, and what became of them. Times are seconds since the first. */
export class Run {
  allowed = 0;
  refused = 0;
  waiting = 0;
  givenUp = 0;
  answers = [];
  backoffs = [];
  /** What the headers said about the allowance, in the order that the requests were sent. */
  readings = [];
  lastRefusal = null;
  problem = '';
  #startMillis = null;

  constructor({ path, key }) {
    this.url = new URL(path, document.baseURI);
    this.headers = key ? { 'X-API-Key': key } : {};
  }

  get now() {
    return this.#startMillis === null ? 0 : (performance.now() - this.#startMillis) / 1000;
  }

  /** Sends one request. Resolves to its response, or to null if there was none. */
  async send() {
    this.#startMillis ??= performance.now();
    const sent = this.now;
    try {
      const response = await fetch(this.url, { headers: this.headers, cache: 'no-store' });
      this.#record(sent, response, await response.text());
      return response;
    } catch {
      this.problem = 'The server did not answer. Is the sample still running?';
      return null;
    }
  }

  /** Records a wait that starts now, and returns the record. */
  backOff(wait) {
    const backoff = { ...wait, from: this.now, until: this.now + wait.retryAfter + wait.jitter };
    remember(this.backoffs, backoff);
    return backoff;
  }

  #record(sent, { ok, status, headers }, body) {
    if (!ok && status !== 429) {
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
    if (headers.has('X-RateLimit-Limit')) {
      remember(this.readings, {
        at: sent,
        limit: Number(headers.get('X-RateLimit-Limit')),
        remaining: Number(headers.get('X-RateLimit-Remaining')),
        wholeAt: sent + Number(headers.get('X-RateLimit-Reset')),
      });
      this.readings.sort((a, b) => a.at - b.at);
    }
  }
}
