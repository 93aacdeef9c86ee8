import { encodeUtf8 } from "../../src/data/utf8.js";
import { GRAMMAR } from "./grammar.js";
import { nextState, scaled } from "./random.js";

export const TEXT_POOL_BYTES = 300 * 2 ** 20;
const SEED = 933_588_178;

/** A word and its leading space fit in this many bytes, so that four 32-bit stores copy any of them. */
const WORD_BYTES = 16;

/** Room for the sentence that crosses the pool's end. */
const OVERRUN_BYTES = 1024;

/** The grammar as arrays. A step is a word's number, or the complement of a symbol's number. */
interface CompiledGrammar {
  /** By symbol, then by draw: the steps, last first, as they go on the stack. */
  readonly alternatives: readonly (readonly (readonly number[])[])[];
  readonly words: Int32Array;
  readonly wordLengths: Uint8Array;
}

/**
 * The run of sentences from which every comment is cut. Sentences take varying numbers of draws, so it cannot be built
 * in ranges; it is built once, in memory that threads share.
 */
export function buildTextPool(): Uint8Array {
  const buffer = new SharedArrayBuffer(TEXT_POOL_BYTES + OVERRUN_BYTES);
  const view = new DataView(buffer);
  const grammar = compileGrammar();
  const cursor = { at: 0, state: SEED };
  while (cursor.at <= TEXT_POOL_BYTES) writeSentence(grammar, view, cursor);
  // The first word needs no space before it.
  return new Uint8Array(buffer, 1, TEXT_POOL_BYTES);
}

const stack = new Int32Array(32);

function writeSentence(grammar: CompiledGrammar, view: DataView, cursor: { at: number; state: number }): void {
  const { alternatives, words, wordLengths } = grammar;
  let { at, state } = cursor;
  let depth = 0;
  stack[depth++] = ~0;
  while (depth > 0) {
    const step = stack[--depth];
    if (step < 0) {
      state = nextState(state);
      const choices = alternatives[~step];
      const steps = choices[scaled(state, choices.length)];
      for (let index = 0; index < steps.length; index++) stack[depth++] = steps[index];
    } else {
      view.setInt32(at, words[4 * step], true);
      view.setInt32(at + 4, words[4 * step + 1], true);
      view.setInt32(at + 8, words[4 * step + 2], true);
      view.setInt32(at + 12, words[4 * step + 3], true);
      at += wordLengths[step];
    }
  }
  cursor.at = at;
  cursor.state = state;
}

function compileGrammar(): CompiledGrammar {
  const symbols = Object.keys(GRAMMAR);
  const tokens = new Set(Object.values(GRAMMAR).flatMap((choices) => choices.flatMap((choice) => choice.split(" "))));
  const vocabulary = [...tokens].filter((token) => !symbols.includes(token));
  const stepOf = (token: string): number =>
    symbols.includes(token) ? ~symbols.indexOf(token) : vocabulary.indexOf(token);
  const spellings = vocabulary.map((word) => encodeUtf8(word.startsWith("~") ? word.slice(1) : ` ${word}`));
  const bytes = new Uint8Array(WORD_BYTES * vocabulary.length);
  spellings.forEach((spelling, index) => bytes.set(spelling, WORD_BYTES * index));
  return {
    alternatives: symbols.map((symbol) => GRAMMAR[symbol].map((choice) => choice.split(" ").map(stepOf).reverse())),
    words: new Int32Array(bytes.buffer),
    wordLengths: Uint8Array.from(spellings, (spelling) => spelling.length),
  };
}
