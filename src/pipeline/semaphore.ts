interface Waiter {
  weight: number;
  admit(): void;
}

/** A weighted semaphore. First come, first served; an aborted caller leaves the queue. */
export class Semaphore {
  private readonly queue = new Set<Waiter>();
  private taken = 0;

  constructor(private readonly capacity: number) {}

  get idle(): boolean {
    return this.taken === 0 && this.queue.size === 0;
  }

  async run<T>(signal: AbortSignal, work: () => Promise<T>, weight = 1): Promise<T> {
    signal.throwIfAborted();
    if (this.queue.size === 0 && this.taken + weight <= this.capacity) this.taken += weight;
    else await this.wait(weight, signal);
    try {
      return await work();
    } finally {
      this.taken -= weight;
      this.admit();
    }
  }

  private wait(weight: number, signal: AbortSignal): Promise<void> {
    return new Promise((resolve, reject) => {
      const leave = () => {
        this.queue.delete(waiter);
        reject(signal.reason as Error);
        this.admit();
      };
      const admit = () => {
        signal.removeEventListener("abort", leave);
        resolve();
      };
      const waiter = { weight, admit };
      signal.addEventListener("abort", leave, { once: true });
      this.queue.add(waiter);
    });
  }

  private admit(): void {
    for (const waiter of this.queue) {
      if (this.taken + waiter.weight > this.capacity) return;
      this.queue.delete(waiter);
      this.taken += waiter.weight;
      waiter.admit();
    }
  }
}
