import type { SchedulerEvent } from "../../../src/runtime/scheduler/events.js";
import { Scheduler as ProductionScheduler } from "../../../src/runtime/scheduler/scheduler.js";
import { OnlyRequiredRegionsRestart } from "../checkers/only-required-regions-restart.js";

/** The production scheduler, with a checker that sees what goes in and what comes out. */
export class Scheduler extends ProductionScheduler {
  private readonly checker: OnlyRequiredRegionsRestart;

  constructor(...[topology, settings, environment]: ConstructorParameters<typeof ProductionScheduler>) {
    super(topology, settings, environment);
    this.checker = new OnlyRequiredRegionsRestart(topology, settings);
  }

  override handle(event: SchedulerEvent) {
    const commands = super.handle(event);
    this.checker.observe(event, commands);
    return commands;
  }
}
