# A sharded job with a merge, a gate for pull requests, and a nightly history. Copy it to
# .github/workflows/, with suite.yaml and infrastructure.yaml in ci/. Each `run` is plain shell, so
# the steps carry over to other CI servers. The runners need rankwatch on their PATH.
name: tests
on:
  pull_request:
  schedule:
    - cron: "0 2 * * *"

jobs:
  # Every job gets the same earlier runs, or the shards would not agree on who runs what.
  earlier-runs:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/cache/restore@v4
        with: {path: nightly, key: nightly-, restore-keys: nightly-}
      - run: mkdir -p nightly && touch nightly/README
      - uses: actions/upload-artifact@v4
        with: {name: nightly, path: nightly}

  shard:
    needs: earlier-runs
    runs-on: self-hosted
    strategy:
      fail-fast: false
      matrix: {shard: [1, 2]}
    env:
      SHARD: ${{ matrix.shard }}
      RANKWATCH_ANNOTATIONS: "off" # The merged run has them.
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: {name: nightly, path: nightly}
      # The gate decides what is red.
      - run: |
          earlier=$(find nightly -mindepth 1 -maxdepth 1 -type d | sort | tail -n 5 | sed 's/^/--durations=/')
          rankwatch run --out "shard-$SHARD" --shard "$SHARD/2" $earlier --history nightly \
            --label "commit=$GITHUB_SHA" --deadline 55m ci/suite.yaml || true
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}

  verdict:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
      - name: Merge
        run: |
          rankwatch merge --out merged shard-1 shard-2 || true
          rankwatch report --markdown merged >> "$GITHUB_STEP_SUMMARY"
      # It fails on a new failure and on a missing shard. With no baseline, every failure is new.
      - name: Gate
        if: github.event_name == 'pull_request'
        run: |
          base=$(find nightly -mindepth 1 -maxdepth 1 -type d | sort | tail -n 1)
          if [ -z "$base" ]; then rankwatch merge --out alone merged; exit; fi
          rankwatch compare --markdown "$base" merged >> "$GITHUB_STEP_SUMMARY"
      - name: History
        if: github.event_name == 'schedule'
        run: |
          cp -r merged "nightly/$(printf %08d "$GITHUB_RUN_NUMBER")"
          find nightly -mindepth 1 -maxdepth 1 -type d | sort | head -n -100 | xargs -r rm -r
          rankwatch history --html nightly/history.html nightly
      - uses: actions/cache/save@v4
        if: github.event_name == 'schedule'
        with:
          path: nightly
          key: nightly-${{ github.run_id }}
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: results
          path: |
            merged
            nightly/history.html
