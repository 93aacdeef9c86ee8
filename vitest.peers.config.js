import { defineConfig } from "vitest/config";
import base from "./vitest.config.js";

// The tests that need Flink, Kubernetes or an S3 server.
export default defineConfig({ test: { ...base.test, include: ["test/peers/**/*.test.ts"], exclude: [] } });
