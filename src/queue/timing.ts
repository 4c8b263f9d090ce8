/** The queue's timers. Read each one when it is needed: tests shorten them before a process starts its work. */
export const timing = {
  /** How often a run calls the roll, and a worker sends heartbeats, while a job is open. */
  tickMs: 1000,
  /** A worker that is silent for this long loses its jobs. Steps run in child processes, so they cannot delay it. */
  lockMs: 10_000,
  /** A worker that has not answered a roll call for this long counts as gone. */
  presentMs: 5000,
  /** How long a run waits before it tells the user what it is waiting for, and before it repeats that. */
  firstNoticeMs: 3000,
  nextNoticeMs: 60_000,
  /** How long a worker remembers that it refused a pipeline, before it reads its plug-ins again. */
  refusalMs: 15_000,
};
