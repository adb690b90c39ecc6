// Values inside nested objects, addressed as in "long/window/anchor".

export const isObject = (value) => value?.constructor === Object;

export const valueAt = (data, path) =>
  path.split("/").reduce((inner, key) => (isObject(inner) ? inner[key] : undefined), data);

/** Setting `undefined` removes the key, and with it each object that this leaves empty. */
export function setAt(data, path, value) {
  const [key, ...rest] = path.split("/");
  if (rest.length) {
    if (value === undefined && !isObject(data[key])) return;
    const inner = isObject(data[key]) ? data[key] : {};
    setAt(inner, rest.join("/"), value);
    value = Object.keys(inner).length ? inner : undefined;
  }
  if (value === undefined) delete data[key];
  else data[key] = value;
}

/** The path of each value that is not an object with further keys. */
export const leaves = (data) =>
  Object.entries(data).flatMap(([key, value]) =>
    isObject(value) && Object.keys(value).length ? leaves(value).map((p) => `${key}/${p}`) : [key],
  );

export const isWithin = (path, outer) => path === outer || path.startsWith(`${outer}/`);

/** Many keys of a spec take one value or a list. */
export const listOf = (value) => (value === undefined || isObject(value) ? [] : [value].flat());
