/** Secrets in options that do not parse, where nothing says how far the value reaches. */
import { isSecretKey } from "./secrets.js";

/** In turn: the start of a list of options, its end, a key after SET, and a word that may be a key in such a list. */
const LANDMARK =
  /(\b(?:WITH|OPTIONS)\s*\()|(\)\s*(?:;|\*\/|AS\b|LIKE\b))|\bSET\s+['"`]?([\w.-]+)['"`]?|(?<=['"`(,\s])([\w.-]+)['"`]?/gi;
const KEY_POSITION = /(?:[(,]\s*['"`]?|\s['"`])$/;
const WELL_FORMED_VALUE = /\s*=\s*'[^']*(?:''[^']*)*'\s*(?:[,);]|--|$)/y;
/** The rest of the line, or of the next one if the value stands there. */
const REST = /([\s=:>]*)([^\r\n]*)/y;

/** Stars out whatever follows such a key on its line. Every position is kept. */
export function maskMistypedSecrets(text: string): string {
  let [masked, done, isInList] = ["", 0, false];
  for (const { 0: all, 1: opening, 2: closing, 3: setKey, 4: word, index } of text.matchAll(LANDMARK)) {
    if (opening !== undefined || closing !== undefined) isInList = opening !== undefined;
    const isKey = word !== undefined && isInList && KEY_POSITION.test(text.slice(Math.max(0, index - 200), index));
    const key = isKey ? word : (setKey as string | undefined);
    if (key === undefined || index < done || !isSecretKey(key)) continue;
    WELL_FORMED_VALUE.lastIndex = REST.lastIndex = index + all.length;
    if (WELL_FORMED_VALUE.test(text) || isValue(text, index)) continue;
    const [, separator, rest] = REST.exec(text)!;
    masked += text.slice(done, index + all.length) + separator + rest.replace(/[^]/gu, "*");
    done = REST.lastIndex;
  }
  return masked + text.slice(done);
}

/** As in `'topic' = 'tokens'`. */
function isValue(text: string, index: number): boolean {
  return /=\s*['"`]$/.test(text.slice(Math.max(0, index - 200), index));
}
