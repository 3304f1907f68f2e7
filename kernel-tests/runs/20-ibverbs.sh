# shellcheck shell=bash
# Provider ibverbs: the stock libraries, on RoCE and on iWARP.

standard_checks ibverbs rxe0 races
# The silent peer comes last: the kernel's attempt to reach it lasts until the JVM exits.
standard_checks ibverbs siw0 races silent-peer
removal_check ibverbs rxe
removal_check ibverbs siw
error_checks ibverbs no-permission locked-memory port-down
