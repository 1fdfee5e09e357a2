#!/usr/bin/env bash
# Runs libFuzzer on one reader, for `make fuzz`. The corpus grows from run to run.
#
#     test/fuzz-reader.sh source|ptx|npy SECONDS
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "$TILE_BUILD_DIR/corpus/$1"
cd "$TILE_BUILD_DIR/corpus/$1"

case $1 in
source) find "$root"/{examples,test,lib/Frontend/Library} -name '*.tile' -exec cp {} . \; ;;
ptx) cp "$root"/test/Simulator/Inputs/*.ptx . ;;
npy) python - <<'END' ;;
import itertools, numpy as np
kinds = itertools.product((1, 2, 3), ("?", "u1", ">i2", "<f2", ">f4", "<f8"), "CF")
for number, (version, dtype, order) in enumerate(kinds):
    with open(f"{number}.npy", "wb") as file:
        np.lib.format.write_array(file, np.ones((2, 3), dtype, order), (version, 0))
END
esac

"fuzz-$1" . -max_total_time="$2" -max_len=8192 -timeout=60 -rss_limit_mb=4096 \
  -artifact_prefix="$TILE_BUILD_DIR/$1-"
