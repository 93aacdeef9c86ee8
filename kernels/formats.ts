/**
 * The hottest loops of the file formats, in AssemblyScript. `Kernels` in src/connectors/formats/kernels describes them
 * to their callers. They allocate nothing, and may read and write up to `SLACK_BYTES` past the end of any region.
 */
export { areAllSet } from "./formats/bytes";
export { joinByteArrays, splitByteArrays } from "./formats/byte-arrays";
export { foldCrc32c } from "./formats/crc32c";
export { scanCsv } from "./formats/csv";
export { decodeDeltas } from "./formats/deltas";
export { decodeHybrid } from "./formats/hybrid";
export { scanJson } from "./formats/json";
export { countValidBefore, markLevel } from "./formats/levels";
export { joinMessages } from "./formats/messages";
export {
  bigEndiansToLongs,
  greatestWord,
  longsToDoubles,
  longsToWords,
  lookUp,
  packDoubles,
  packWords,
} from "./formats/numbers";
export { copyTexts, measureTexts, parseNumbers } from "./formats/scalars";
export { decompressSnappy } from "./formats/snappy";
export { scanStop } from "./formats/spans";
export { writeRows } from "./formats/write-rows";
