// What `@jest/globals` gives to the test file that is running.
export let afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, jest, test;

export function bind(globals) {
  ({ afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, jest, test } = globals);
}
