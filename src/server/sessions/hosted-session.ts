import type { LocalStatement, SharedCluster } from "../../client/hosting.js";
import type { SessionEffect } from "../../client/insert.js";
import { parameterLiterals } from "../../client/js-values.js";
import { decodeParameter, encodeParameter, type JsonParameter } from "../../client/remote/parameters.js";
import type { UploadPiece } from "../../client/remote/upload.js";
import type { Script } from "../../client/script.js";
import { Session } from "../../client/session.js";
import { messageOf, SqlError } from "../../common/errors.js";
import type { Settings } from "../../options/option.js";
import { chaos } from "../../options/runtime-options.js";
import { HttpError } from "../http-error.js";
import type { JobKeeper } from "../jobs/job-keeper.js";
import type { JobSource, RecordedStep } from "../jobs/job-record.js";
import type { JobOrigin, JobRegistry } from "../jobs/job-registry.js";
import type { Log } from "../rest-server.js";
import type { Answer } from "./answer.js";
import { type Execute, Execution } from "./execution.js";
import { Uploads } from "./uploads.js";
import { jobListOf } from "./job-list.js";

/** Scripts that are neither running nor over. Past this, the oldest is dropped. */
const MAX_WAITING_SCRIPTS = 1000;

export interface SessionServices {
  readonly shared: SharedCluster;
  readonly registry: JobRegistry;
  readonly keeper: JobKeeper;
  /** The job manager's options, beneath those of each session. */
  readonly defaults: Settings;
  readonly log: Log;
}

export interface SessionRequest {
  readonly options: Settings;
  readonly timeZone: string;
}

export interface ScriptRequest extends Script {
  readonly directory: string;
  readonly parameters: readonly JsonParameter[];
}

interface OpenScript {
  readonly request: ScriptRequest;
  readonly statements: readonly LocalStatement[];
  /** The statement whose turn it is, or `null` while one runs. */
  next: number | null;
}

/** A client's session in the job manager. It notes the statements that shaped it, so that a job can be resumed. */
export class HostedSession {
  private readonly session: Session;
  private readonly scripts = new Map<number, OpenScript>();
  private readonly executions = new Map<string, Execution>();
  private readonly steps: RecordedStep[] = [];
  private readonly uploads = new Uploads();
  private nextScript = 0;

  constructor(
    private readonly request: SessionRequest,
    private readonly services: SessionServices,
  ) {
    const settings = { ...services.defaults, ...request.options };
    this.session = new Session({
      settings,
      timeZone: request.timeZone,
      shared: services.shared,
      jobs: jobListOf(services.registry),
    });
  }

  prepare(request: ScriptRequest): { script: number; statements: number } {
    const statements = this.session.prepare(request, parameterLiterals(request.parameters.map(decodeParameter)));
    const script = this.nextScript++;
    if (statements.length > 0) this.scripts.set(script, { request, statements, next: 0 });
    if (this.scripts.size > MAX_WAITING_SCRIPTS) {
      const [oldest] = [...this.scripts].find(([, { next }]) => next !== null)!;
      void this.abandon(oldest);
    }
    return { script, statements: statements.length };
  }

  /** The table is no step of a job's record: a job that needs it must fail to resume rather than find it empty. */
  async upload(piece: UploadPiece): Promise<void> {
    const table = await this.uploads.receive(piece);
    if (table !== undefined) await this.session.registerTable(table);
  }

  /** `openAnswer` is called only if the statement may run. */
  execute(scriptId: number, index: number, detached: boolean, openAnswer: () => Answer): void {
    const script = this.scripts.get(scriptId);
    if (script === undefined) throw new HttpError(404, `The session has no script ${scriptId} with statements left.`);
    if (script.next !== index) throw new HttpError(409, "A script's statements run one at a time, in order.");
    script.next = null;
    let isDecided = false;
    const onOutcome = (hasSucceeded: boolean): void => {
      if (isDecided) return;
      isDecided = true;
      if (hasSucceeded && index + 1 < script.statements.length) script.next = index + 1;
      else this.scripts.delete(scriptId);
    };
    detached ||= script.statements[index].runsInBackground();
    const execute = this.executor(script, index, detached);
    const answer = openAnswer();
    const execution = new Execution(execute, answer, detached, onOutcome, this.services.log);
    const key = `${scriptId}/${index}`;
    this.executions.set(key, execution);
    void execution.ended.then(() => this.executions.delete(key));
    void answer.closed.then(async () => {
      if (answer.isDeserted) await Promise.all([execution.leave(), this.abandon(scriptId)]);
    });
  }

  /** Gives nothing once the statement has ended. */
  execution(script: number, index: number): Execution | undefined {
    return this.executions.get(`${script}/${index}`);
  }

  expectShutdown(): void {
    for (const execution of this.executions.values()) execution.expectShutdown();
  }

  /** Ends what dies with its client. */
  async leave(): Promise<void> {
    await Promise.all([...this.executions.values()].map((execution) => execution.leave()));
    await Promise.all([...this.scripts.keys()].map((script) => this.abandon(script)));
  }

  /** Waits for the jobs that run on, which may read the session's tables, and then frees those. */
  async close(): Promise<void> {
    await Promise.all([...this.executions.values()].map(({ ended }) => ended));
    await this.session.close();
  }

  /** A script that is left half-way holds locks, which its next run needs. */
  private async abandon(scriptId: number): Promise<void> {
    const script = this.scripts.get(scriptId);
    this.scripts.delete(scriptId);
    await script?.statements[0]
      .abandonScript()
      .catch((error: unknown) => this.services.log(`A script could not be closed: ${messageOf(error)}`));
  }

  private executor({ request, statements }: OpenScript, index: number, detached: boolean): Execute {
    const { registry, keeper, defaults } = this.services;
    const statement = statements[index];
    const { directory } = request;
    const stepCount = this.steps.length;
    const source = (): JobSource => ({
      ...this.request,
      steps: this.steps.slice(0, stepCount),
      script: { text: request.text, name: request.name, parameters: request.parameters, directory },
      statement: index,
    });
    return async ({ onJob, ...options }) => {
      const effects = new Set<SessionEffect>();
      const origin: JobOrigin = {
        vet: (settings) => refuseSelfDestruction(settings, defaults),
        keep: (job) => keeper.keep(job, source()),
        onJob,
      };
      const outcome = await registry.run(origin, (cluster) =>
        statement.execute({ ...options, detached, cluster, onEffect: (effect) => effects.add(effect) }),
      );
      if (effects.size > 0) {
        const { parsed, parameters } = statement.source;
        const step = { text: parsed.text, parameters: parameters.map(encodeParameter), directory };
        this.steps.push({ ...step, onlyFillsMemory: !effects.has("definitions") });
      }
      return outcome;
    };
  }
}

/** One client's rehearsal must not take everyone's jobs down. */
function refuseSelfDestruction(settings: Settings, defaults: Settings): void {
  const killsProcess = (some: Settings): boolean => chaos.kinds.read(some).includes("process");
  if (!killsProcess(settings) || killsProcess(defaults)) return;
  throw new SqlError(
    `Option '${chaos.kinds.key}' cannot include 'process', which would kill the job manager. ` +
      `To rehearse that, start the job manager with -D ${chaos.kinds.key}=process.`,
  );
}
