import { required } from "../../common/assert.js";
import { call } from "../../expr/build.js";
import type { ColumnId, ColumnRef, Expr } from "../../expr/expr.js";
import { isSafe } from "../../expr/safety.js";
import { columnsIn } from "../../expr/walk.js";
import { outputsOf } from "../columns.js";
import { equalityOf, equatedColumns, equivalenceClasses } from "../conditions.js";
import { filter, join, type Plan } from "../plan.js";

/** A set of relations, one bit each. */
export type Members = bigint;

export interface Relation {
  readonly plan: Plan;
  /** Unless `inner`, the relation can only be the right side of such a join, on these conditions. */
  readonly type: "inner" | "left" | "semi" | "anti";
  readonly conditions: readonly Expr[];
}

/** Some of the relations, joined. */
export interface Part {
  readonly members: Members;
  readonly plan: Plan;
}

export interface Link {
  readonly type: Relation["type"];
  /** `keys` allows a hash join, and `none` is a cross product. */
  readonly by: "keys" | "condition" | "none";
}

interface Predicate {
  readonly condition: Expr;
  /** It is tested as soon as all of these are joined. */
  readonly needs: Members;
  readonly isEquality: boolean;
}

/** Says which sets of relations can be joined, and on which conditions. */
export class JoinGraph {
  private readonly ownerOf = new Map<ColumnId, Members>();
  /** The relations that are not inner, by their bit. */
  private readonly dependents = new Map<Members, Relation & Omit<Predicate, "condition">>();
  /** Columns that must all be equal. Any two of them can be a join's keys. */
  private readonly classes: readonly { readonly columns: readonly ColumnRef[]; readonly members: Members }[];
  private readonly predicates: readonly Predicate[];

  constructor(
    private readonly relations: readonly Relation[],
    conditions: readonly Expr[],
  ) {
    relations.forEach((relation, index) => {
      const bit = 1n << BigInt(index);
      for (const { id } of outputsOf(relation.plan)) this.ownerOf.set(id, bit);
      if (relation.type === "inner") return;
      const needs = this.readBy(relation.conditions) & ~bit;
      this.dependents.set(bit, { ...relation, needs, isEquality: relation.conditions.some(equalityOf) });
    });
    const isTransitive = (condition: Expr): boolean =>
      equatedColumns(condition)?.every(({ id }) => !this.dependents.has(required(this.ownerOf, id))) ?? false;
    this.classes = equivalenceClasses(conditions.filter(isTransitive)).map((columns) => ({
      columns,
      members: this.readBy(columns),
    }));
    this.predicates = this.predicatesOf(conditions.filter((condition) => !isTransitive(condition)));
  }

  leaves(): Part[] {
    return this.relations.map(({ plan, type }, index) => {
      const members = 1n << BigInt(index);
      if (type !== "inner") return { members, plan };
      const equalities = this.classes.flatMap(({ columns }) => {
        const [first, ...others] = columns.filter((column) => this.isIn(column, members));
        return others.map((other) => call("=", [first, other]));
      });
      const own = this.predicates.filter(({ needs }) => needs === members).map(({ condition }) => condition);
      return { members, plan: filter(plan, [...equalities, ...own]) };
    });
  }

  /** Whether a part can be the left side of a join. */
  canLead(members: Members): boolean {
    return !this.dependents.has(members);
  }

  /** How `left` can be joined with `right`, in that order. */
  link(left: Members, right: Members): Link | null {
    if (!this.canLead(left)) return null;
    const dependent = this.dependents.get(right);
    if (dependent) {
      if ((dependent.needs & ~left) !== 0n) return null;
      return { type: dependent.type, by: dependent.isEquality ? "keys" : "condition" };
    }
    if (this.classes.some(({ members }) => members & left && members & right)) return { type: "inner", by: "keys" };
    const tested = this.testedAt(left, right);
    if (tested.length === 0) return { type: "inner", by: "none" };
    return { type: "inner", by: tested.some(({ isEquality }) => isEquality) ? "keys" : "condition" };
  }

  join(left: Part, right: Part): Plan {
    const tested = this.testedAt(left.members, right.members).map(({ condition }) => condition);
    const dependent = this.dependents.get(right.members);
    if (dependent) return filter(join(dependent.type, left.plan, right.plan, dependent.conditions), tested);
    const linking = this.classes.filter(({ members }) => members & left.members && members & right.members);
    const [leftKeys, rightKeys] = [left, right].map(({ members }) =>
      this.pickKeys(linking.map(({ columns }) => columns.filter((column) => this.isIn(column, members)))),
    );
    const keys = leftKeys.map((key, index) => call("=", [key, rightKeys[index]]));
    return join("inner", left.plan, right.plan, [...keys, ...tested]);
  }

  /** Takes one of each set of equal columns, from as few relations as it can, so that a composite key looks like one. */
  private pickKeys(choices: readonly (readonly ColumnRef[])[]): ColumnRef[] {
    const offered = new Map<Members, number>();
    const ownerOf = ({ id }: ColumnRef): Members => required(this.ownerOf, id);
    for (const owner of choices.flat().map(ownerOf)) offered.set(owner, (offered.get(owner) ?? 0) + 1);
    const support = (column: ColumnRef): number => required(offered, ownerOf(column));
    return choices.map((columns) => columns.reduce((best, other) => (support(other) > support(best) ? other : best)));
  }

  private testedAt(left: Members, right: Members): Predicate[] {
    const outside = ~(left | right);
    const isDependent = this.dependents.has(right);
    return this.predicates.filter(({ needs }) => !(needs & outside) && needs & right && (isDependent || needs & left));
  }

  /** A condition that can fail comes last, and waits for every relation that could drop some of its rows. */
  private predicatesOf(conditions: readonly Expr[]): Predicate[] {
    const predicate = (condition: Expr, needs: Members): Predicate => ({
      condition,
      needs: needs || (1n << BigInt(this.relations.length)) - 1n,
      isEquality: equalityOf(condition) !== undefined,
    });
    const safe = conditions.filter(isSafe).map((condition) => predicate(condition, this.readBy([condition])));
    const ties = [
      ...this.classes.map(({ members }) => members),
      ...safe.map(({ needs }) => needs),
      ...[...this.dependents].map(([bit, { needs }]) => bit | needs),
    ];
    const connected = (members: Members): Members => {
      const grown = ties.reduce((all, tie) => (tie & all ? all | tie : all), members);
      return grown === members ? members : connected(grown);
    };
    const unsafe = conditions.filter((condition) => !isSafe(condition));
    return safe.concat(unsafe.map((condition) => predicate(condition, connected(this.readBy([condition])))));
  }

  private readBy(exprs: readonly Expr[]): Members {
    return columnsIn(exprs).reduce((members, { id }) => members | required(this.ownerOf, id), 0n);
  }

  private isIn(column: ColumnRef, members: Members): boolean {
    return (required(this.ownerOf, column.id) & members) !== 0n;
  }
}
