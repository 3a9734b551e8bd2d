import type { Job } from '@pentad/shared-runtime';
import { parseExactJson } from '../api/exact-json.ts';
import { DOLLAR_BRACES, renderTemplate } from './render.ts';
import { isMap } from './values.ts';

const SMALL_LENGTH = 16_384;
const SMALL_SOURCE_LENGTH = 1024;
/** An action that only prints a field. */
const FIELD = /\$\{\{-? *(\.\w+)+ *-?\}\}/g;

/** Renders the templates of health checks and webhooks, which the controller itself has to evaluate. */
export const renderJob: Job<{ source: string; json: string }, string> = {
  name: 'rendering a template',
  isSmall: ({ source, json }) =>
    json.length <= SMALL_LENGTH &&
    source.length <= SMALL_SOURCE_LENGTH &&
    !source.replace(FIELD, '').includes(DOLLAR_BRACES.left),
  run({ source, json }) {
    const data = parseExactJson(json);
    if (!isMap(data)) throw new Error('the reply is not a JSON object');
    // No URL or message needs more, and the text goes back to the controller.
    return renderTemplate(source, data, DOLLAR_BRACES).slice(0, 65_536);
  },
};
