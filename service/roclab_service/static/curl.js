// A request as a command for a POSIX shell.

const FIRST_FREE_DESCRIPTOR = 3;

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

/** A file goes by its name, and pasted text in a here-document. The key itself is never shown. */
export function curlCommand({ spec, tables }, needsKey) {
  const documents = [];
  const forms = Object.entries(tables).map(([part, table]) => {
    if (table instanceof File) {
      return `-F ${quoted(`${part}=@"./${table.name.replace(/["\\]/g, "\\$&")}"`)}`;
    }
    const descriptor = FIRST_FREE_DESCRIPTOR + documents.length;
    const longestRun = (table.match(/END_*/g) ?? []).reduce(
      (most, run) => Math.max(most, run.length - 2),
      0,
    );
    const end = `END${"_".repeat(longestRun)}`;
    documents.push(table.replace(/\n?$/, "\n") + end);
    return `-F ${part}=@/dev/fd/${descriptor} ${descriptor}<<'${end}'`;
  });
  const words = [
    `curl ${quoted(`${location.origin}/v1/jobs?wait=60`)}`,
    needsKey && '-H "Authorization: Bearer $ROCLAB_API_KEY"',
    `--form-string ${quoted(`spec=${JSON.stringify(spec)}`)}`,
    ...forms,
  ];
  return [words.filter(Boolean).join(" \\\n  "), ...documents, ""].join("\n");
}
