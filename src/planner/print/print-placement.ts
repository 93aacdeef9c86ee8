import { required } from "../../common/assert.js";
import { escapeControls } from "../../common/printable.js";
import { type AnyJobGraph, isStreamGraph, mayShrink } from "../job-graph.js";
import { type SlotGroup, slotGroupsOf } from "../stream/slot-groups.js";
import { counted } from "../../common/counted.js";

/** One line for each slot sharing group, with the vertices whose tasks share its slots. */
export function printPlacement(graph: AnyJobGraph): string[] {
  const tasks = new Map(
    graph.vertices.map((vertex) => [
      vertex.id,
      `${mayShrink(vertex) ? "up to " : ""}${counted(vertex.parallelism, "task")}`,
    ]),
  );
  const title = ({ name }: Pick<SlotGroup, "name">): string => `Group '${escapeControls(name)}'`;
  const members = (ids: readonly number[]): string =>
    ids.map((id) => `vertex ${id} (${required(tasks, id)})`).join(", ");
  if (isStreamGraph(graph)) {
    return slotGroupsOf(graph).map(
      (group) => `${title(group)}, ${counted(group.slots, "slot")}: ${members(group.vertices)}`,
    );
  }
  // A batch's tasks need not all run at once, so its slots are counted by region.
  const groups = new Map<string, number[]>();
  for (const { id, slotSharingGroup: name } of graph.vertices) groups.set(name, [...(groups.get(name) ?? []), id]);
  return [...groups].map(([name, vertices]) => `${title({ name })}: ${members(vertices)}`);
}
