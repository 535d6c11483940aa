/** Explains the totals that a reader could not work out from the limit alone. */
export function explain(run) {
  const allowance = run.lastLimit?.allowance;
  return [
    run.usedBefore > 0 &&
      (run.started
        ? `Earlier requests had already used ${run.usedBefore} of the allowance.`
        : `The server still counts ${run.usedBefore} from earlier requests. Clear resets only this page.`),
    run.allowed > allowance &&
      `More than ${allowance} were allowed, because some of the allowance came back in the meantime.`,
    run.retries > 0 && `The polite client retried ${run.retries} of the refusals.`,
    run.notSent > 0 && `${run.notSent} never left the page, because they were stopped or too many were waiting.`,
    run.failed > 0 && `${run.failed} got an error or no answer, and the server may have counted them.`,
  ]
    .filter(Boolean)
    .join(' ');
}
