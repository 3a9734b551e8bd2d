export type { Image } from './container.ts';
export { Kubelet, type KubeletOptions } from './kubelet.ts';
export type { PodWorker } from './pod-worker.ts';
