#!/bin/sh
# Run sayso. Before it serves, give the image's encoder to a store that has none.
set -eu
encoder=${SAYSO_ENCODER_FILE-/opt/sayso/encoder.onnx}
if [ "${1-}" = serve ] && [ -f "$encoder" ]; then
    sayso encoder show --json 2>/dev/null | grep -q sha256 || sayso encoder add "$encoder"
fi
exec sayso "$@"
