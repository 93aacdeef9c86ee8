export {
  type Change,
  connect,
  type Connection,
  type ConnectOptions,
  type StatementOptions,
} from "./client/connection.js";
export type { Parameter, Row, RowValue } from "./client/js-values.js";
export { CancelledError, DataError, JobError, type Position, SqlError, WeirError } from "./common/errors.js";
export type {
  PolicyAnswer,
  PolicyInput,
  RescalingPolicy,
  ScalingDecision,
  VertexLoad,
} from "./runtime/autoscaler/policy.js";
