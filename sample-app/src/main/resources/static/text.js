const TIME = new Intl.DateTimeFormat('en', { timeStyle: 'medium', hourCycle: 'h23' });
const DATE = new Intl.DateTimeFormat('en', { month: 'short', day: 'numeric' });

/** Leaves an unchanged text alone, so that it stays selected and is not announced again. */
export function setText(element, value) {
  if (element.textContent !== String(value)) element.textContent = value;
}

export function show(id, value) {
  setText(document.getElementById(id), value);
}

/** Gives the local time of an instant that is today, and the date of any other. */
export function timeOrDate(instant) {
  const date = new Date(instant);
  return (date.toDateString() === new Date().toDateString() ? TIME : DATE).format(date);
}
