import { type Choice, type Dice, times } from "./dice.js";
import { functionsGiving } from "./functions.js";
import type { Column, Scope } from "./scope.js";
import type { Subqueries } from "./subqueries.js";
import { call, cast, type Expr, infix, list, literal, NOTHING, optional, quoted, sql, typed, words } from "./term.js";
import {
  areComparable,
  arithmeticType,
  BOOLEAN,
  COLUMN_TYPES,
  holds,
  INT,
  isExact,
  STRING,
  type Type,
} from "./types.js";
import { oddValue, plainValue } from "./values.js";

export const COMPARISONS = ["=", "=", "<>", "<>", "<", "<=", ">", ">="];
const LIKE_PATTERNS = [
  "a%",
  "%b",
  "%a%",
  "_",
  "a_",
  "%a%b%",
  "%",
  "",
  "_%_",
  "%😀%",
  "%1%2%",
  "é%",
  "%ghi%",
  "%1_",
  "ab",
];

/** Writes typed expressions, none of which can fail. `size` is how deep one may nest. */
export class Expressions {
  constructor(
    readonly dice: Dice,
    /** Whether calls that DuckDB lacks may be used. */
    readonly usesOwnFunctions: boolean,
    private readonly subqueries: () => Subqueries,
  ) {}

  /** Mostly one that a column has. */
  someType(scope: Scope): Type {
    const type = this.dice.pick(scope.own).type;
    return this.dice.chance(0.9) ? type : this.dice.pick(COLUMN_TYPES);
  }

  any(scope: Scope, size: number): Expr {
    const numbers = scope.own.filter(({ type }) => isExact(type));
    if (size <= 0 || this.dice.chance(0.45)) return this.dice.pick(scope.own);
    if (numbers.length > 0 && this.dice.chance(0.25)) return this.arithmetic(this.dice.pick(numbers), scope, size);
    return this.composite(this.someType(scope), scope, size);
  }

  of(type: Type, scope: Scope, size: number): Expr {
    const { dice } = this;
    const columns = (among: readonly Column[]) => among.filter((column) => column.type.name === type.name);
    const [own, outer] = [columns(scope.own), columns(scope.outer)];
    return dice.choose(
      [own.length > 0 && 10, () => dice.pick(own)],
      [outer.length > 0 && 2, () => dice.pick(outer)],
      [size > 0 && 5, () => this.composite(type, scope, size)],
      [1, () => this.constant(type, dice.pick(own)?.samples)],
    );
  }

  constant(type: Type, samples: readonly string[] = []): Expr {
    const { dice } = this;
    const value = dice.choose(
      [samples.length > 0 && 30, () => dice.pick(samples)],
      [10, () => plainValue(type, dice.below(5))],
      [3, () => oddValue(type, dice)],
      [1, () => null],
    );
    return literal(type, value);
  }

  /** Any exact number, of at most so many digits. */
  exact(scope: Scope, size: number, precision = 26): Expr {
    const columns = scope.own.filter(({ type }) => isExact(type) && type.precision! <= precision);
    return this.of(columns.length > 0 ? this.dice.pick(columns).type : INT, scope, size);
  }

  condition(scope: Scope, size: number): Expr {
    const { dice } = this;
    const subject: Column = dice.chance(0.75) ? dice.pick(scope.own) : this.any(scope, size - 1);
    const not = dice.pick(["", "NOT "]);
    const part = () => this.condition(scope, size - 1);
    const other = () => this.comparand(subject, scope, size - 1);
    const constants = () => times(dice.pick([1, 2, 3, 12]), () => this.constant(subject.type, subject.samples));
    const truth = (term, operation?: string) => typed(BOOLEAN, term, operation);
    return dice.choose(
      [scope.depth > 0 && 7, () => this.subqueries().condition(subject, scope)],
      [size > 0 && 3, () => infix(BOOLEAN, part(), "AND", part())],
      [size > 0 && 3, () => infix(BOOLEAN, part(), "OR", part())],
      [size > 0 && 1, () => truth(sql`(NOT ${part()})`)],
      [size > 0 && 0.5, () => truth(sql`(${part()} IS ${not}${dice.pick(["TRUE", "FALSE", "NULL"])})`)],
      [size > 0 && 0.5, () => this.alternatives(part(), part)],
      [size > 0 && 0.7, () => this.guardedCondition(scope)],
      [10, () => infix(BOOLEAN, subject, dice.pick(COMPARISONS), other())],
      [1.5, () => truth(sql`(${subject} IS ${not}NULL)`)],
      [1.5, () => infix(BOOLEAN, subject, `IS ${not}DISTINCT FROM`, other())],
      [1.5, () => truth(sql`(${subject} ${not}BETWEEN ${other()} AND ${other()})`, "BETWEEN")],
      [1.5, () => truth(sql`(${subject} ${not}IN (${list(constants())}))`, "IN")],
      [0.4, () => truth(sql`(${subject} ${not}IN (${list([other(), other()])}))`, "IN")],
      [subject.type === STRING && 8, () => truth(sql`(${subject} ${not}LIKE ${quoted(dice.pick(LIKE_PATTERNS))})`)],
      [subject.type === STRING && 2, () => call(BOOLEAN, dice.pick(["STARTSWITH", "ENDSWITH"]), subject, other())],
      [subject.type === BOOLEAN && 10, () => subject],
    );
  }

  /** Compares one of the scope's columns with one of `others`, if any two can be. */
  link(own: readonly Column[], others: readonly Column[], operator = this.dice.pick(COMPARISONS)): Expr | undefined {
    const pairs = own.flatMap((a) => others.filter((b) => areComparable(a.type, b.type)).map((b) => [a, b]));
    const pair = this.dice.pick(pairs);
    return pair && infix(BOOLEAN, pair[0], operator, pair[1]);
  }

