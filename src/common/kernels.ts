import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** Node's types leave it out. */
declare const WebAssembly: {
  Module: new (bytes: Uint8Array) => object;
  Memory: new (pages: { initial: number; maximum: number }) => { readonly buffer: ArrayBuffer };
  Instance: new (module: object, imports: object) => { readonly exports: unknown };
};

const PAGE_BYTES = 64 * 1024;

/** The kernels' own constants lie below this address. */
export const FIRST_FREE_ADDRESS = PAGE_BYTES;

const modules = new Map<string, object>();

/**
 * An instance of the WebAssembly that kernels/NAME.ts compiles to. Its memory cannot grow: growing detaches a buffer,
 * after which V8 checks every access to every typed array in the thread. Pages that are never touched cost nothing.
 */
export function loadKernels<Kernels>(name: string, byteLength: number): { kernels: Kernels; memory: ArrayBuffer } {
  let module = modules.get(name);
  if (module === undefined) {
    const dist = dirname(createRequire(import.meta.url).resolve("#entry/index"));
    modules.set(name, (module = new WebAssembly.Module(readFileSync(join(dist, "kernels", `${name}.wasm`)))));
  }
  const pages = Math.ceil(byteLength / PAGE_BYTES);
  const memory = new WebAssembly.Memory({ initial: pages, maximum: pages });
  return { kernels: new WebAssembly.Instance(module, { env: { memory } }).exports as Kernels, memory: memory.buffer };
}
