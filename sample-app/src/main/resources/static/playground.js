import { Client } from './client.js';
import { show, showResults } from './results.js';
import { Run } from './run.js';

const REDRAW_MILLIS = 100;

const { targets, traffic } = document.forms;
const { size, rate, burst, stream, polite } = traffic.elements;

let run;
let client;
let streamTimer = null;

function startRun() {
  const choice = targets.querySelector(':checked');
  run = new Run(choice.dataset);
  stopStream();
  show('title', choice.parentElement.querySelector('span').textContent);
  show('about', choice.dataset.about);
}

function replaceClient() {
  client?.stop();
  client = new Client(run, polite.checked);
}

function sendBurst() {
  for (let i = 0; i < size.valueAsNumber; i++) client.request();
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

function redraw() {
  const streaming = streamTimer !== null;
  show('size-value', size.value);
  show('rate-value', rate.value);
  show('stream', streaming ? 'Stop stream' : 'Start stream');
  stream.classList.toggle('running', streaming);
  showResults(run, streaming);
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
on(stream, 'click', () => (streamTimer === null ? continueStream() : stopStream()));
on(polite, 'change', replaceClient);

startRun();
redraw();
setInterval(redraw, REDRAW_MILLIS);
