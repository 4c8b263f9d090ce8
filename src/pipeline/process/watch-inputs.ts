const UNWATCHED = Symbol("unwatched");

/** The same as `Object.values`, but it takes no stack traces. */
export const inputValues = (inputs: Record<string, unknown>): unknown[] =>
  Object.values((inputs as { [UNWATCHED]?: object })[UNWATCHED] ?? inputs);

/**
 * Wraps a step's inputs, and reports whether the step looked at their names. If it did not, its result stays
 * valid after an earlier step is renamed.
 *
 * `Object.values` is the one way to read the inputs without seeing their names. It triggers the same proxy
 * traps as `Object.entries`, so only the stack trace tells the two apart. If the format of stack traces
 * changes, every read counts as a use of the names: steps then run again after a rename, and no result is
 * wrong.
 */
export function watchInputs(
  inputs: Record<string, unknown>,
  onNamesUsed: () => void,
): Record<string, unknown> {
  let used = false;
  const watch = <Trap extends (...args: never[]) => unknown>(reflect: Trap) =>
    function trap(...args: Parameters<Trap>) {
      if (args[1] === UNWATCHED) return inputs as ReturnType<Trap>;
      if (!used) {
        const caller: { stack?: string } = {};
        Error.captureStackTrace(caller, trap);
        used = !/^.*\n\s*at (Function|Object)\.values \(<anonymous>\)/.test(String(caller.stack));
        if (used) onNamesUsed();
      }
      return reflect(...args) as ReturnType<Trap>;
    };
  return new Proxy<Record<string, unknown>>(inputs, {
    get: watch(Reflect.get),
    has: watch(Reflect.has),
    ownKeys: watch(Reflect.ownKeys),
    getOwnPropertyDescriptor: watch(Reflect.getOwnPropertyDescriptor),
  });
}
