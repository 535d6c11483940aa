import { setText, show, timeOrDate } from './text.js';

/** Lists each of the caller's limits, and marks those of the chosen policy. */
export function showUsage(usage, chosenPolicy) {
  show('caller', describeCaller(usage));
  const limits = usage?.limits ?? [];
  const body = document.getElementById('limits');
  while (body.rows.length > limits.length) body.deleteRow(-1);
  limits.forEach((limit, index) => {
    const row = body.rows[index] ?? body.insertRow();
    row.classList.toggle('chosen', limit.policy === chosenPolicy);
    cellsOf(limit).forEach((text, column) => setText(row.cells[column] ?? row.insertCell(), text));
  });
}

function describeCaller(usage) {
  if (!usage) return 'The usage is not known.';
  const estimate = usage.estimated ? ' The figures are estimates while Redis is down.' : '';
  return `The server counts you as ${usage.caller}, in the ${usage.tier} tier.${estimate}`;
}

function cellsOf({ policy, limit, used, overage, remaining, resetsAt }) {
  return [
    policy,
    limit,
    overage > 0 ? `${used} (${overage} over)` : used,
    remaining,
    used > 0 && resetsAt ? timeOrDate(resetsAt) : '–',
  ];
}
