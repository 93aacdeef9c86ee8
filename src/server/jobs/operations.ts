import { randomBytes } from "node:crypto";
import { messageOf } from "../../common/errors.js";
import { HttpError } from "../http-error.js";

const MAX_REMEMBERED = 1000;
const MAX_IN_PROGRESS = 100;

interface Operation {
  /** What it gave, once it has ended. */
  result?: object;
  readonly collected: Promise<void>;
  collect(): void;
}

/** Savepoints and checkpoints that were asked for over REST, whose outcome the caller asks for later. */
export class Operations {
  private readonly operations = new Map<string, Operation>();

  /** Gives the request's id. A caller may choose that itself, and can then repeat the request without effect. */
  start(scope: string, work: () => Promise<object>, id: string = randomBytes(16).toString("hex")): string {
    if (this.operations.has(`${scope}/${id}`)) return id;
    if ([...this.operations.values()].filter(({ result }) => result === undefined).length >= MAX_IN_PROGRESS) {
      throw new HttpError(429, `${MAX_IN_PROGRESS} savepoints and checkpoints are already being waited for.`);
    }
    let collect!: () => void;
    const operation: Operation = { collected: new Promise((resolve) => (collect = resolve)), collect };
    void work()
      .catch((error: unknown) => ({
        "failure-cause": { class: (error as Error).name, "stack-trace": messageOf(error) },
      }))
      .then((result) => (operation.result = result));
    this.operations.set(`${scope}/${id}`, operation);
    if (this.operations.size > MAX_REMEMBERED) {
      this.operations.delete([...this.operations].find(([, { result }]) => result !== undefined)![0]);
    }
    return id;
  }

  status(scope: string, id: string): object {
    const operation = this.operations.get(`${scope}/${id}`);
    if (operation === undefined) throw new HttpError(404, `The job has no request ${id}.`);
    if (operation.result === undefined) return { status: { id: "IN_PROGRESS" }, operation: null };
    operation.collect();
    return { status: { id: "COMPLETED" }, operation: operation.result };
  }

  /** Resolves when every caller has learnt its outcome, or after `patienceMs`. */
  async collected(patienceMs: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    const all = Promise.all([...this.operations.values()].map(({ collected }) => collected));
    await Promise.race([all, new Promise((resolve) => (timer = setTimeout(resolve, patienceMs)))]);
    clearTimeout(timer);
  }
}
