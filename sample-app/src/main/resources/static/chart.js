const SPAN_SECONDS = 30;
const TICK_SECONDS = 5;
/** The chart stands still this long after the last answer, once it has shown the refill. */
const IDLE_SECONDS = 20;
const MARGIN = { left: 36, right: 14, top: 22, bottom: 22 };

/** Draws the remaining allowance above, and below it allowed requests up and refused ones down. */
export function drawChart(svg, run) {
  const { width, height } = svg.getBoundingClientRect();
  const now = run.waiting ? run.now : Math.min(run.now, (run.answers.at(-1)?.at ?? 0) + IDLE_SECONDS);
  const start = Math.max(0, now + 1 - SPAN_SECONDS); // Leaves room for the bar of this second.
  const left = MARGIN.left;
  const right = width - MARGIN.right;
  const bottom = height - MARGIN.bottom;
  const divide = height * 0.3;
  const barsTop = divide + 38;
  const frame = { start, now, left, right, x: scale(start, start + SPAN_SECONDS, left, right) };
  svg.replaceChildren(
    ...timeAxis(frame, MARGIN.top, bottom),
    ...backoffs(frame, run.backoffs, barsTop, bottom),
    ...allowance(frame, run.readings, MARGIN.top, divide),
    ...answers(frame, run.answers, barsTop, bottom),
  );
}

function* timeAxis({ start, x }, top, bottom) {
  const first = Math.ceil(start / TICK_SECONDS) * TICK_SECONDS;
  for (let at = first; at <= start + SPAN_SECONDS; at += TICK_SECONDS) {
    yield shape('path', 'grid', { d: `M${x(at)},${top}V${bottom}` });
    yield label('tick', x(at), bottom + 17, `${at} s`);
  }
}

function* backoffs({ start, now, x }, waits, top, bottom) {
  for (const { from, until } of waits.filter((wait) => wait.until > start)) {
    const left = x(Math.max(from, start));
    const width = Math.max(0, x(Math.min(until, now)) - left - 2);
    yield shape('rect', 'backoff', { x: left, y: top, width, height: bottom - top });
  }
}

/** Draws one dot for each reading and nothing between them, where the figure is not known. */
function* allowance({ start, now, left, right, x }, readings, top, bottom) {
  yield label('lane remaining', left, top - 9, '● Remaining, as read from the server');
  yield shape('path', 'axis', { d: `M${left},${bottom}H${right}` });
  const shown = readings.filter(({ at }) => at >= start && at <= now);
  if (shown.length === 0) return;
  const { limit } = shown.at(-1);
  const y = scale(0, limit, bottom, top);
  const points = shown.map(({ at, remaining }) => `${x(at)},${y(remaining)}`);
  yield shape('path', 'remaining dots', { d: points.map((point) => `M${point}h0`).join('') });
  yield label('count', left - 7, top + 4, limit);
  yield label('count', left - 7, bottom + 4, 0);
}

function* answers({ start, left, right, x }, history, top, bottom) {
  const bars = new Map();
  for (const { at, allowed } of history) {
    const from = Math.floor(at);
    if (from < start) continue;
    if (!bars.has(from)) bars.set(from, { allowed: 0, refused: 0 });
    bars.get(from)[allowed ? 'allowed' : 'refused']++;
  }
  const most = Math.max(5, ...[...bars.values()].flatMap(Object.values));
  const middle = (top + bottom) / 2;
  // One request stays visible beside hundreds.
  const pixels = (count) => count && Math.max(3, (count / most) * (middle - top - 1));
  const width = (x(1) - x(0)) * 0.8;
  for (const [from, { allowed, refused }] of bars) {
    const bar = { x: x(from), width, rx: 2 };
    yield shape('rect', 'allowed', { ...bar, y: middle - 1 - pixels(allowed), height: pixels(allowed) });
    yield shape('rect', 'refused', { ...bar, y: middle + 1, height: pixels(refused) });
  }
  yield shape('path', 'axis', { d: `M${left},${middle}H${right}` });
  const title = label('lane', left, top - 9, '');
  title.append(
    shape('tspan', 'allowed', {}, '▲ Allowed'),
    shape('tspan', 'refused', { dx: 10 }, '▼ Refused'),
    shape('tspan', 'unit', { dx: 10 }, 'each second'),
  );
  yield title;
  if (bars.size === 0) {
    yield label('hint', (left + right) / 2, middle - 14, 'Send a burst or start a stream');
    return;
  }
  yield label('count', left - 7, top + 5, most);
  yield label('count', left - 7, middle + 4, 0);
  yield label('count', left - 7, bottom + 2, most);
}

function scale(fromValue, toValue, fromPixel, toPixel) {
  return (value) => fromPixel + ((value - fromValue) / (toValue - fromValue)) * (toPixel - fromPixel);
}

function label(className, x, y, text) {
  return shape('text', className, { x, y }, text);
}

function shape(tag, className, attributes, text = '') {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries({ class: className, ...attributes })) {
    element.setAttribute(name, value);
  }
  element.textContent = text;
  return element;
}
