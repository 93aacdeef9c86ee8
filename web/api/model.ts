export type * from "../../src/server/dashboard/model.js";
