import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["test/peers/**"],
    globalSetup: ["test/support/build.ts", "test/support/kafka-setup.ts"],
    // Vitest would leave one of two cores idle, and many tests mostly wait for a broker or a process.
    maxWorkers: Math.max(2, availableParallelism() - 1),
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
