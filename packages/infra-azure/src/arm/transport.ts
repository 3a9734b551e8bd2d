import { createHttpHeaders, type HttpClient as Transport } from '@azure/core-rest-pipeline';
import { MIB, requireBoundedJson } from '@pentad/shared-runtime/data';
import type { HttpClient, HttpRequest } from '@pentad/shared-runtime/http';

// A region's SKUs come as one page, which for eastus2 had 2.2 MB in 2023.
const MAX_SKU_BYTES = 16 * MIB;
const MAX_REPLY_BYTES = 4 * MIB;
/** Real replies take more than this for each value, and a value takes far more in memory. */
const BYTES_PER_VALUE = 16;

/** Sends the SDKs' requests through the runtime's client, which knows the proxies and the private authorities. */
export function transportOver(http: HttpClient, subject: string, onlyOrigin?: string): Transport {
  return {
    async sendRequest(request) {
      const { origin, pathname } = new URL(request.url);
      if (onlyOrigin !== undefined && origin !== onlyOrigin) {
        throw new Error(`refusing to send credentials to ${origin}, which is not ${onlyOrigin}`);
      }
      const { 'accept-encoding': unsupported, 'content-length': derived, ...sent } = request.headers.toJSON();
      const isSkus = pathname.endsWith('/skus');
      const reply = await http.send({
        url: request.url,
        subject,
        method: request.method as HttpRequest['method'],
        headers: sent,
        body: typeof request.body === 'string' ? request.body : undefined,
        maxBytes: isSkus ? MAX_SKU_BYTES : MAX_REPLY_BYTES,
        signal: request.abortSignal instanceof AbortSignal ? request.abortSignal : undefined,
      });
      const bodyAsText = reply.body.toString();
      // The job that reads a list of SKUs has limits of its own.
      if (!isSkus || reply.status >= 300) {
        requireBoundedJson(bodyAsText, {
          subject: `the reply for ${subject}`,
          maxValues: MAX_REPLY_BYTES / BYTES_PER_VALUE,
        });
      }
      const headers = createHttpHeaders();
      for (const [name, value] of Object.entries(reply.headers)) headers.set(name, String(value));
      return { request, status: reply.status, headers, bodyAsText };
    },
  };
}
