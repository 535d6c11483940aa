const MAX_ATTEMPTS = 5;
const MAX_RETRY_AFTER_SECONDS = 60;
const FIRST_JITTER_SECONDS = 1;
const MAX_JITTER_SECONDS = 4;

/**
 * Returns the seconds to wait after a request's nth attempt, or null if it should not be retried.
 *
 * Retry-After is the floor, because a sooner retry would be refused. The jitter keeps clients that
 * were refused together from coming back together, and its range doubles with each attempt.
 */
export function retryWait(response, attempt) {
  // A 429 without Retry-After can never pass.
  if (response?.status !== 429 || !response.headers.has('Retry-After')) return null;
  const retryAfter = Number(response.headers.get('Retry-After'));
  const worthWaiting = attempt < MAX_ATTEMPTS && retryAfter <= MAX_RETRY_AFTER_SECONDS;
  if (!worthWaiting) return null;
  const range = Math.min(FIRST_JITTER_SECONDS * 2 ** (attempt - 1), MAX_JITTER_SECONDS);
  return { retryAfter, jitter: Math.random() * range };
}
