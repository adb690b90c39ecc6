// A request as a command for a POSIX shell.

const FIRST_FREE_DESCRIPTOR = 3;

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** A terminal would act on a pasted tab or control character, so `printf` makes them. */
function printed(text) {
  const escape = (character) =>
    ({ "\\": "\\\\", "\t": "\\t" })[character] ??
    `\\0${character.charCodeAt(0).toString(8).padStart(3, "0")}`;
  const lines = text.replace(/\n$/, "").split("\n");
  const words = lines.map((line) => quoted(line.replace(/[\\\0-\x1f\x7f]/g, escape)));
  return ["printf '%b\\n'", ...words].join(" \\\n  ");
}

/** A file goes by its name, and typed text through a pipe. The key itself is never shown. */
export function curlCommand({ spec, files, texts }, needsKey) {
  const piped = Object.keys(texts).filter((part) => texts[part]);
  const descriptor = (part) => FIRST_FREE_DESCRIPTOR + piped.indexOf(part);
  const forms = Object.entries(files).flatMap(([part, list]) =>
    texts[part]
      ? `-F ${part}=@/dev/fd/${descriptor(part)}`
      : list.map(({ name }) => `-F ${quoted(`${part}=@"./${name.replace(/["\\]/g, "\\$&")}"`)}`),
  );
  const words = [
    `curl ${quoted(`${location.origin}/v1/jobs?wait=60`)}`,
    needsKey && '-H "Authorization: Bearer $ROCLAB_API_KEY"',
    `--form-string ${quoted(`spec=${JSON.stringify(spec)}`)}`,
    ...forms,
  ];
  const feed = (inner, part) => `${printed(texts[part])} |\n{ ${inner}; } ${descriptor(part)}<&0`;
  return `${piped.reduceRight(feed, words.filter(Boolean).join(" \\\n  "))}\n`;
}
