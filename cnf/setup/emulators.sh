#!/bin/sh
# Builds the vendor emulators that the tests load.
exec "$(dirname "$0")/../../itests/emulators/build.sh"
