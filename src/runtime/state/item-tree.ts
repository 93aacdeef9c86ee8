import { scramble } from "../../data/hash.js";
import { Items } from "./lists.js";
import { type Links, NONE } from "./part.js";

/**
 * Items in an order that a subclass decides. Besides their sequence they form a treap, which finds an item by its key
 * or its position in logarithmic time. An owner's root is found by climbing from its last item.
 */
export abstract class ItemTree extends Items {
  private readonly above: Links = this.links();
  private readonly left: Links = this.links();
  private readonly right: Links = this.links();
  private readonly sizes: Links = this.links();
  private readonly priorities: Links = this.links();
  private inserted = 0;

  /** How many of its owner's items come before this one. */
  positionOf(item: number): number {
    let position = this.sizeOf(this.left.of[item]);
    for (let above = this.above.of[item]; above !== NONE; item = above, above = this.above.of[item]) {
      if (this.right.of[above] === item) position += this.sizeOf(this.left.of[above]) + 1;
    }
    return position;
  }

  /** The item that has `position` others before it, or NONE. */
  at(owner: number, position: number): number {
    let item = this.rootOf(owner);
    while (item !== NONE) {
      const before = this.sizeOf(this.left.of[item]);
      if (position === before) break;
      item = position < before ? this.left.of[item] : this.right.of[item];
      if (position > before) position -= before + 1;
    }
    return item;
  }

  override remove(item: number): void {
    const [left, right, priorities] = [this.left.of, this.right.of, this.priorities.of];
    while (left[item] !== NONE && right[item] !== NONE) {
      this.raise(priorities[left[item]] > priorities[right[item]] ? left[item] : right[item]);
    }
    this.replace(item, left[item] === NONE ? right[item] : left[item]);
    this.resizeAbove(item, -1);
    super.remove(item);
  }

  /** How an item compares with the key that is being sought. */
  protected abstract compareWithSought(item: number): number;

  /** The last item that is before the sought key or, with `orEqual`, not after it. Keys often arrive in order. */
  protected lastBefore(owner: number, orEqual: boolean): number {
    const limit = orEqual ? 1 : 0;
    const last = this.last(owner);
    if (last === NONE || Math.sign(this.compareWithSought(last)) < limit) return last;
    let found = NONE;
    for (let item = this.rootOf(owner); item !== NONE;) {
      if (Math.sign(this.compareWithSought(item)) < limit) item = this.right.of[(found = item)];
      else item = this.left.of[item];
    }
    return found;
  }

  protected following(owner: number, item: number): number {
    return item === NONE ? this.first(owner) : this.next(item);
  }

  protected override newItem(owner: number, before: number): number {
    const item = super.newItem(owner, before);
    this.left.of[item] = this.right.of[item] = NONE;
    this.sizes.of[item] = 1;
    const priority = (this.priorities.of[item] = scramble((this.inserted = (this.inserted + 1) | 0)));
    // Of two neighbours, either the earlier has no right child or the later has no left one.
    const goesRight = before !== NONE && this.right.of[before] === NONE;
    const above = (this.above.of[item] = goesRight ? before : this.next(item));
    if (above !== NONE) (goesRight ? this.right : this.left).of[above] = item;
    this.resizeAbove(item, 1);
    while (this.above.of[item] !== NONE && this.priorities.of[this.above.of[item]] < priority) this.raise(item);
    return item;
  }

  private rootOf(owner: number): number {
    let item = this.last(owner);
    while (item !== NONE && this.above.of[item] !== NONE) item = this.above.of[item];
    return item;
  }

  private sizeOf(item: number): number {
    return item === NONE ? 0 : this.sizes.of[item];
  }

  private resizeAbove(item: number, change: number): void {
    for (let above = this.above.of[item]; above !== NONE; above = this.above.of[above]) this.sizes.of[above] += change;
  }

  /** Hangs `successor` where `item` hangs. */
  private replace(item: number, successor: number): void {
    const above = this.above.of[item];
    if (successor !== NONE) this.above.of[successor] = above;
    if (above !== NONE) (this.left.of[above] === item ? this.left : this.right).of[above] = successor;
  }

  /** Rotates an item over the one above it. */
  private raise(item: number): void {
    const above = this.above.of[item];
    const isLeft = this.left.of[above] === item;
    const near = isLeft ? this.left.of : this.right.of;
    const far = isLeft ? this.right.of : this.left.of;
    this.replace(above, item);
    const moved = (near[above] = far[item]);
    if (moved !== NONE) this.above.of[moved] = above;
    far[item] = above;
    this.above.of[above] = item;
    this.sizes.of[item] = this.sizes.of[above];
    this.sizes.of[above] = this.sizeOf(near[above]) + this.sizeOf(far[above]) + 1;
  }
}
