import { BOOLEAN } from "../../data/types.js";
import { prepared, remembering, scalar } from "../define.js";
import type { ScalarFunction } from "../definition.js";
import { optional, text } from "../parameters.js";
import { compileLike } from "../patterns/like.js";
import { compileSimilar } from "../patterns/similar.js";

function matcher(name: string, compile: typeof compileLike): ScalarFunction {
  const body = prepared(({ args }) => {
    if (args.slice(1).every(({ constant }) => typeof constant === "string")) {
      let test: ((source: string) => boolean) | undefined;
      return (source: string, pattern: string, escape?: string) => (test ??= compile(pattern, escape))(source);
    }
    const plain = remembering(compile);
    const escaping = remembering((escape) => remembering((pattern) => compile(pattern, escape)));
    return (source: string, pattern: string, escape?: string) =>
      (escape === undefined ? plain : escaping(escape))(pattern)(source);
  });
  return scalar(name, [text, text, optional(text)], BOOLEAN, body, { usage: `text ${name} text [ESCAPE text]` });
}

export const matching: readonly ScalarFunction[] = [
  matcher("LIKE", compileLike),
  matcher("SIMILAR TO", compileSimilar),
];
