import { el, pretty } from "./dom.js";

const MOST_SHOWN = 200_000;
const SHOWN_HEADERS = ["Content-Type", "Location", "Retry-After", "X-Request-Id"];
const newestIds = new Map(); // "/v1/jobs" -> the id of the job that was made here last

/** A form that sends one operation and shows its answer. */
export function trial(operation) {
  const inputs = operation.parameters.map((parameter) => [parameter, input(operation, parameter)]);
  const content = operation.requestBody?.content ?? {};
  const json = content["application/json"];
  const editor = json && el("textarea", { value: pretty(json.example ?? {}), spellcheck: false });
  const picker = content["multipart/form-data"] && el("input", { type: "file" });
  const button = el("button", {}, "Send");
  const output = el("div", { className: "answer", role: "status" });

  async function onsubmit(event) {
    event.preventDefault();
    button.disabled = true;
    output.replaceChildren("Waiting for the answer…");
    try {
      const started = performance.now();
      const response = await send(operation, inputs, editor?.value, picker?.files[0]);
      output.replaceChildren(...(await shown(operation, response, started)));
    } catch (error) {
      output.replaceChildren(`The request was not answered: ${error.message}`);
    }
    button.disabled = false;
  }

  return el(
    "form",
    { onsubmit },
    inputs.map(([parameter, control]) => el("label", {}, parameter.name, control)),
    editor && el("label", { className: "wide" }, "Body", editor),
    picker && el("label", { className: "wide" }, "A file, in place of the body's data", picker),
    button,
    output,
  );
}

function input(operation, parameter) {
  const resource = operation.path.split(`/{${parameter.name}}`)[0];
  const known = parameter.in === "path" ? newestIds.get(resource) : "";
  const { default: fallback, enum: choices } = parameter.schema;
  if (parameter.required && choices) {
    return el("select", {}, choices.map((choice) => el("option", {}, choice)));
  }
  return el("input", { value: known ?? "", required: parameter.required, placeholder: fallback ?? "" });
}

function send({ method, path }, inputs, text, file) {
  const query = new URLSearchParams();
  const headers = new Headers();
  for (const [{ in: place, name }, { value }] of inputs) {
    if (place === "path") path = path.replace(`{${name}}`, encodeURIComponent(value));
    else if (value) (place === "query" ? query : headers).set(name, value);
  }
  const key = document.querySelector("#key").value.trim();
  if (key) headers.set("Authorization", `Bearer ${key}`);
  let body = text;
  if (file) {
    body = new FormData();
    body.set("file", file);
    if (text) body.set("spec", JSON.stringify({ ...JSON.parse(text), data: undefined }));
  } else if (text !== undefined) {
    headers.set("Content-Type", "application/json");
  }
  return fetch(`${path}?${query}`, { method, headers, body });
}

async function shown(operation, response, started) {
  const body = await response.blob();
  const milliseconds = Math.round(performance.now() - started);
  const location = response.headers.get("Location");
  if (location) newestIds.set(operation.path, location.split("/").pop());
  const headers = SHOWN_HEADERS.filter((name) => response.headers.has(name));
  return [
    el("b", { className: response.ok ? "good" : "bad" }, `${response.status} ${response.statusText}`),
    el("small", {}, ` in ${milliseconds} ms`),
    el("pre", {}, headers.map((name) => `${name}: ${response.headers.get(name)}`).join("\n")),
    body.size ? await preview(body, response.url) : "",
  ];
}

async function preview(body, url) {
  if (body.type.startsWith("image/")) return el("img", { src: URL.createObjectURL(body), alt: "The plot" });
  if (body.size < MOST_SHOWN && /json|csv|plain/.test(body.type)) {
    const text = await body.text();
    return el("pre", {}, /[/+]json/.test(body.type) ? pretty(JSON.parse(text)) : text);
  }
  const download = new URL(url).pathname.split("/").pop();
  return el("a", { href: URL.createObjectURL(body), download }, `Save ${download}`);
}
