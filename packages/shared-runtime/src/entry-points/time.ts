export { backoffDelay } from '../base/backoff.ts';
export { pause, sleep, systemClock, timestamp, type Clock, type Timer } from '../base/clock.ts';
export { abortable, deadline, TimeoutError, whenAborted } from '../base/deadline.ts';
export { formatDuration, parseDuration } from '../base/duration.ts';
export { KeyedLock } from '../base/keyed-lock.ts';
export { RateLimiter } from '../base/rate-limiter.ts';
