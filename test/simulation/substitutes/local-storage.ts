import { LostLockError } from "../../../src/runtime/storage/holder.js";
import type { Lock, Storage } from "../../../src/runtime/storage/storage.js";
import { world } from "../world/world.js";

const read = (path: string) => world.request(() => world.files.get(path) ?? null);

/** A write that fails may have landed all the same. */
function store(path: string, bytes: Uint8Array) {
  const fails = world.strikes("failed storage write");
  if (!fails || world.chance(0.5)) world.files.set(path, Buffer.from(bytes));
  if (world.trace)
    world.log(`write ${path}${path.endsWith("_job") ? ` ${bytes.toString().replaceAll("\n", " ")}` : ""}`);
  if (fails) throw Object.assign(new Error("the simulated storage failed"), { code: "EIO" });
}

function takeLock(folder: string, term: number): Lock {
  if ((world.locks.get(folder)?.term ?? -1) >= term) throw new Error(`${folder} is locked`);
  const holder = { term };
  world.locks.set(folder, holder);
  const check = () => {
    if (world.locks.get(folder) === holder) return;
    world.count("former leader fenced");
    throw new LostLockError(folder);
  };
  return {
    mayBeOvertaken: false,
    read,
    replace: (path, bytes) => world.request(() => (check(), store(path, bytes))),
    check: () => world.request(check),
    release: () => world.request(() => void (world.locks.get(folder) === holder && world.locks.delete(folder))),
  };
}

export const localStorage: Storage = {
  read,
  async *stream(path) {
    const bytes = await read(path);
    if (bytes === null) throw Object.assign(new Error(`${path} is missing`), { code: "ENOENT" });
    yield bytes;
  },
  async write(path, pieces) {
    const all: Uint8Array[] = [];
    for await (const piece of pieces) all.push(piece);
    await world.request(() => store(path, Buffer.concat(all)));
  },
  replace: (path, bytes) => world.request(() => store(path, bytes)),
  list: (folder) =>
    world.request(() => {
      const [prefix, names] = [`${folder}/`, new Set<string>()];
      for (const path of world.files.keys())
        if (path.startsWith(prefix)) names.add(path.slice(prefix.length).split("/", 1)[0]);
      return [...names];
    }),
  remove: (target) =>
    world.request(() => {
      world.log(`remove ${target}`);
      if (world.files.delete(target)) return;
      const prefix = `${target}/`;
      for (const path of world.files.keys()) if (path.startsWith(prefix)) world.files.delete(path);
    }),
  lock: (folder, _job, leadership) => world.request(() => takeLock(folder, leadership!.term)),
};
