#!/usr/bin/env bash
# Installs the package outside the checkout, as a user would, and tries the command, the API and the types.
# Usage: scripts/check-install.sh pack|git      (git installs the last commit, not the working tree)
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export WEIR_CACHE_DIR="$scratch/cache"

case "${1:-}" in
  pack) package="$scratch/$(cd "$checkout" && npm pack --silent --pack-destination "$scratch" | tail -n 1)" ;;
  git) package="git+file://$checkout#$(git -C "$checkout" rev-parse HEAD)" ;;
  *) echo "Usage: $0 pack|git" >&2 && exit 2 ;;
esac

mkdir "$scratch/app"
cd "$scratch/app"
echo '{ "private": true, "type": "module" }' > package.json
npm install --no-audit --no-fund "$package"

node_modules/.bin/weir tpch 3 --sf 0.01 --format csv > answer.csv
cat answer.csv
test "$(wc -l < answer.csv)" -eq 11
test "$(sed -n 2p answer.csv)" = "47714,267010.5894,1995-03-11,0"

cat > app.ts <<'TYPESCRIPT'
import { connect, type Connection } from "weir-sql";

const db: Connection = await connect({ slots: 1 });
const table = await db.query("SELECT ? + 1 AS answer", [41]);
if (table.getChild("answer")?.get(0) !== 42) throw new Error("The API gave a wrong answer.");
// @ts-expect-error This would pass if the types had not been found.
table.noSuchProperty;
await db.close();
TYPESCRIPT
"$checkout/node_modules/.bin/tsc" --strict --module nodenext --target es2022 --types node app.ts
node app.js

cat > twice.mjs <<'JAVASCRIPT'
export const twice = { parameters: ["INT"], returns: "INT", evaluate: (n) => 2 * n };
JAVASCRIPT
cat > common.cts <<'TYPESCRIPT'
import { connect } from "weir-sql";

void connect({ slots: 1 }).then(async (db) => {
  const [{ n }] = await db.rows("CREATE FUNCTION twice AS 'twice.mjs' LANGUAGE JAVASCRIPT; SELECT twice(21) AS n");
  if (n !== 42) throw new Error("The function gave a wrong answer.");
  await db.close();
});
TYPESCRIPT
"$checkout/node_modules/.bin/tsc" --strict --module node16 --target es2022 --types node common.cts
node common.cjs
echo "The install from $1 works."
