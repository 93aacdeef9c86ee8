interface Link<Item> {
  readonly item: Item;
  previous: Link<Item> | null;
  next: Link<Item> | null;
}

/** A queue that any item may leave. A `Set` would do, but finding its first item walks past all that were deleted. */
export class ReadyQueue<Item> {
  private readonly links = new Map<Item, Link<Item>>();
  private head: Link<Item> | null = null;
  private tail: Link<Item> | null = null;

  get first(): Item | undefined {
    return this.head?.item;
  }

  has(item: Item): boolean {
    return this.links.has(item);
  }

  /** For an item that is not in the queue. */
  add(item: Item): void {
    const link: Link<Item> = { item, previous: this.tail, next: null };
    this.links.set(item, link);
    if (this.tail === null) this.head = link;
    else this.tail.next = link;
    this.tail = link;
  }

  delete(item: Item): void {
    const link = this.links.get(item);
    if (link === undefined) return;
    const { previous, next } = link;
    this.links.delete(item);
    if (previous === null) this.head = next;
    else previous.next = next;
    if (next === null) this.tail = previous;
    else next.previous = previous;
  }
}
