import { devNull } from "node:os";
import { defineConfig } from "vitest/config";

// No test may use the AWS account of whoever runs it, or reach an instance metadata address.
for (const name of Object.keys(process.env)) if (name.startsWith("AWS_")) delete process.env[name];

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // One core is not held back: the tests mostly wait for other processes.
    maxWorkers: "100%",
    testTimeout: 120_000,
    hookTimeout: 120_000,
    reporters: ["default", "./test/support/skip-reporter.ts"],
    env: {
      AWS_EC2_METADATA_DISABLED: "true",
      AWS_CONFIG_FILE: devNull,
      AWS_SHARED_CREDENTIALS_FILE: devNull,
    },
  },
});
