import { Client } from './client.js';
import { showResults } from './results.js';
import { Run } from './run.js';
import { show } from './text.js';
import { showUsage } from './usage-table.js';
import { UsagePoller } from './usage.js';

const REDRAW_MILLIS = 100;

const { targets, traffic } = document.forms;
const { size, rate, burst, stream, polite } = traffic.elements;
const stop = document.getElementById('stop');

let run;
let client;
let poller;
let streamTimer = null;

function startRun() {
  const choice = targets.querySelector(':checked');
  run?.abort();
  poller?.stop();
  run = new Run(choice.dataset);
  poller = new UsagePoller(run.headers, run.recordUsage.bind(run));
  poller.start();
  stopStream();
  show('title', choice.parentElement.querySelector('span').textContent);
  show('about', choice.dataset.about);
}

function replaceClient() {
  client?.stop();
  client = new Client(run, polite.checked);
}

async function sendBurst() {
  revealResults();
  await Promise.all(Array.from({ length: size.valueAsNumber }, () => client.request()));
  poller.refresh();
}

function startStream() {
  revealResults();
  continueStream();
}

function continueStream() {
  client.request();
  streamTimer = setTimeout(continueStream, 1000 / rate.valueAsNumber);
}

function stopStream() {
  clearTimeout(streamTimer);
  streamTimer = null;
  replaceClient();
}

function stopAll() {
  stopStream();
  run.abort();
}

/** On a small screen, the results are below the controls. */
function revealResults() {
  document.getElementById('outcome').scrollIntoView({ block: 'nearest' });
}

function redraw() {
  const streaming = streamTimer !== null;
  show('size-value', size.value);
  show('rate-value', rate.value);
  show('stream', streaming ? 'Stop stream' : 'Start stream');
  stream.classList.toggle('running', streaming);
  stop.disabled = !streaming && run.waiting === 0;
  showResults(run, poller, streaming);
  showUsage(poller.usage, run.policy);
}

function on(element, event, action) {
  element.addEventListener(event, () => {
    action();
    redraw();
  });
}

on(targets, 'change', startRun);
on(document.getElementById('clear'), 'click', startRun);
on(burst, 'click', sendBurst);
on(stream, 'click', () => (streamTimer === null ? startStream() : stopStream()));
on(stop, 'click', stopAll);
on(polite, 'change', replaceClient);

startRun();
redraw();
setInterval(redraw, REDRAW_MILLIS);
