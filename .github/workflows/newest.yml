name: newest releases

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  newest:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
      - uses: astral-sh/setup-uv@v10.3.3
        with:
          python-version: "3.11"
          enable-cache: true
      - run: uv run --no-project --with-editable . dsroundtrip matrix --cell newest --out report/newest
      - if: ${{ !cancelled() }}
        run: >-
          uv run --no-project --with-editable .
          dsroundtrip explore --minutes 20 --with litdata --with datasets --with polars --with zstd --out report/explore
      - if: ${{ !cancelled() }}
        run: cat report/*/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: report

  # In each cell of `matrix --full`, and not only the newest, since a version mark has two sides.
  properties:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: astral-sh/setup-uv@v10.3.3
        with:
          python-version: "3.11"
          enable-cache: true
      - run: uvx nox -s properties
