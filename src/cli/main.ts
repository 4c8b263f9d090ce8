#!/usr/bin/env node
import { CommanderError } from "commander";
import { exitCodeOf, report } from "./failure.js";
import { program } from "./program.js";

const debug = () => program.opts().debug === true;

process.on("uncaughtException", (error) => {
  report(error, debug());
  process.exit(1);
});

// A command that never finishes has failed.
process.exitCode = 1;
program.parseAsync().catch((error: unknown) => {
  if (error instanceof CommanderError) {
    // Commander has already written the help, or what is wrong with the arguments.
    process.exitCode = error.exitCode === 0 ? 0 : 2;
  } else {
    report(error, debug());
    process.exitCode = exitCodeOf(error);
  }
});
