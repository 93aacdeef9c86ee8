import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: ["test/support/build.ts", "test/support/kafka-setup.ts"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
