const CODES = { bold: 1, faint: 90, red: 31, green: 32, yellow: 33, magenta: 35, cyan: 36 } as const;

export type Color = keyof typeof CODES;

export type Paint = (color: Color, text: string) => string;

/** Colours text only for a terminal that shows colours, and not if NO_COLOR is set. */
export function painterFor(stream: NodeJS.WriteStream): Paint {
  const isColored = stream.isTTY && process.env.TERM !== "dumb" && !process.env.NO_COLOR;
  return (color, text) => (isColored && text !== "" ? `\x1b[${CODES[color]}m${text}\x1b[0m` : text);
}
