import { SqlError } from "../../common/errors.js";
import type { ColumnRef, Expr } from "../../expr/expr.js";
import type { Path } from "../ast.js";
import type { LogicalPlan } from "../logical-plan.js";
import { NameIndex, pathText } from "../names.js";

export interface ScopeColumn {
  readonly name: string;
  /** The alias or the full name of its table. Empty if it has neither. */
  readonly table: readonly string[];
  /** Usually a plain column. It is NULL when the columns that it reads are, so an outer join can null it. */
  readonly expr: Expr;
  /** USING has merged it with its partner, so only a qualified name reaches it. */
  readonly merged?: boolean;
}

/** A plan with names for its columns. */
export interface Relation {
  readonly plan: LogicalPlan;
  readonly scope: Scope;
}

/** A column, and the rest of the path, which names fields inside it. */
export interface Match {
  readonly column: ScopeColumn;
  readonly fields: Path;
}

const LONGEST_QUALIFIER = 3;

/** The columns that a FROM clause offers. */
export class Scope {
  private index: NameIndex<ScopeColumn> | undefined;

  constructor(readonly columns: readonly ScopeColumn[]) {}

  static of(columns: readonly ColumnRef[], table: readonly string[] = []): Scope {
    return new Scope(columns.map((expr) => ({ name: expr.name, table, expr })));
  }

  /** What `*` stands for. */
  visible(): ScopeColumn[] {
    return this.columns.filter(({ merged }) => !merged);
  }

  /** What `qualifier.*` stands for. */
  qualifiedBy(qualifier: Path, exactly: boolean): ScopeColumn[] {
    return this.columns.filter(({ table }) => qualifies(qualifier, table, exactly));
  }

  /** Prefers to read `a.b` as a table's column rather than a column's field. */
  find(path: Path, exactly: boolean): Match | undefined {
    this.index ??= new NameIndex(this.columns, ({ name }) => name);
    for (let length = Math.min(LONGEST_QUALIFIER, path.length - 1); length >= 0; length--) {
      const qualifier = path.slice(0, length);
      const found = this.index
        .matches(path[length].text, exactly)
        .filter(({ table, merged }) => (length === 0 ? !merged : qualifies(qualifier, table, exactly)));
      if (found.length > 1) throw ambiguous(path.slice(0, length + 1), found);
      if (found.length === 1) return { column: found[0], fields: path.slice(length + 1) };
    }
    return undefined;
  }
}

function qualifies(qualifier: Path, table: readonly string[], exactly: boolean): boolean {
  const skipped = table.length - qualifier.length;
  const same = (a: string, b: string): boolean => a === b || (!exactly && a.toLowerCase() === b.toLowerCase());
  return skipped >= 0 && qualifier.every(({ text }, index) => same(text, table[skipped + index]));
}

function ambiguous(path: Path, [first, second]: readonly ScopeColumn[]): SqlError {
  const [a, b] = [first, second].map(({ table, name }) => [...table.slice(-1), name].join("."));
  const advice = a === b ? "" : ` It could be '${a}' or '${b}'.`;
  return new SqlError(`The column name '${pathText(path)}' is ambiguous.${advice}`, path[0].position);
}
