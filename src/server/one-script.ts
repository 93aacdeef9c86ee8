import { createHash } from "node:crypto";
import { statementIds } from "../client/resume/statement-ids.js";
import { Session } from "../client/session.js";
import type { Target } from "../client/target.js";
import { ownVariables } from "../options/variables.js";
import type { JobManagerService } from "./service.js";

/** Runs scripts in the job manager itself. A job's id follows from its statement, so that a rerun keeps it. */
export function openOwnTarget({ defaults, shared, registry }: JobManagerService): Target {
  const session = new Session({ settings: defaults, shared, variables: ownVariables });
  return {
    prepare(script, parameters) {
      const statements = session.prepare(script, parameters);
      const ids = statementIds(statements.map(({ source }) => source));
      return statements.map((statement, index) => {
        const id = createHash("sha256").update(ids[index]).digest("hex").slice(0, 32);
        return { execute: (options) => registry.run({ id }, (cluster) => statement.execute({ ...options, cluster })) };
      });
    },
    registerIterable: (table) => session.registerIterable(table),
    registerTable: (table) => session.registerTable(table),
    close: () => session.close(),
  };
}
