/** The character classes of Java's regular expressions, spelled for JavaScript's `v` flag. */

const SPACE = "[\\t-\\r ]";
const HORIZONTAL_SPACE = "[ \\t\\xa0\\u1680\\u180e\\u2000-\\u200a\\u202f\\u205f\\u3000]";
export const VERTICAL_SPACE = "[\\n-\\r\\x85\\u2028\\u2029]";

const SHORTHANDS = new Map([
  ["d", "[0-9]"],
  ["w", "[0-9A-Za-z_]"],
  ["s", SPACE],
  ["h", HORIZONTAL_SPACE],
  ["v", VERTICAL_SPACE],
]);

const UNICODE_SHORTHANDS = new Map([
  ...SHORTHANDS,
  ["d", "\\p{Nd}"],
  ["w", "[\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}\\p{Join_Control}]"],
  ["s", "\\p{White_Space}"],
]);

/** What `\d` and its kin stand for. An upper-case letter negates. */
export function shorthandClass(letter: string, unicode: boolean): string | undefined {
  const members = (unicode ? UNICODE_SHORTHANDS : SHORTHANDS).get(letter.toLowerCase());
  return members && (letter === letter.toLowerCase() ? members : `[^${members}]`);
}

const NAMED = new Map([
  ["Lower", "[a-z]"],
  ["Upper", "[A-Z]"],
  ["ASCII", "\\p{ASCII}"],
  ["Alpha", "[A-Za-z]"],
  ["Digit", "[0-9]"],
  ["Alnum", "[0-9A-Za-z]"],
  ["Punct", "[\\x21-\\x2f\\x3a-\\x40\\x5b-\\x60\\x7b-\\x7e]"],
  ["Graph", "[\\x21-\\x7e]"],
  ["Print", "[\\x20-\\x7e]"],
  ["Blank", "[ \\t]"],
  ["Cntrl", "[\\x00-\\x1f\\x7f]"],
  ["XDigit", "[0-9A-Fa-f]"],
  ["Space", SPACE],
  ["javaLowerCase", "\\p{Lowercase}"],
  ["javaUpperCase", "\\p{Uppercase}"],
  ["javaLetter", "\\p{L}"],
  ["javaDigit", "\\p{Nd}"],
  ["javaLetterOrDigit", "[\\p{L}\\p{Nd}]"],
  ["IsDigit", "\\p{Nd}"],
  ["IsWhiteSpace", "\\p{White_Space}"],
]);

/** What `\p{name}` stands for. */
export function namedClass(name: string, ignoresCase: boolean): string | undefined {
  if (ignoresCase && /^(Lower|Upper)$/.test(name)) return NAMED.get("Alpha");
  if (ignoresCase && /^(Is)?L[lut]$/.test(name)) return "\\p{LC}";
  const bare = name.replace(/^Is/, "");
  return (
    NAMED.get(name) ?? [`\\p{${bare}}`, `\\p{Script=${bare}}`, `\\p{${name.replace(/^script/, "sc")}}`].find(exists)
  );
}

function exists(property: string): boolean {
  try {
    new RegExp(property, "u");
    return true;
  } catch {
    return false;
  }
}
