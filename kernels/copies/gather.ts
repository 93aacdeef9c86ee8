import { copyShort } from "../formats/bytes";

/** Joins the texts at some rows, and stores their offsets. Returns their length, or -1 if that is more than `room`. */
export function gatherTexts(
  bytes: usize,
  offsets: usize,
  rows: usize,
  count: i32,
  ends: usize,
  target: usize,
  room: u32,
): i32 {
  let end: u32 = 0;
  store<u32>(ends, 0);
  for (let index = 0; index < count; index++) {
    const at = offsets + 4 * load<u32>(rows + 4 * index);
    const length = load<u32>(at, 4) - load<u32>(at);
    if (length > room - end) return -1;
    copyShort(target + end, bytes + load<u32>(at), length);
    store<u32>(ends + 4 * index, (end += length), 4);
  }
  return end;
}
