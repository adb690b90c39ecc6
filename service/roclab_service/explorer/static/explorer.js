import { el, prose } from "./dom.js";
import { fields, resolve, typeName, unfolding } from "./schemas.js";
import { trial } from "./trial.js";

const api = await (await fetch("/openapi.json")).json();
const operations = Object.entries(api.paths).flatMap(([path, { parameters = [], ...methods }]) =>
  Object.entries(methods).map(([method, operation]) => ({
    ...operation,
    path,
    method: method.toUpperCase(),
    parameters: [...parameters, ...(operation.parameters ?? [])],
  })),
);

const badge = ({ method }) => el("span", { className: `method ${method}` }, method);

function links(tag, label) {
  return operations
    .filter((operation) => operation.tags.includes(tag.name))
    .map((operation) => el("a", { href: `#${operation.operationId}` }, badge(operation), label(operation)));
}

function overview() {
  const route = ({ path, summary }) => [el("code", {}, path), el("span", {}, summary)];
  return [
    el("h1", {}, `${api.info.title} ${api.info.version}`),
    prose(api.info.description),
    api.tags.map((tag) =>
      el("section", { className: "routes" }, el("h2", {}, tag.name), prose(tag.description), links(tag, route)),
    ),
  ];
}

function response([status, node]) {
  const { description, content = {} } = resolve(api, node);
  const heading = [el("b", { className: status < 400 ? "good" : "bad" }, status), prose(description)];
  const bodies = () =>
    Object.entries(content).flatMap(([type, { schema }]) => [
      el("small", {}, `${type}: ${typeName(schema)}`),
      ...fields(api, schema),
    ]);
  return el("li", {}, Object.assign(unfolding(heading, bodies), { open: status < 400 }));
}

function reference({ parameters, requestBody, responses }) {
  const asObject = {
    properties: Object.fromEntries(
      parameters.map(({ name, description, schema }) => [name, { description, ...schema }]),
    ),
    required: parameters.filter(({ required }) => required).map(({ name }) => name),
  };
  const bodies = Object.entries(requestBody?.content ?? {});
  return [
    parameters.length && [el("h2", {}, "Parameters"), fields(api, asObject)],
    bodies.map(([type, { schema }]) => [el("h2", {}, `Body as ${type}`), fields(api, schema)]),
    el("h2", {}, "Answers"),
    el("ul", { className: "fields answers" }, Object.entries(responses).map(response)),
  ];
}

function details(operation) {
  return [
    el("h1", {}, operation.summary),
    el("p", { className: "route" }, badge(operation), el("code", {}, operation.path)),
    prose(operation.description),
    el(
      "div",
      { className: "columns" },
      el("section", {}, el("h2", {}, "Try it"), trial(operation)),
      el("section", {}, reference(operation)),
    ),
  ];
}

function show() {
  const operation = operations.find(({ operationId }) => location.hash === `#${operationId}`);
  const main = document.querySelector("main");
  main.replaceChildren(el("article", {}, operation ? details(operation) : overview()));
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === location.hash ? "page" : null;
  }
  main.focus({ preventScroll: true });
  scrollTo(0, 0);
}

const menu = api.tags.map((tag) => el("section", {}, el("h2", {}, tag.name), links(tag, (o) => o.summary)));
document.querySelector("nav").append(...menu);
addEventListener("hashchange", show);
show();
