import { ValueGuess } from "../json/json-inference.js";
import { declared, joinLines, readsAsJson } from "../json/json-messages.js";
import { IGNORE_ERRORS } from "../json/json-options.js";
import type { MessageFormat } from "../message-format.js";
import { OPEN_BRACE } from "../text/characters.js";
import { textDecoder, textEncoder } from "../text/text-messages.js";
import { DebeziumDecoder, membersAt, METADATA } from "./debezium-decoder.js";
import { changeWriter, format as files, withRowKind } from "./debezium-format.js";
import { DEBEZIUM_OPTIONS, PREFIX, refuseWrapping, rowOptionsOf, SCHEMA_INCLUDE } from "./debezium-options.js";

/** A message is a change. An update gives two rows. */
export const format: MessageFormat = {
  options: DEBEZIUM_OPTIONS,
  changelog: "retract",
  metadata: new Map([...METADATA].map(([key, { type }]) => [key, type])),
  check(schema, use) {
    files.check({ ...schema, inferred: false });
    if (use === "write") refuseWrapping(schema.options);
  },
  infer(messages) {
    const record = new ValueGuess(0);
    const forms = new Set<"plain" | "wrapped" | "other">();
    const isJson = readsAsJson(messages, (bytes, start) => {
      const { members: outer, end } = membersAt(bytes, start);
      const change = outer.has("op") ? outer : membersAt(bytes, outer.get("payload")).members;
      const images = [change.get("before"), change.get("after")].filter((at) => at !== undefined);
      const isChange = change.has("op") && images.length > 0 && images.every((at) => bytes[at] === OPEN_BRACE);
      if (isChange) for (const at of images) record.addObject(bytes, at);
      if (outer.size > 0) forms.add(!isChange ? "other" : change === outer ? "plain" : "wrapped");
      return end;
    });
    const found = isJson && forms.size === 1 && !forms.has("other") ? declared(record, PREFIX) : null;
    if (found === null || forms.has("plain")) return found;
    return { ...found, options: { ...found.options, [SCHEMA_INCLUDE.key]: "true" } };
  },
  decoder(schema, { fields, metadata }, context) {
    const columns = fields.map((index) => ({ index }));
    const decoder = new DebeziumDecoder({ ...schema, inferred: false }, { columns }, metadata, context);
    return textDecoder(decoder, { ignoreErrors: IGNORE_ERRORS.read(rowOptionsOf(schema.options)), joinLines }, context);
  },
  encoder: ({ fields, options }) => textEncoder(withRowKind(fields), changeWriter(fields, options)),
};
