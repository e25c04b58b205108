#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
# check-loop --server gives each mistake its verdict and its line, and passes the twin.
# test-tags: slow
cd "$(dirname "$0")" || exit 1
# shellcheck source=selftests/lib/loop.sh
. ../lib/loop.sh

tap_test server_fails trusts-readiness asks-twice spurious wrong-bytes serve
tap_test server_fails trusts-readiness asks eagain wrong-bytes serve
tap_test server_fails retries-at-once asks back-pressure spin serve
tap_test server_fails reads-twice floods burst hang serve
tap_test server_fails quits-on-hang-up hangs-up hang-up wrong-bytes serve
tap_test server_fails eintr asks eintr wrong-bytes serve
tap_test server_fails accept-is-fatal asks accept-aborted crash admit
tap_test server_fails trusts-listener asks accept-eagain crash admit
tap_test server_fails stops-accepting asks accept-emfile hang admit
tap_test server_fails aborts-on-error asks reset crash ""
tap_test server_fails keeps-buffer asks reset wrong-bytes serve
tap_test server_fails leaks asks reset leak ""
tap_test twin_passes none asks-twice "1 case tried" --case spurious
tap_test twin_passes none floods "1 case tried" --case burst
tap_test twin_passes none hangs-up "1 case tried" --case hang-up
tap_test twin_passes none-blocking asks "2 cases tried" --case eintr,accept-emfile
tap_done
