/** Each changes the text of one production file while it is bundled, and names the checker that must notice. */
export const PLANTED_BUGS = {
  "slot-freed-early": {
    what: "A slot goes back when the first of its tasks ends, and not the last",
    checker: "no-slot-given-twice",
    file: "src/runtime/scheduler/slot-ledger.ts",
    correct: "this.attemptsInSlot.set(slot, attempts);",
    wrong: "this.attemptsInSlot.set(slot, attempts); this.vacated.push(slot);",
  },
  "consumers-not-restarted": {
    what: "Those who have read a result keep what they made of it when it is produced again",
    checker: "only-required-regions-restart",
    file: "src/runtime/scheduler/failover.ts",
    correct: `restart(consumer.region, "consumer")`,
    wrong: "void consumer",
  },
  "last-answer-not-awaited": {
    what: "A checkpoint counts when all of its tasks but one have answered",
    checker: "every-transaction-commits-once",
    file: "src/runtime/checkpoint/coordinator.ts",
    correct: ".size < this.plan.tasks)",
    wrong: ".size < this.plan.tasks - 1)",
  },
  "commit-before-store": {
    what: "Output is committed before its checkpoint is stored, which shows only if the job dies in between",
    checker: "every-transaction-commits-once",
    file: "src/runtime/cluster/stream/stream-checkpoints.ts",
    correct: "committer.hold(values);",
    wrong: "committer.hold(values); await committer.commit();",
  },
  "exact-fit-waits": {
    what: "A region that needs every slot of the cluster is taken not to fit",
    checker: "fitting-jobs-finish",
    file: "src/runtime/cluster/resources/resource-manager.ts",
    correct: "if (next > pool) {",
    wrong: "if (next >= pool) {",
  },
};
