import type { Column } from "../../../data/batch.js";
import { ColumnParser, type SpanParser } from "../text/column-parser.js";
import { ABSENT, type Spans, SPLIT } from "../text/spans.js";
import { TextError } from "../text/text-error.js";
import type { Member } from "./json-plan.js";
import { jsonFieldParser, type JsonRules } from "./json-values.js";

export function memberParser(member: Member, rules: JsonRules, columnRules = rules): SpanParser {
  const whole = new ColumnParser(member.type, jsonFieldParser(member, rules), columnRules);
  return member.members === undefined ? whole : new RowParser(member.name, member.members, whole, rules);
}

/** Parses a ROW a field at a time, if the scanner has split every one of its objects into cells. */
class RowParser implements SpanParser {
  private readonly fields: readonly SpanParser[];

  constructor(
    path: string,
    private readonly members: readonly Member[],
    private readonly whole: SpanParser,
    rules: JsonRules,
  ) {
    const reportsErrors = { ...rules, ignoreErrors: false };
    this.fields = members.map((member) =>
      memberParser({ ...member, name: `${path}.${member.name}` }, rules, reportsErrors),
    );
  }

  parse(spans: Spans, column: number): Column {
    try {
      const parsed = this.byField(spans, column);
      if (parsed !== undefined) return parsed;
    } catch (error) {
      // Which bad field comes first, and what an ignored one makes NULL, is decided in one place.
      if (!(error instanceof TextError)) throw error;
    }
    return this.whole.parse(spans, column);
  }

  private byField(spans: Spans, column: number): Column | undefined {
    const { rows, width } = spans;
    const validity = new Uint8Array((rows + 7) >> 3);
    let valid = 0;
    for (let row = 0; row < rows; row++) {
      const kind = spans.kindOf(row * width + column);
      if (kind === ABSENT) continue;
      if (kind !== SPLIT) return undefined;
      validity[row >> 3] |= 1 << (row & 7);
      valid++;
    }
    const fields = this.fields.map((field, index) => field.parse(spans, this.members[index].column));
    return { encoding: "struct", validity: valid === rows ? null : validity, fields };
  }
}
