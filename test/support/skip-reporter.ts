import type { Reporter, TestModule, TestSuite, Vitest } from "vitest/node";

/** Each skipped test, or the outermost suite that was skipped as a whole. */
function* skippedIn(parent: TestModule | TestSuite): Generator<string> {
  for (const child of parent.children) {
    if (child.type === "test") {
      if (child.result().state === "skipped") yield child.fullName;
    } else if (child.state() === "skipped") yield child.fullName;
    else yield* skippedIn(child);
  }
}

/** Ends a run by naming what was skipped, which fails it in CI, and with one plain line of totals. */
export default class SkipReporter implements Reporter {
  #vitest!: Vitest;

  onInit(vitest: Vitest) {
    this.#vitest = vitest;
  }

  onTestRunEnd(modules: readonly TestModule[], unhandledErrors: readonly unknown[]) {
    const log = (line: string) => this.#vitest.logger.log(line);
    const count = (state: "passed" | "failed" | "skipped") =>
      modules.flatMap((module) => [...module.children.allTests(state)]).length;
    // A file that does not load, or a hook that throws, fails without failing any test.
    const broken = modules
      .flatMap((module) => [module, ...module.children.allSuites()])
      .filter((suite) => suite.errors().length > 0);

    const skipped = modules.flatMap((module) =>
      [...skippedIn(module)].map((name) => `Skipped: ${module.relativeModuleId} > ${name}`),
    );
    // With -t, all that was not asked for counts as skipped.
    if (skipped.length > 0 && !this.#vitest.config.testNamePattern) {
      skipped.forEach(log);
      if (process.env.CI === "true") {
        log("Nothing may be skipped when CI=true.");
        process.exitCode = 1;
      }
    }
    const failed = count("failed") + broken.length + unhandledErrors.length;
    log(`${count("passed")} passed, ${failed} failed, ${count("skipped")} skipped`);
  }
}
