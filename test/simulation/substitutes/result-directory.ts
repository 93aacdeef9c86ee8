export * from "../../../src/runtime/exchange/result-directory.js";

/** Results are with the simulated task managers, so the job manager's own folder stays empty. */
export class ResultDirectory {
  readonly path = "/results";

  async delete() {}
}
