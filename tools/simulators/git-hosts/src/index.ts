export { GitHost } from './host.ts';
