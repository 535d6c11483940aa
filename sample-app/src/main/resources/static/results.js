import { drawChart } from './chart.js';
import { explain } from './explanation.js';
import { show, timeOrDate } from './text.js';
import { tightestLimit } from './usage.js';

const LIMIT_HEADER = /^(retry-after|x-ratelimit-)/;

const byId = (id) => document.getElementById(id);

export function showResults(run, poller, streaming) {
  show('allowed', run.allowed);
  show('refused', run.refused);
  show('waiting', run.waiting);
  show('not-sent', run.notSent);
  show('problem', poller.problem || run.problem);
  show('explanation', explain(run));
  showAllowance(tightestLimit(poller.usage, run.policy), run.unit);
  showBackoff(run);
  showRefusal(run);
  drawChart(byId('chart'), run);
  // A screen reader hears the totals once, when the traffic has ended.
  const ended = run.answers.length > 0 && run.waiting === 0 && !streaming;
  show('summary', ended ? `${run.allowed} allowed, ${run.refused} refused.` : '');
}

function showAllowance({ allowance = 0, used = 0, remaining = 0, resetsAt } = {}, unit) {
  show('unit', unit);
  show('remaining', allowance ? `${remaining} of ${allowance}` : '–');
  show('reset', used > 0 && resetsAt ? `full by ${timeOrDate(resetsAt)}` : '');
  Object.assign(byId('meter'), { max: allowance, value: remaining });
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
