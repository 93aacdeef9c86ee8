import fc from "fast-check";
import { shape } from "./shape.js";

/** Any DAG of up to seven vertices, with any mix of edges. */
export const anyShape = fc
  .tuple(
    fc.array(fc.tuple(fc.integer({ min: 1, max: 3 }), fc.constantFrom("default", "default", "other")), {
      minLength: 2,
      maxLength: 7,
      size: "max",
    }),
    fc.array(fc.tuple(fc.nat(6), fc.nat(6), fc.constantFrom("blocking", "blocking", "pipelined"), fc.boolean()), {
      maxLength: 12,
      size: "max",
    }),
  )
  .map(([vertices, links]) => {
    const name = (index: number) => "abcdefg"[index];
    const edges = links.flatMap(([x, y, exchange, prefersForward]) => {
      const [from, to] = [x % vertices.length, y % vertices.length].sort();
      const kind = prefersForward && vertices[from][0] === vertices[to][0] ? "forward" : "hash";
      return from === to ? [] : [`${name(from)} ${exchange} ${kind} ${name(to)}`];
    });
    return shape(Object.fromEntries(vertices.map((vertex, index) => [name(index), vertex])), edges);
  });
