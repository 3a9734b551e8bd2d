export { basicAuthorization, joinHostPort } from '../http/address.ts';
export { limitSize, readLimited } from '../http/body.ts';
export { HttpClient, type HttpClientOptions, type HttpRequest, type HttpResponse } from '../http/http-client.ts';
export type { TlsSettings } from '../http/pool.ts';
export type { Environment } from '../http/proxy.ts';
