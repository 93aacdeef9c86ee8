/** The library has one instance per thread, which a second `init` would replace while it is in use. */
import { init } from "@bokuweb/zstd-wasm";

await init();

export { compress, decompress } from "@bokuweb/zstd-wasm";
