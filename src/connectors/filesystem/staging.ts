// A batch writes into a hidden folder inside its table's, and publishes by renaming. The renames are listed in that folder
// first, so that whoever comes next can undo those of a process that died among them.
import * as fs from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { DataError, JobError, messageOf } from "../../common/errors.js";
import { ownerOf, ownerSuffix } from "../../common/leftovers.js";
import { isMissing, makeFolderNow, syncNow, writeWholeNow } from "../../common/local-files.js";
import { fateOf } from "../../common/processes.js";

const PREFIX = ".staging-";
const JOURNAL = "_moves";
const VERSION = 1;
/** How long a reader waits for another process's renames. */
const WAIT_MS = 2000;
const POLL_MS = 10;
/** A process that cannot be looked up counts as dead once its renames have taken this long. */
const ABANDONED_MS = 10 * 60_000;

/** Between a name in the staging folder and a path in the table's: `out` of the table if it is being replaced. */
export interface Move {
  readonly staged: string;
  readonly visible: string;
  readonly direction: "in" | "out";
}

/** This process's own staging folders, which it could not put in order at the time. */
const givenUp = new Set<string>();

export function stagingFolder(root: string, id: string): string {
  return join(root, `${PREFIX}${id}${ownerSuffix()}`);
}

/** Makes all of the moves or none. It is synchronous, so no other statement of this process sees it half done. */
export function moveAll(staging: string, moves: readonly Move[]): void {
  let done = 0;
  try {
    if (moves.length > 1) writeWholeNow(join(staging, JOURNAL), JSON.stringify({ version: VERSION, moves }));
    for (; done < moves.length; done++) {
      const [from, to] = endsOf(staging, moves[done]);
      makeFolderNow(dirname(to));
      fs.renameSync(from, to);
    }
  } catch (error) {
    try {
      undo(staging, moves.slice(0, done));
      fs.rmSync(join(staging, JOURNAL), { force: true });
    } catch {
      givenUp.add(staging);
      throw new JobError(
        `Cannot publish the output: ${messageOf(error)}. Keep ${staging}: the next statement that uses the table ` +
          "restores its former files from there.",
      );
    }
    throw new JobError(`Cannot publish the output, so the table is unchanged: ${messageOf(error)}`);
  }
}

/** Unless it still holds files that belong in the table. Cleaning up must neither fail a statement nor hide its error. */
export async function removeStaging(staging: string): Promise<void> {
  if (givenUp.has(staging)) return;
  try {
    await fs.promises.rm(join(staging, JOURNAL), { force: true });
    await fs.promises.rm(staging, { recursive: true, force: true, maxRetries: 3 });
  } catch {
    givenUp.add(staging);
  }
}

/** The names in a folder, once no batch has half published there. Clears away what killed ones left. */
export function settledNames(folder: string): string[] {
  const names = fs.readdirSync(folder);
  const stagings = names.filter((name) => name.startsWith(PREFIX) && ownerOf(name) !== undefined);
  for (const name of stagings) settle(join(folder, name));
  return stagings.length === 0 ? names : fs.readdirSync(folder);
}

function settle(staging: string): void {
  const owner = ownerOf(staging)!;
  for (const endMs = performance.now() + WAIT_MS; ; pause()) {
    if (fs.lstatSync(staging, { throwIfNoEntry: false })?.isDirectory() !== true) return;
    const journal = unfinishedJournal(staging);
    const fate = givenUp.has(staging) ? "dead" : fateOf(owner);
    if (journal === null) return fate === "dead" ? removeQuietly(staging) : undefined;
    if (fate === "dead" || (fate === "unknown" && Date.now() - journal.writtenMs > ABANDONED_MS)) {
      return takeOver(staging, journal.moves);
    }
    if (performance.now() < endMs) continue;
    const ifDead =
      fate === "alive" ? "" : ` If it has died, its work is undone after ${ABANDONED_MS / 60_000} minutes.`;
    throw new JobError(`Process ${owner.pid} has published only a part of ${staging}. Try again later.${ifDead}`);
  }
}

