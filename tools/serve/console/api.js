// Requests to the service.

const timeoutMs = 15000;

let token = "";

/** The service's own reason for a refusal, or status 0 if no reply came. */
export class ApiError extends Error {
  /**
   * @param {number} status
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {string} value */
export function useToken(value) {
  token = value;
}

/**
 * Paths are relative to the page, so that a proxy may put it in a folder.
 * @param {string} method
 * @param {(string | number)[]} path The names after /api/.
 * @param {object} [body]
 */
export async function request(method, path, body) {
  const response = await fetch(["api", ...path].map(encodeURIComponent).join("/"), {
    method,
    headers: {
      Authorization: `Bearer ${token}`,
      ...(body && { "Content-Type": "application/json" }),
    },
    body: body && JSON.stringify(body),
    cache: "no-store",
    signal: AbortSignal.timeout(timeoutMs),
  }).catch(() => {
    throw new ApiError(0, "The computer did not answer, so this may not have been done.");
  });
  if (response.ok) return response;
  const reply = await response.json().catch(() => ({}));
  throw new ApiError(response.status, reply.error ?? `The computer refused (${response.status}).`);
}

/**
 * A URL for a WebSocket or a download, which cannot carry the token.
 * @param {string[]} path The names after /api/.
 */
export async function ticketFor(path) {
  const response = await request("POST", ["tickets"], { path: ["/api", ...path].join("/") });
  return new URL(`.${(await response.json()).url}`, location.href);
}
