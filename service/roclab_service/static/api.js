// Calls to the service's public API.

/** An error in the shape of the API's problem documents. */
export class Problem extends Error {
  constructor({ detail, status = 0, errors = [] }) {
    super(detail);
    Object.assign(this, { status, errors });
  }
}

export const access = { key: "", onRefusal: () => {} };

export async function call(path, options = {}) {
  const key = access.key.replace(/[^ -~]/g, "?"); // a header could not carry anything else
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(path, { ...options, headers }).catch(() => {
    const detail = options.body
      ? "The service cannot be reached, or the file has changed since you chose it."
      : "The service cannot be reached.";
    throw new Problem({ detail });
  });
  if (response.ok) return response;
  if (response.status === 401) access.onRefusal();
  const fromProxy = { detail: `The service answered ${response.status}.`, status: response.status };
  throw new Problem(await response.json().catch(() => fromProxy));
}

export const read = async (path, options) => (await call(path, options)).json();

/** Post a spec with its tables, which are Blobs or text by the name of their part. */
export function post(path, { spec, tables }) {
  const body = new FormData();
  body.append("spec", JSON.stringify(spec));
  for (const [part, table] of Object.entries(tables)) body.append(part, new Blob([table]), part);
  return read(path, { method: "POST", body });
}

/** Goes through even as the page closes. What it fails to erase expires by itself. */
export function erase(path) {
  return call(path, { method: "DELETE", keepalive: true }).catch(() => {});
}

/** How the service reads a table. The dataset that it takes to find out is erased at once. */
export async function describe(table, fileOptions) {
  const dataset = await post("/v1/datasets", { spec: fileOptions, tables: { file: table } });
  erase(`/v1/datasets/${dataset.id}`);
  return dataset;
}
