import { flag, oneOf } from "../../../options/kinds.js";
import { option } from "../../../options/option.js";

export const COMPRESSION = option(
  "parquet.compression",
  oneOf("SNAPPY", "GZIP", "UNCOMPRESSED"),
  "SNAPPY",
  "The codec to write with.",
);

export const VERIFY_CHECKSUMS = option(
  "parquet.page.verify-checksum.enabled",
  flag,
  "true",
  "Refuses a page that has a checksum and does not match it.",
);
