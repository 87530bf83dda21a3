name: gate

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  list:
    runs-on: ubuntu-latest
    outputs:
      cells: ${{ steps.list.outputs.cells }}
    steps:
      - uses: actions/checkout@v7
      - uses: astral-sh/setup-uv@v10.3.3
        with:
          python-version: "3.11"
      - id: list
        run: |
          cells=$(uv run --no-project --with-editable . dsroundtrip matrix --list --json)
          echo "cells=$cells" >> "$GITHUB_OUTPUT"

  cell:
    needs: list
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        cell: ${{ fromJSON(needs.list.outputs.cells) }}
    env:
      CELL: ${{ matrix.cell }}
    steps:
      - uses: actions/checkout@v7
      - uses: astral-sh/setup-uv@v10.3.3
        with:
          python-version: "3.11"
          enable-cache: true
          prune-cache: false
          cache-dependency-glob: conformance/dsroundtrip/data/matrix.toml
      # It also builds the other cells, and reads what they write. The merge job gates, so this step does not.
      - run: uv run --no-project --with-editable . dsroundtrip matrix --cell "$CELL" --out "records/$CELL"
        continue-on-error: true
      - uses: actions/upload-artifact@v7
        with:
          name: record-${{ matrix.cell }}
          path: records/*/run.json
          if-no-files-found: error

  merge:
    needs: cell
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: astral-sh/setup-uv@v10.3.3
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v8
        with:
          pattern: record-*
          path: records
          merge-multiple: true
      - run: >-
          uv run --no-project --with-editable .
          dsroundtrip report records/*/run.json --whole-matrix --published reports/matrix.md --out report
      - if: ${{ !cancelled() }}
        run: cat report/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: report

  tests:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: astral-sh/setup-uv@v10.3.3
        with:
          python-version: "3.11"
          enable-cache: true
      - run: uvx nox -s lint tests
