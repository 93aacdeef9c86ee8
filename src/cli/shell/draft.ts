import { graphemesOf } from "../widths.js";

/** Looking this far to either side finds the edge of any character that people use. */
const GRAPHEME_REACH = 32;

/** The text that is being typed, which may have several lines, and the cursor's offset in it. */
export class Draft {
  text = "";
  cursor = 0;
  private lastCut = "";

  get before(): string {
    return this.text.slice(0, this.cursor);
  }

  get after(): string {
    return this.text.slice(this.cursor);
  }

  get previous(): number {
    return this.cursor - (graphemesOf(this.before.slice(-GRAPHEME_REACH)).at(-1)?.length ?? 0);
  }

  get next(): number {
    return this.cursor + (graphemesOf(this.after.slice(0, GRAPHEME_REACH)).at(0)?.length ?? 0);
  }

  get lineStart(): number {
    return this.before.lastIndexOf("\n") + 1;
  }

  get lineEnd(): number {
    return `${this.text}\n`.indexOf("\n", this.cursor);
  }

  get wordStart(): number {
    return this.cursor - /(?<=([\p{L}\p{N}_]*[^\p{L}\p{N}_]*))$/u.exec(this.before)![1].length;
  }

  get wordEnd(): number {
    return this.cursor + /^[^\p{L}\p{N}_]*[\p{L}\p{N}_]*/u.exec(this.after)![0].length;
  }

  set(text: string): void {
    [this.text, this.cursor] = [text, text.length];
  }

  /** Replaces what lies between the cursor and `offset`. */
  replaceTo(offset: number, text: string): void {
    const [start, end] = [Math.min(offset, this.cursor), Math.max(offset, this.cursor)];
    this.text = this.text.slice(0, start) + text + this.text.slice(end);
    this.cursor = start + text.length;
  }

  insert(text: string): void {
    this.replaceTo(this.cursor, text);
  }

  cutTo(offset: number): void {
    this.lastCut = this.text.slice(Math.min(offset, this.cursor), Math.max(offset, this.cursor));
    this.replaceTo(offset, "");
  }

  pasteCut(): void {
    this.insert(this.lastCut);
  }

  /** Keeps the column as far as it can. Says whether there was such a line. */
  moveToLine(step: 1 | -1): boolean {
    const column = graphemesOf(this.text.slice(this.lineStart, this.cursor)).length;
    const inside = step < 0 ? this.lineStart - 1 : this.lineEnd + 1;
    if (inside < 0 || inside > this.text.length) return false;
    this.cursor = inside;
    const line = graphemesOf(this.text.slice(this.lineStart, this.lineEnd));
    this.cursor = this.lineStart + line.slice(0, column).join("").length;
    return true;
  }
}

type Edit = (draft: Draft) => void;

type Place = "previous" | "next" | "lineStart" | "lineEnd" | "wordStart" | "wordEnd";

const moveTo =
  (place: Place): Edit =>
  (draft) =>
    void (draft.cursor = draft[place]);

const BINDINGS: readonly [keys: string, edit: Edit][] = [
  ["left ctrl-b", moveTo("previous")],
  ["right ctrl-f", moveTo("next")],
  ["home ctrl-a", moveTo("lineStart")],
  ["end ctrl-e", moveTo("lineEnd")],
  ["ctrl-left alt-left alt-b", moveTo("wordStart")],
  ["ctrl-right alt-right alt-f", moveTo("wordEnd")],
  ["backspace ctrl-h", (draft) => draft.replaceTo(draft.previous, "")],
  ["delete ctrl-d", (draft) => draft.replaceTo(draft.next, "")],
  ["ctrl-w alt-backspace", (draft) => draft.cutTo(draft.wordStart)],
  ["alt-d", (draft) => draft.cutTo(draft.wordEnd)],
  ["ctrl-u", (draft) => draft.cutTo(draft.lineStart)],
  ["ctrl-k", (draft) => draft.cutTo(draft.lineEnd)],
  ["ctrl-y", (draft) => draft.pasteCut()],
  ["alt-return", (draft) => draft.insert("\n")],
];

/** What the keys do that only change the draft. */
export const EDITS: ReadonlyMap<string, Edit> = new Map(
  BINDINGS.flatMap(([keys, edit]) => keys.split(" ").map((key) => [key, edit] as const)),
);
