import { el, prose } from "./dom.js";

const BOUNDS = {
  minimum: "≥",
  exclusiveMinimum: ">",
  maximum: "≤",
  exclusiveMaximum: "<",
  minItems: "items ≥",
  maxItems: "items ≤",
  maxLength: "length ≤",
  default: "default",
};

/** Follow a reference into the description. */
export function resolve(api, node) {
  return node.$ref ? node.$ref.split("/").slice(1).reduce((at, key) => at[key], api) : node;
}

/** A schema's type in a few words: "Marker[]", "number | null". */
export function typeName(schema) {
  if (schema.$ref) return schema.$ref.split("/").pop();
  if (schema.anyOf) return schema.anyOf.map(typeName).join(" | ");
  if (schema.enum) return schema.enum.map((choice) => JSON.stringify(choice)).join(" | ");
  const name = (type) => {
    if (type === "array") return `${typeName(schema.items).replace(/.* \| .*/, "($&)")}[]`;
    if (schema.additionalProperties && type === "object") {
      return `{name: ${typeName(schema.additionalProperties)}}`;
    }
    return (type === "string" && schema.format) || type;
  };
  return [schema.type ?? "any"].flat().map(name).join(" | ");
}

/** The keys of the objects that a schema holds, each unfolding on demand. */
export function fields(api, schema) {
  return objectsIn(api, schema).map((object) =>
    el(
      "ul",
      { className: "fields" },
      Object.entries(object.properties).map(([name, member]) =>
        el("li", {}, field(api, name, member, object.required?.includes(name))),
      ),
    ),
  );
}

function objectsIn(api, node) {
  const schema = resolve(api, node);
  if (schema.properties) return [schema];
  const inner = schema.anyOf ?? [schema.items, schema.additionalProperties].filter(Boolean);
  return inner.flatMap((member) => objectsIn(api, member));
}

function field(api, name, schema, required) {
  const bounds = Object.entries(BOUNDS)
    .filter(([keyword]) => keyword in schema)
    .map(([keyword, word]) => `${word} ${JSON.stringify(schema[keyword])}`);
  const heading = [
    el("b", {}, name),
    el("span", { className: "type" }, typeName(schema)),
    el("small", {}, [required && "required", ...bounds].filter(Boolean).join(", ")),
    prose(schema.description ?? resolve(api, schema).description),
  ];
  return objectsIn(api, schema).length ? unfolding(heading, () => fields(api, schema)) : heading;
}

export function unfolding(heading, content) {
  const details = el("details", {}, el("summary", {}, heading));
  details.addEventListener("toggle", () => details.append(...content()), { once: true });
  return details;
}
