import type { AnyJobGraph } from "../../../src/planner/job-graph.js";
import type { TaskDescriptor } from "../../../src/runtime/tasks/protocol.js";
import type { Cluster } from "../world/cluster.js";
import type { SimulatedTaskManager } from "../world/task-manager.js";
import { world } from "../world/world.js";

const violate = (message: string) => world.violate("no-slot-given-twice", message);

/** Judged where the tasks run, and not by the job manager's books. */
export function checkDeployment(host: SimulatedTaskManager, graph: AnyJobGraph, tasks: readonly TaskDescriptor[]) {
  for (const task of tasks) {
    const { slot, vertex } = task;
    if (!host.slots.includes(slot)) violate(`Slot ${slot} is not one of ${host.name}'s.`);
    const [occupant] = host.tasksIn(slot);
    if (occupant) violate(`Slot ${slot} is given to ${graph.name} while it runs a task of ${occupant.graph.name}.`);
    for (const other of tasks) {
      if (other === task || other.slot !== slot) continue;
      if (other.vertex === vertex) violate(`Slot ${slot} is given to two tasks of one vertex.`);
      if (graph.vertices[other.vertex].slotSharingGroup !== graph.vertices[vertex].slotSharingGroup) {
        violate(`Slot ${slot} is given to two sharing groups.`);
      }
    }
  }
}

/** When every job has ended, each slot must have come back, and only once. */
export function checkAllSlotsFree({ leader, taskManagers }: Cluster) {
  if (leader === null) return;
  const { wantedSlots, freeSlots, totalSlots } = leader.jobManager.resources.demand();
  if (wantedSlots !== 0 || freeSlots !== totalSlots) {
    violate(`With no job left, ${freeSlots} of ${totalSlots} slots are free, and ${wantedSlots} are wanted.`);
  }
  for (const taskManager of taskManagers) {
    const isServing = taskManager.leader === leader && !taskManager.isGone;
    if (isServing && taskManager.tasks.size > 0) violate(`With no job left, ${taskManager.name} still runs a task.`);
  }
}
