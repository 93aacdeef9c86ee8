// Writes YAML that every reader takes for the same data. Whatever text could be mistaken for more is quoted.

const PLAIN = /^(?!(y|n|yes|no|on|off|true|false|null)$)([a-z/][\w./=-]*|--?[a-z][\w-]*)$/i;
/** What YAML forbids unescaped, or takes for a line break. */
const SPECIAL = /[^\t\n\x20-\x7e\xa0-\u2027\u202a-\ufefe\uff00-\ufffd]/g;

export function toYaml(value: object): string {
  return `${linesOf(value).join("\n")}\n`;
}

function linesOf(collection: object): string[] {
  if (Array.isArray(collection)) {
    return collection.flatMap((item: unknown) => {
      const [first, ...rest] = isFilled(item) ? linesOf(item) : scalar(item);
      return [`- ${first}`, ...rest.map(indent)];
    });
  }
  return Object.entries(collection).flatMap(([key, value]: [string, unknown]) => {
    if (value === undefined) return [];
    if (isFilled(value)) return [`${inline(key)}:`, ...linesOf(value).map(indent)];
    const [first, ...rest] = scalar(value);
    return [`${inline(key)}: ${first}`, ...rest.map(indent)];
  });
}

function scalar(value: unknown): string[] {
  if (typeof value !== "string") return [JSON.stringify(value)];
  // A block keeps a script readable. Its indentation is taken from its first line, and it ends in one line break.
  const fitsBlock = /^\S/.test(value) && /\S\n$/.test(value) && value.search(SPECIAL) < 0;
  return fitsBlock ? ["|", ...value.slice(0, -1).split("\n")] : [inline(value)];
}

function inline(text: string): string {
  if (PLAIN.test(text)) return text;
  return JSON.stringify(text).replace(SPECIAL, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function isFilled(value: unknown): value is object {
  return typeof value === "object" && value !== null && Object.keys(value).length > 0;
}

function indent(line: string): string {
  return line === "" ? line : `  ${line}`;
}
