import { availableParallelism } from "node:os";
import type { FastifyInstance } from "fastify";
import type { SharedCluster } from "../client/hosting.js";
import { withLocations } from "../client/locations.js";
import { MemoryPool } from "../data/memory.js";
import { kubernetes, provider } from "../options/deployment-options.js";
import type { Settings } from "../options/option.js";
import { checkpointing } from "../options/runtime-options.js";
import { jobRecords, rest } from "../options/server-options.js";
import { JobManager } from "../runtime/cluster/job-manager.js";
import { acceptTaskManagers } from "../runtime/cluster/transport/control-port.js";
import type { Security } from "../runtime/cluster/transport/security.js";
import type { Deployment } from "./deployment.js";
import { HttpError } from "./http-error.js";
import { JobKeeper } from "./jobs/job-keeper.js";
import { JobRegistry } from "./jobs/job-registry.js";
import { Operations } from "./jobs/operations.js";
import { RecordStore } from "./jobs/record-store.js";
import { listen, urlOf } from "./listen.js";
import { withoutOwnOptions } from "./own-options.js";
import { createRestServer, type Log } from "./rest-server.js";
import { addRoutes } from "./routes/routes.js";
import { addSessionRoutes } from "./routes/sessions.js";
import { SessionPool } from "./sessions/session-pool.js";
import { allowedVariables } from "./sessions/variables.js";

/** How long whoever stopped a job has to ask for its savepoint, before the job manager goes. */
const COLLECTION_MS = 5000;

export interface ServiceOptions {
  readonly settings: Settings;
  readonly security: Security;
  readonly deployment: Deployment;
  /** The host runs one script itself, so there are no sessions, and no records: it resumes by being run again. */
  readonly servesOneScript: boolean;
  readonly log: Log;
}

/** A job manager with its port: REST routes, SQL sessions, task managers' connections, and the jobs to resume. */
export class JobManagerService {
  readonly registry: JobRegistry;
  readonly shared: SharedCluster;
  /** The options that sessions start with. */
  readonly defaults: Settings;
  private readonly jobManager = new JobManager();
  private readonly operations = new Operations();
  private readonly dropTaskManagers: () => void;
  private suspension: Promise<void> | undefined;
  private readonly app: FastifyInstance;
  private readonly keeper: JobKeeper;
  private readonly sessions: SessionPool;

  private constructor(
    private readonly options: ServiceOptions,
    store: RecordStore | null,
  ) {
    const { settings, security, deployment, log } = options;
    const { jobManager } = this;
    const registry = (this.registry = new JobRegistry(jobManager, settings, log));
    const defaults = (this.defaults = sessionDefaults(settings));
    const shared = (this.shared = share(jobManager, settings, deployment.epoch));
    const services = { shared, registry, defaults, log };
    this.keeper = new JobKeeper(store, { ...services, verifyLeadership: () => deployment.verify() });
    this.sessions = new SessionPool(settings, { ...services, keeper: this.keeper });
    if (options.servesOneScript) {
      this.sessions.refuse(new HttpError(403, "This job manager was started with --job, and runs nothing else."));
    }
    this.app = createRestServer(settings, security, log);
    addSessionRoutes(this.app, this.sessions);
    addRoutes(this.app, { jobManager, registry, operations: this.operations, settings });
    this.dropTaskManagers = acceptTaskManagers(this.app.server, jobManager, {
      security,
      settings,
      log,
      epoch: deployment.epoch,
    });
  }

  static async start(options: ServiceOptions): Promise<JobManagerService> {
    const { settings, security, servesOneScript, log } = options;
    security.checkBindHost(rest.bindAddress.read(settings));
    const store = servesOneScript ? null : await RecordStore.open(settings, rest.port.read(settings));
    const service = new JobManagerService(options, store);
    try {
      // The port comes first: whoever has it has the default folder of records too.
      await listen(service.app, rest.bindAddress.read(settings), rest.port.read(settings), "--port");
      options.deployment.provide(service.jobManager, service.url);
      await service.keeper.resumeAll();
    } catch (error) {
      await service.close();
      throw error;
    }
    if (store !== null) log(`Jobs to resume are noted in ${store.folder}`);
    else if (!servesOneScript) log(`With port 0 and no '${jobRecords.directory.key}', a restart resumes no jobs.`);
    return service;
  }

  /** Where a process on this machine reaches it. */
  get url(): string {
    return urlOf(this.app, this.options.security);
  }

  /** Ends the jobs, and leaves them resumable. The routes still answer, and the task managers stay. */
  suspend(): Promise<void> {
    return (this.suspension ??= this.sessions.shutDown(() => this.registry.suspend()).then(() => this.keeper.close()));
  }

  async close(): Promise<void> {
    await this.suspend();
    await this.operations.collected(COLLECTION_MS);
    await this.jobManager.close();
    this.dropTaskManagers();
    await this.app.close();
  }
}

function sessionDefaults(settings: Settings): Settings {
  const defaults = { "jobmanager.scheduler": "adaptive", ...withoutOwnOptions(settings) };
  return withLocations(defaults, [checkpointing.directory, checkpointing.savepointDirectory], process.cwd());
}

function share(jobManager: JobManager, settings: Settings, term: number | undefined): SharedCluster {
  const cluster = kubernetes.clusterId.read(settings) ?? jobRecords.clusterId.read(settings);
  const mayGrow = provider.type.read(settings) !== "none";
  return {
    cluster: jobManager,
    memory: new MemoryPool(),
    variables: allowedVariables(settings),
    leadership: term === undefined ? undefined : { cluster, term },
    cores() {
      const { totalSlots } = jobManager.resources.demand();
      const batch = totalSlots === 0 || mayGrow ? Math.max(totalSlots, availableParallelism()) : totalSlots;
      // A stream keeps its slots, so it takes one unless told otherwise, as in Flink.
      return { batch, stream: 1 };
    },
  };
}
