# Copy to .github/workflows/gpurace.yml. Set the variables GPURACE_REPOSITORY and GPURACE_COMMIT.
name: gpurace
on: [push, pull_request]

jobs:
  races:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v4

      - id: installed
        uses: actions/cache@v4
        with:
          path: ~/gpurace
          key: gpurace-${{ vars.GPURACE_COMMIT }}
      - name: Install gpurace
        if: steps.installed.outputs.cache-hit != 'true'
        env:
          REPOSITORY: ${{ vars.GPURACE_REPOSITORY }}
          COMMIT: ${{ vars.GPURACE_COMMIT }}
        run: |
          git clone "$REPOSITORY" "$RUNNER_TEMP/source"
          git -C "$RUNNER_TEMP/source" checkout "$COMMIT"
          "$RUNNER_TEMP/source/dev" install ~/gpurace

      - uses: actions/cache@v4
        with:
          path: ~/gpurace-cache/results
          key: gpurace-results-${{ github.sha }}
          restore-keys: gpurace-results-
      # Where the job has configured the project, give `-p build` in the place of the files.
      - name: Check
        run: >
          git ls-files -z '*.cu' | xargs -0 ~/gpurace/bin/gpurace --fail-on=possible
          --cache-dir ~/gpurace-cache --format=sarif -o gpurace.sarif
      - if: ${{ !cancelled() }}
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: gpurace.sarif
