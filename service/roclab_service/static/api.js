// Calls to the service's public API. A call outlasts a lost network and a missing key.
import { changed } from "./updates.js";

const PASSING = [429, 502, 503, 504];
const RETRY_SECONDS = 2;

/** An error in the shape of the API's problem documents. */
export class Problem extends Error {
  constructor({ detail, status, errors = [] }) {
    super(detail);
    Object.assign(this, { status, errors });
  }
}

export const access = { key: "", isNeeded: false, isRefused: false };

/** For each call that waits to be sent again, why. */
export const delays = new Map();

const wakeUps = new EventTarget();
const wake = () => wakeUps.dispatchEvent(new Event("wake"));
addEventListener("online", wake);

export function useKey(key) {
  // A header could not carry any other characters.
  Object.assign(access, { key: key.trim().replace(/[^ -~]/g, "?"), isRefused: false });
  wake();
  changed();
}

/** The body of the answer, as a Blob. It is asked for again and again while `isWanted()`. */
export async function call(path, { isWanted = () => true, ...options } = {}) {
  const ticket = {};
  try {
    while (isWanted()) {
      const { body, delay, seconds } = await attempt(path, options);
      if (body) return body;
      if (delay) delays.set(ticket, delay);
      changed();
      await new Promise((resume) => {
        wakeUps.addEventListener("wake", resume, { once: true });
        if (seconds) setTimeout(resume, 1000 * seconds);
      });
    }
    throw new Problem({ detail: "The choices have changed since this was asked for." });
  } finally {
    if (delays.delete(ticket)) changed();
  }
}

export const read = async (path, options) => JSON.parse(await (await call(path, options)).text());

/** The options that post a spec with its tables, which are lists of Files by their part's name. */
export function upload(spec, parts) {
  const body = new FormData();
  body.append("spec", JSON.stringify(spec));
  for (const [part, files] of Object.entries(parts)) files.forEach((one) => body.append(part, one));
  return { method: "POST", body };
}

async function attempt(path, options) {
  const { key } = access;
  const headers = { ...options.headers, ...(key && { Authorization: `Bearer ${key}` }) };
  let response, body;
  try {
    response = await fetch(path, { ...options, headers, cache: "no-store" });
    body = await response.blob();
  } catch {
    return { delay: "The service cannot be reached.", seconds: RETRY_SECONDS };
  }
  const { ok, status } = response;
  if (ok) return { body };
  if (status === 401) {
    if (key !== access.key) return attempt(path, options);
    Object.assign(access, { isNeeded: true, isRefused: true });
    return {};
  }
  const isProblem = body.type.includes("problem+json");
  const fromProxy = { detail: `The service answered ${status}.`, status };
  const problem = new Problem(isProblem ? JSON.parse(await body.text()) : fromProxy);
  if (!PASSING.includes(status)) throw problem;
  const seconds = Number(response.headers.get("Retry-After")) || RETRY_SECONDS;
  return { delay: problem.message, seconds };
}
