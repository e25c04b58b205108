# SPDX-License-Identifier: GPL-2.0-only
name: fickle
description: Check that a program keeps its data when the power goes or fsync fails
inputs:
  run:
    description: fickle's command and arguments, such as "check tests/crash --budget 10m"
    required: true
  name:
    description: The name of the report's folder and artifact; each use in a workflow needs its own
    default: fickle-report
runs:
  using: composite
  steps:
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/cache/fickle
        key: fickle-${{ runner.arch }}-${{ github.job }}-
    - if: runner.environment == 'github-hosted'
      shell: bash
      run: |
        [ ! -e /dev/kvm ] || sudo chmod a+rw /dev/kvm
        sudo sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0
    - id: fickle
      shell: bash
      env:
        XDG_CACHE_HOME: ${{ runner.temp }}/cache
        FICKLE_REPORT: ${{ inputs.name }}
        FICKLE_RUN: ${{ inputs.run }}
      run: '"$GITHUB_ACTION_PATH/scripts/ci" "$FICKLE_REPORT" "$FICKLE_RUN"'
    # Also after findings, which fail the step above.
    - if: ${{ !cancelled() && steps.fickle.outputs.cache && steps.cache.outputs.cache-matched-key != format('fickle-{0}-{1}-{2}', runner.arch, github.job, steps.fickle.outputs.cache) }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/cache/fickle
        key: fickle-${{ runner.arch }}-${{ github.job }}-${{ steps.fickle.outputs.cache }}
    - if: ${{ !cancelled() }}
      uses: actions/upload-artifact@v4
      with:
        name: ${{ inputs.name }}
        path: ${{ inputs.name }}
    # This needs code scanning, and the permission "security-events: write".
    - if: ${{ !cancelled() && hashFiles(format('{0}/report.sarif', inputs.name)) }}
      uses: github/codeql-action/upload-sarif@v4
      continue-on-error: true
      with:
        sarif_file: ${{ inputs.name }}/report.sarif
        category: ${{ inputs.name }}
