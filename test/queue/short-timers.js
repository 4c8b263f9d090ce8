// Loaded with --import into each command of a fleet, so that no test waits out the queue's real timers.
import { timing } from "../../dist/queue/timing.js";

Object.assign(timing, { tickMs: 250, lockMs: 4000, firstNoticeMs: 500, refusalMs: 2000 });
