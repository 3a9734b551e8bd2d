import path from 'node:path';

/** The folder that a jest run keeps compiled code in. The demo, the soak and the benchmark have none. */
export const CODE_CACHE = process.env.PENTAD_CODE_CACHE;

/** What runs a bundle: in a jest run, Node with that cache, and elsewhere Node as it is. */
export const QUICK_NODE = CODE_CACHE === undefined ? process.execPath : path.join(CODE_CACHE, 'node');
