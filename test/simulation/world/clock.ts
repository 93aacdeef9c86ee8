/** What a timer belongs to. A dead process's timers never fire, and a paused one's fire when it wakes. */
export class Process {
  isDead = false;
  pausedUntilMs = 0;

  constructor(readonly name: string) {}
}

export class Timer {
  isCancelled = false;
  order = 0;

  constructor(
    public atMs: number,
    readonly action: () => void,
    readonly owner: Process,
  ) {}

  unref() {
    return this;
  }
}

/** Virtual time in whole milliseconds. Timers that are due together fire in the order in which they were set. */
export class Clock {
  nowMs = 0;
  steps = 0;
  /** The network, the storage and the people. It never dies. */
  readonly outside = new Process("world");
  /** Whose timer is firing. What that sets, also from the promises that it settles, belongs to the same process. */
  current = this.outside;
  private readonly heap: Timer[] = [];
  private nextOrder = 0;

  after(delayMs: number, action: () => void, owner = this.current): Timer {
    return this.push(new Timer(this.nowMs + delayMs, action, owner));
  }

  /** Sets a timer again that has just fired. */
  repeat(timer: Timer, delayMs: number) {
    timer.atMs = this.nowMs + delayMs;
    this.push(timer);
  }

  /** Fires timers until `isOver`, or until none is left. Each one's promises all settle before the next fires. */
  run(isOver: () => boolean): Promise<void> {
    return new Promise((resolve, reject) => {
      const step = () => {
        try {
          if (isOver() || !this.fireNext()) return resolve();
        } catch (error) {
          return reject(error);
        }
        void settled.then(afterMicrotasks);
      };
      // A tick that a microtask asks for comes only when no microtask is left, and costs no system call.
      const afterMicrotasks = () => process.nextTick(step);
      const settled = Promise.resolve();
      void settled.then(afterMicrotasks);
    });
  }

  private fireNext(): boolean {
    for (let timer = this.pop(); timer !== undefined; timer = this.pop()) {
      if (timer.isCancelled || timer.owner.isDead) continue;
      if (timer.owner.pausedUntilMs > timer.atMs) {
        timer.atMs = timer.owner.pausedUntilMs;
        this.push(timer);
        continue;
      }
      this.nowMs = timer.atMs;
      this.current = timer.owner;
      this.steps++;
      timer.action();
      return true;
    }
    return false;
  }

  private push(timer: Timer): Timer {
    const { heap } = this;
    timer.order = this.nextOrder++;
    let at = heap.length;
    for (; at > 0 && isEarlier(timer, heap[(at - 1) >> 1]); at = (at - 1) >> 1) heap[at] = heap[(at - 1) >> 1];
    return (heap[at] = timer);
  }

  private pop(): Timer | undefined {
    const { heap } = this;
    const first = heap[0];
    const last = heap.pop();
    if (last === undefined || heap.length === 0) return last;
    let at = 0;
    for (let child = 1; child < heap.length; child = 2 * at + 1) {
      if (child + 1 < heap.length && isEarlier(heap[child + 1], heap[child])) child++;
      if (!isEarlier(heap[child], last)) break;
      heap[at] = heap[child];
      at = child;
    }
    heap[at] = last;
    return first;
  }
}

function isEarlier(a: Timer, b: Timer): boolean {
  return a.atMs < b.atMs || (a.atMs === b.atMs && a.order < b.order);
}
