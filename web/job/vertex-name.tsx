import type { VNode } from "preact";
import type { VertexModel } from "../api/model.js";

export function VertexName({ vertex: { id, name } }: { vertex: VertexModel }): VNode {
  return (
    <span class="vertex-name" title={name}>
      <span class="vertex-id">{id}</span>
      <span class="clipped">{name}</span>
    </span>
  );
}
