export {
  type Change,
  connect,
  type Connection,
  type ConnectOptions,
  type StatementOptions,
} from "./client/connection.js";
export type { Parameter } from "./client/js-values.js";
export { CancelledError, DataError, JobError, type Position, SqlError, WeirError } from "./common/errors.js";
export type { Row, RowValue } from "./data/row.js";
export type { AggregateFunction, FunctionSignature, ScalarFunction, TableFunction } from "./functions/user/contract.js";
export type {
  PolicyAnswer,
  PolicyInput,
  RescalingPolicy,
  ScalingDecision,
  VertexLoad,
} from "./runtime/autoscaler/policy.js";
