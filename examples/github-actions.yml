# Copy to .github/workflows/gpurace.yml. Set the variables GPURACE_REPOSITORY and GPURACE_COMMIT.
name: gpurace
on: [push, pull_request]

jobs:
  races:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write
      # The upload needs this in a private repository.
      actions: read
    steps:
      - uses: actions/checkout@v7

      # `actions/cache` saves only when the job passes, so each cache has a step that saves it.
      - id: installed
        uses: actions/cache/restore@v6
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
      - if: steps.installed.outputs.cache-hit != 'true'
        uses: actions/cache/save@v6
        with:
          path: ~/gpurace
          key: ${{ steps.installed.outputs.cache-primary-key }}

      - id: results
        uses: actions/cache/restore@v6
        with:
          path: ~/gpurace-cache/results
          key: gpurace-results-${{ github.sha }}
          restore-keys: gpurace-results-
      # Where the job has configured the project, give `-p build` in the place of the files.
      - name: Check
        run: |
          mapfile -d '' files < <(git ls-files -z '*.cu' '*.hip' '*.cl')
          ~/gpurace/bin/gpurace --fail-on=possible --cache-dir ~/gpurace-cache \
            --format=sarif -o gpurace.sarif "${files[@]}"
      - if: ${{ !cancelled() && steps.results.outcome == 'success' && steps.results.outputs.cache-hit != 'true' }}
        uses: actions/cache/save@v6
        with:
          path: ~/gpurace-cache/results
          key: ${{ steps.results.outputs.cache-primary-key }}
      - if: ${{ !cancelled() && hashFiles('gpurace.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: gpurace.sarif
