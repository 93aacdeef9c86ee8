import { availableParallelism } from "node:os";
import type { FastifyInstance } from "fastify";
import type { SharedCluster } from "../client/hosting.js";
import type { Session } from "../client/session.js";
import type { Target } from "../client/target.js";
import type { Settings } from "../options/option.js";
import { rest } from "../options/server-options.js";
import { EmbeddedCluster } from "../runtime/cluster/embedded-cluster.js";
import type { Security } from "../runtime/cluster/transport/security.js";
import { JobKeeper } from "./jobs/job-keeper.js";
import { JobRegistry } from "./jobs/job-registry.js";
import { Operations } from "./jobs/operations.js";
import { listen, PortTakenError, urlOf } from "./listen.js";
import { withoutOwnOptions } from "./own-options.js";
import { createRestServer, type Log } from "./rest-server.js";
import { addRoutes } from "./routes/routes.js";
import { addSessionRoutes } from "./routes/sessions.js";
import { SessionPool } from "./sessions/session-pool.js";
import { allowedVariables } from "./sessions/variables.js";

export interface EmbeddedServiceOptions {
  readonly settings: Settings;
  readonly slots: number | undefined;
  readonly security: Security;
  /** Hears only of faults in the server itself. */
  readonly log: Log;
}

/** A cluster in this process, with a job manager's routes and dashboard. It notes no jobs for resuming. */
export class EmbeddedService {
  readonly shared: SharedCluster;
  /** The options that sessions start with. */
  readonly defaults: Settings;
  private readonly registry: JobRegistry;
  private readonly sessions: SessionPool;
  private readonly app: FastifyInstance;

  constructor(private readonly options: EmbeddedServiceOptions) {
    const { settings, slots, security, log } = options;
    const cluster = new EmbeddedCluster({ slots });
    const cores = Math.min(availableParallelism(), slots ?? Infinity);
    const shared = (this.shared = {
      cluster,
      memory: cluster.memory,
      variables: allowedVariables(settings),
      cores: () => ({ batch: cores, stream: cores }),
    });
    const registry = (this.registry = new JobRegistry(cluster, settings, () => undefined));
    const services = { shared, registry, defaults: (this.defaults = withoutOwnOptions(settings)), log };
    const keeper = new JobKeeper(null, { ...services, verifyLeadership: () => undefined });
    this.sessions = new SessionPool(settings, { ...services, keeper });
    this.app = createRestServer(settings, security, log);
    addSessionRoutes(this.app, this.sessions);
    addRoutes(this.app, { jobManager: cluster, registry, operations: new Operations(), settings });
  }

  /** Gives its address. Unless a port was chosen, any will do if the usual one is taken. */
  async listen(): Promise<string> {
    const { settings, security } = this.options;
    const host = rest.bindAddress.read(settings);
    security.checkBindHost(host);
    await listen(this.app, host, rest.port.read(settings)).catch((error: unknown) => {
      if (!(error instanceof PortTakenError) || rest.port.key in settings) throw error;
      return listen(this.app, host, 0);
    });
    return urlOf(this.app, security);
  }

  /** The session must be on `shared`. Its jobs are listed. */
  watch(session: Session): Target {
    return {
      prepare: (script, parameters) =>
        session.prepare(script, parameters).map((statement) => ({
          execute: (options) => this.registry.run({}, (cluster) => statement.execute({ ...options, cluster })),
        })),
      registerIterable: (table) => session.registerIterable(table),
      registerTable: (table) => session.registerTable(table),
      close: () => session.close(),
    };
  }

  async close(): Promise<void> {
    await this.sessions.shutDown(() => this.registry.suspend());
    await this.shared.cluster.close();
    await this.app.close();
  }
}