/** Of several processes that find the same folder, the one that gives it its own name restores the table. */
function takeOver(abandoned: string, moves: readonly Move[]): void {
  let staging = abandoned;
  try {
    const own = abandoned.slice(0, abandoned.lastIndexOf("-of-")) + ownerSuffix();
    fs.renameSync(abandoned, own);
    givenUp.add((staging = own));
    undo(
      staging,
      moves.filter((move) => isDone(staging, move)),
    );
  } catch (error) {
    if (isMissing(error) && staging === abandoned) return void settledNames(dirname(abandoned));
    throw new JobError(`An INSERT has published only a part of ${staging}, and cannot be undone: ${messageOf(error)}`);
  }
  givenUp.delete(staging);
  removeQuietly(staging);
}

/** Backwards, so that what is done is always the beginning of the list. */
function undo(staging: string, done: readonly Move[]): void {
  const root = fs.realpathSync(dirname(staging));
  const folders = new Set<string>();
  for (const move of done.toReversed()) {
    const folder = fs.realpathSync(dirname(join(root, move.visible)));
    // A folder of data may come from anyone, and reading it must not move files that lie elsewhere.
    if (leadsOut(relative(root, folder))) throw new Error(`${folder} is outside the table's folder.`);
    const [from, to] = endsOf(staging, move);
    fs.renameSync(to, from);
    folders.add(folder);
  }
  for (const folder of folders) syncNow(folder);
}

/** `null` if no rename was planned, or the last one was made. */
function unfinishedJournal(staging: string): { moves: readonly Move[]; writtenMs: number } | null {
  const path = join(staging, JOURNAL);
  try {
    const writtenMs = fs.statSync(path).mtimeMs;
    const moves = decodeJournal(fs.readFileSync(path, "utf8"), path);
    const last = moves.at(-1)!;
    // Only the staging folder tells, since others may have changed the table since.
    const isFinished = isThere(join(staging, last.staged)) === (last.direction === "out");
    return isFinished ? null : { moves, writtenMs };
  } catch (error) {
    if (isMissing(error)) return null;
    throw error;
  }
}

function decodeJournal(text: string, path: string): Move[] {
  const isMove = ({ staged, visible, direction }: Move): boolean =>
    /^[\w-]+$/.test(staged) && typeof visible === "string" && (direction === "in" || direction === "out");
  try {
    const { version, moves } = JSON.parse(text) as { version: unknown; moves: Move[] };
    if (version === VERSION && moves.length > 0 && moves.every(isMove)) return moves;
  } catch {
    // Reported below.
  }
  throw new DataError(
    `${path} is corrupt or from a later Weir, and an INSERT may have published only a part of its files. ` +
      "Those that it was replacing are in the same folder. Put back what you need, and delete the folder.",
  );
}

function isDone(staging: string, move: Move): boolean {
  const [from, to] = endsOf(staging, move);
  return isThere(to) && !isThere(from);
}

function endsOf(staging: string, { staged, visible, direction }: Move): [from: string, to: string] {
  const [hidden, shown] = [join(staging, staged), join(dirname(staging), visible)];
  return direction === "in" ? [hidden, shown] : [shown, hidden];
}

function isThere(path: string): boolean {
  return fs.lstatSync(path, { throwIfNoEntry: false }) !== undefined;
}

function leadsOut(path: string): boolean {
  return path.split(sep)[0] === "..";
}

/** The journal goes first, since it would be misread beside a part of the files. A reader may lack the right to either. */
function removeQuietly(staging: string): void {
  try {
    fs.rmSync(join(staging, JOURNAL), { force: true });
    fs.rmSync(staging, { recursive: true, force: true });
  } catch {
    // Left for the next statement.
  }
}

function pause(): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MS);
}
