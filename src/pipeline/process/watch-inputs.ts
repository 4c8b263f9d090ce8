/**
 * Gives a step its inputs, and tells whether it looked at their names. If it did not, its result still holds
 * after an earlier step is renamed.
 *
 * `Object.values` is the one way to read them that hides the names. A proxy cannot tell it from
 * `Object.entries`, except by the stack. Should that ever look different, steps only run more often.
 */
export function watchInputs(
  inputs: Record<string, unknown>,
  onNamesUsed: () => void,
): Record<string, unknown> {
  let used = false;
  const watch = <Trap extends (...args: never[]) => unknown>(reflect: Trap) =>
    function trap(...args: Parameters<Trap>) {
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