  /** `use` may divide by what it is given, which a condition has shown not to be zero. */
  guarded(scope: Scope, use: (divisor: Expr) => Expr): Expr {
    const divisor = this.divisor(scope);
    const [zero, value] = [sql`${divisor} = 0`, use(divisor)];
    const term = this.dice.choose(
      [2, () => sql`CASE WHEN NOT ${zero} THEN ${value} END`],
      [1, () => sql`CASE WHEN ${zero} THEN ${this.constant(value.type)} ELSE ${value} END`],
      [1, () => sql`COALESCE(CASE WHEN ${zero} THEN ${literal(value.type, plainValue(value.type, 1))} END, ${value})`],
    );
    return { ...typed(value.type, term), isFixed: true };
  }

  divisor(scope: Scope): Expr {
    return this.dice.pick(scope.own.filter(({ type }) => type.family === "integer")) ?? literal(INT, "0");
  }

  private guardedCondition(scope: Scope): Expr {
    const divisor = this.divisor(scope);
    const quotient = infix(arithmeticType("/", INT, divisor.type), this.of(INT, scope, 0), "/", divisor);
    const test = infix(BOOLEAN, quotient, this.dice.pick(COMPARISONS), this.constant(INT));
    const term = this.dice.pick([sql`(${divisor} <> 0 AND ${test})`, sql`(${divisor} = 0 OR ${test})`]);
    return { ...typed(BOOLEAN, term), isFixed: true };
  }

  private alternatives(common: Expr, part: () => Expr): Expr {
    return infix(BOOLEAN, infix(BOOLEAN, common, "AND", part()), "OR", infix(BOOLEAN, part(), "AND", common));
  }

  private comparand(subject: Column, scope: Scope, size: number): Expr {
    const { dice } = this;
    const fits = (column: Column) => column !== subject && areComparable(column.type, subject.type);
    const [own, outer] = [scope.own.filter(fits), scope.outer.filter(fits)];
    return dice.choose(
      [5, () => this.constant(subject.type, subject.samples)],
      [own.length > 0 && 3, () => dice.pick(own)],
      [outer.length > 0 && 4, () => dice.pick(outer)],
      [size > 0 && 2, () => this.composite(subject.type, scope, size)],
    );
  }

  /** Of this type or a narrower one, for the later branches of a CASE or a UNION. */
  within(type: Type, scope: Scope, size: number): Expr {
    const narrower = scope.own.filter((column) => holds(type, column.type));
    return narrower.length > 0 && this.dice.chance(0.3) ? this.dice.pick(narrower) : this.of(type, scope, size);
  }

  private composite(type: Type, scope: Scope, size: number): Expr {
    const { dice } = this;
    const [same, narrower] = [() => this.of(type, scope, size - 1), () => this.within(type, scope, size - 1)];
    const test = () => this.condition(scope, size - 1);
    const otherwise = () => (dice.chance(0.7) ? optional(sql` ELSE ${narrower()}`) : NOTHING);
    const second = () => (dice.chance(0.3) ? optional(sql` WHEN ${test()} THEN ${narrower()}`) : NOTHING);
    const functions = functionsGiving(type, this, scope, size - 1);
    const choices: Choice<Expr>[] = [
      [2, () => typed(type, sql`CASE WHEN ${test()} THEN ${same()}${second()}${otherwise()} END`)],
      [
        0.5,
        () =>
          typed(
            type,
            sql`CASE ${this.of(INT, scope, size - 1)} WHEN 1 THEN ${same()} WHEN 2 THEN ${narrower()}${otherwise()} END`,
          ),
      ],
      [0.3, () => call(type, "IF", test(), same(), same())],
      [1.5, () => call(type, "COALESCE", same(), narrower())],
      [0.5, () => call(type, "NULLIF", same(), same())],
      [0.5, () => call(type, dice.pick(["GREATEST", "LEAST"]), same(), narrower())],
      [scope.depth > 0 && 3, () => this.subqueries().scalar(type, scope)],
      [type === BOOLEAN && 12, test],
      [isExact(type) && 4, () => this.asType(this.arithmetic(same(), scope, size), type)],
      [functions.length > 0 && 7, () => dice.choose(...functions)],
    ];
    return dice.choose(...choices);
  }

  asType(number: Expr, type: Type): Expr {
    return number.type.name === type.name ? number : cast(number, type);
  }

  private arithmetic(left: Expr, scope: Scope, size: number): Expr {
    const { dice } = this;
    const operator = dice.pick(["+", "+", "-", "*", "*", "/", "%"]);
    const right = dice.chance(0.35) ? this.constant(INT) : this.exact(scope, size - 1);
    const type = arithmeticType(operator, left.type, right.type);
    if (!areComparable(left.type, right.type)) return left;
    if (type.precision! > 37) {
      if (!this.usesOwnFunctions || operator === "/" || operator === "%") return left;
      return typed(left.type, cast(infix(type, left, operator, right), left.type), "own");
    }
    if (operator !== "/" && operator !== "%") return infix(type, left, operator, right);
    const divide = (divisor: Expr) => infix(arithmeticType(operator, left.type, divisor.type), left, operator, divisor);
    return dice.choose(
      [2, () => divide({ ...typed(right.type, sql`NULLIF(${right}, 0)`), simpler: [] })],
      [left.type.precision! < 18 && 1, () => this.guarded(scope, divide)],
      [
        left.type.precision! < 26 && 2,
        () => divide({ ...typed(INT, words(dice.pick(["2", "3", "7", "(-1)", "100"]))), simpler: [] }),
      ],
    );
  }
}
