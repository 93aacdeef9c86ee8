import { escapeControls } from "../../common/printable.js";
import { keepBelowNotes, printNote } from "../terminal.js";
import { cutTo, loadWidths, widthOf } from "../widths.js";
import type { Completer } from "./completer.js";
import { Draft, EDITS } from "./draft.js";
import { DraftView } from "./draft-view.js";
import { History } from "./history.js";
import { type Input, isReady, PROMPT } from "./input.js";
import { type Key, Keyboard } from "./keyboard.js";

const MAX_CHOICE_LINES = 12;

/** Lets the user edit a statement of many lines, in colour, with history and completion. */
export class Editor implements Input {
  private readonly keyboard: Keyboard;
  private readonly history = new History();
  private readonly view = new DraftView();
  private readonly draft = new Draft();
  private readonly widths = loadWidths();
  private prompt = PROMPT;
  /** The place in the history of the statement on show, or -1 for the user's own, which is then kept here. */
  private recalled = -1;
  private unsent = "";

  constructor(
    private readonly completer: Completer,
    interrupt: () => boolean,
  ) {
    this.keyboard = new Keyboard(interrupt);
  }

  async read(): Promise<string | null> {
    await this.widths;
    const draw = (): void => this.view.draw(this.prompt, this.draft);
    keepBelowNotes({ erase: () => this.view.erase(), draw });
    process.stderr.on("resize", draw);
    try {
      const text = await this.edit();
      this.view.leave(PROMPT, this.draft);
      if (text !== null) this.history.add(text);
      return text;
    } finally {
      process.stderr.off("resize", draw);
      keepBelowNotes(undefined);
      this.startOver();
    }
  }

  close(): void {
    this.keyboard.close();
  }

  private async edit(): Promise<string | null> {
    const { draft } = this;
    for (;;) {
      let key = await this.nextKey();
      if (key?.name === "ctrl-r") key = await this.search();
      if (key === null || (key.name === "ctrl-d" && draft.text === "")) return null;
      if (key.name === "tab") await this.complete();
      else if (key.name !== "return" && key.name !== "enter") this.press(key);
      else if (isReady(draft.text, draft.text.slice(draft.lineStart))) return draft.text;
      else draft.insert("\n");
    }
  }

  private nextKey(): Promise<Key | null> {
    if (!this.keyboard.hasMore) this.view.draw(this.prompt, this.draft);
    return this.keyboard.next();
  }

  private press({ name, text }: Key): void {
    const { draft, view } = this;
    if (text !== undefined) return draft.insert(text);
    switch (name) {
      case "up":
      case "ctrl-p":
        return draft.moveToLine(-1) ? undefined : this.recall(this.recalled + 1);
      case "down":
      case "ctrl-n":
        return draft.moveToLine(1) ? undefined : this.recall(this.recalled - 1);
      case "ctrl-c":
        view.leave(PROMPT, draft, "^C");
        return this.startOver();
      case "ctrl-l":
        return void process.stderr.write("\x1b[H\x1b[2J");
      case "ctrl-z":
        view.leave(PROMPT, draft);
        return this.keyboard.suspend();
      default:
        return EDITS.get(name)?.(draft);
    }
  }

  private startOver(): void {
    this.draft.set("");
    this.recalled = -1;
  }

  private recall(index: number): void {
    if (index < -1 || index >= this.history.entries.length) return;
    if (this.recalled === -1) this.unsent = this.draft.text;
    this.recalled = index;
    this.draft.set(index === -1 ? this.unsent : this.history.entries[index]);
  }

  /** Searches the history as the user types. Gives the key that ended the search. */
  private async search(): Promise<Key | null> {
    for (let [sought, from] = ["", 0]; ;) {
      const holdsIt = (entry: string, at: number): boolean =>
        at >= from && entry.toLowerCase().includes(sought.toLowerCase());
      const found = this.history.entries.findIndex(holdsIt);
      if (found >= 0 && sought !== "") this.recall(found);
      this.prompt = `${found < 0 ? "not found" : "search"} '${cutTo(30, escapeControls(sought))}'> `;
      const key = await this.nextKey();
      this.prompt = PROMPT;
      if (key?.text !== undefined) sought += key.text;
      else if (key?.name === "backspace") [sought, from] = [[...sought].slice(0, -1).join(""), 0];
      else if (key?.name === "ctrl-r") from = this.recalled + 1;
      else return key;
    }
  }

  /** Fills in what all the choices share, and lists them if that adds nothing. A tab that indents or is pasted stays. */
  private async complete(): Promise<void> {
    const { draft } = this;
    if (this.keyboard.hasMore || /\n\s*$/.test(draft.before)) return draft.insert("\t");
    const { start, choices } = await this.completer.complete(draft.text, draft.cursor);
    if (choices.length === 0) return;
    const shared = choices.reduce(sharedStart);
    if (choices.length === 1 || shared.length > draft.cursor - start) draft.replaceTo(start, shared);
    else printNote(inColumns(choices));
  }
}

function sharedStart(a: string, b: string): string {
  const [mine, theirs] = [[...a], [...b]];
  const end = mine.findIndex((character, at) => character.toLowerCase() !== theirs.at(at)?.toLowerCase());
  return end < 0 ? a : mine.slice(0, end).join("");
}

function inColumns(choices: readonly string[]): string {
  const screenWidth = process.stderr.columns || 80;
  const names = choices.map((choice) => cutTo(screenWidth - 2, escapeControls(choice).replace(/'$/, "")));
  const width = names.reduce((most, name) => Math.max(most, widthOf(name)), 0) + 2;
  const perLine = Math.max(1, Math.floor(screenWidth / width));
  const lines: string[] = [];
  while (names.length > 0 && lines.length < MAX_CHOICE_LINES) {
    const padded = names.splice(0, perLine).map((name) => name + " ".repeat(width - widthOf(name)));
    lines.push(padded.join("").trimEnd());
  }
  return [...lines, ...(names.length > 0 ? [`… and ${names.length} more`] : [])].join("\n");
}
