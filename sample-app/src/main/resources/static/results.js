import { drawChart } from './chart.js';

const LIMIT_HEADER = /^(retry-after|x-ratelimit-)/;

const byId = (id) => document.getElementById(id);

/** Leaves an unchanged text alone, so that it stays selected and is not announced again. */
export function show(id, value) {
  const element = byId(id);
  if (element.textContent !== String(value)) element.textContent = value;
}

export function showResults(run, streaming) {
  show('allowed', run.allowed);
  show('refused', run.refused);
  show('waiting', run.waiting);
  show('given-up', run.givenUp);
  show('problem', run.problem);
  showAllowance(run);
  showBackoff(run);
  showRefusal(run);
  drawChart(byId('chart'), run);
  // A screen reader hears the totals once, when the traffic has ended.
  const ended = run.answers.length > 0 && run.waiting === 0 && !streaming;
  show('summary', ended ? `${run.allowed} allowed, ${run.refused} refused.` : '');
}

function showAllowance({ readings, now }) {
  const { limit = 0, remaining = 0, wholeAt = 0 } = readings.at(-1) ?? {};
  const seconds = Math.ceil(wholeAt - now);
  const left = seconds > 0 ? remaining : limit;
  show('remaining', limit ? `${left} of ${limit}` : '–');
  show('reset', seconds > 0 ? `full in ${seconds} s` : '');
  Object.assign(byId('meter'), { max: limit, value: left });
}

function showBackoff({ backoffs }) {
  const last = backoffs.at(-1);
  show(
    'backoff',
    last ? `Last backoff: Retry-After ${last.retryAfter} s + jitter ${last.jitter.toFixed(2)} s` : '',
  );
}

function showRefusal({ url, headers, lastRefusal }) {
  const options = Object.entries(headers).map(([name, value]) => `-H '${name}: ${value}'`);
  show('curl', ['curl -i', ...options, url].join(' '));
  const lines = [...(lastRefusal?.headers ?? [])].map(([name, value]) => `${name}: ${value}`);
  show('status', lastRefusal ? `HTTP ${lastRefusal.status}` : '');
  show('limit-headers', lines.filter((line) => LIMIT_HEADER.test(line)).join('\n'));
  show('other-headers', lines.filter((line) => !LIMIT_HEADER.test(line)).join('\n'));
  show('body', lastRefusal ? indented(lastRefusal.body) : '');
  byId('no-refusal').hidden = lastRefusal !== null;
}

function indented(body) {
  try {
    return JSON.stringify(JSON.parse(body), null, 2);
  } catch {
    return body; // A RejectionHandler may answer in any format.
  }
}
