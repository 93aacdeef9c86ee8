import type { V1Lease } from "@kubernetes/client-node";
import { hasStatus, type KubernetesApi } from "../../runtime/cluster/providers/kubernetes/api.js";
import type { Lease, LeaseStore, StoredLease } from "./lease-election.js";

/** Holds `run:code`, so that a Lease which outlives one run of a job does not end the next. */
const ENDED = "weir-sql/ended.v1";

/** The Lease named after the cluster. It is created if it is missing. */
export class KubernetesLease implements LeaseStore {
  private last: V1Lease | undefined;

  constructor(
    private readonly api: KubernetesApi,
    private readonly run: string,
    private readonly timeoutMs: number,
  ) {}

  async read(): Promise<StoredLease> {
    const { coordination, namespace, clusterId: name } = this.api;
    try {
      this.last = await this.api.call(
        `read the Lease ${name}`,
        (options) => coordination.readNamespacedLease({ namespace, name }, options),
        this.timeoutMs,
      );
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
      this.last = undefined;
    }
    const { metadata, spec } = this.last ?? {};
    const [run, exitCode] = metadata?.annotations?.[ENDED]?.split(":") ?? [];
    return {
      holder: spec?.holderIdentity || undefined,
      epoch: spec?.leaseTransitions ?? 0,
      durationMs: (spec?.leaseDurationSeconds ?? 0) * 1000,
      renewal: metadata?.resourceVersion ?? "",
      exitCode: run === this.run ? Number(exitCode) : undefined,
    };
  }

  async replace({ holder, epoch, durationMs, exitCode }: Lease): Promise<boolean> {
    const { coordination, namespace, clusterId: name } = this.api;
    const { last } = this;
    const now = this.api.microTime();
    const ended = exitCode === undefined ? undefined : { [ENDED]: `${this.run}:${exitCode}` };
    const acquired = last?.spec?.leaseTransitions === epoch ? last.spec.acquireTime : undefined;
    const body: V1Lease = {
      // The resource version in it makes the write fail if anyone else has written since.
      metadata: { ...last?.metadata, name, annotations: { ...last?.metadata?.annotations, ...ended } },
      spec: {
        holderIdentity: holder,
        leaseTransitions: epoch,
        leaseDurationSeconds: Math.ceil(durationMs / 1000),
        acquireTime: acquired ?? now,
        renewTime: now,
      },
    };
    try {
      await this.api.call(
        `write the Lease ${name}`,
        (options) =>
          last === undefined
            ? coordination.createNamespacedLease({ namespace, body }, options)
            : coordination.replaceNamespacedLease({ namespace, name, body }, options),
        this.timeoutMs,
      );
      return true;
    } catch (error) {
      if (hasStatus(error, 409)) return false;
      throw error;
    }
  }
}
