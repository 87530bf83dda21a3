# Copy this into .github/workflows/. It says on a pull request what its new pins do to your samples.
name: storage bump

on:
  pull_request:
    paths: [uv.lock] # Or your requirements file, or pylock.toml. Name it in PINS too.

permissions:
  contents: read

env:
  PINS: uv.lock
  UV_TORCH_BACKEND: cpu

jobs:
  bump:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: astral-sh/setup-uv@v10.3.3
        with:
          python-version: "3.11"
      # A pull request is checked out as a merge, whose first parent is the base branch.
      - run: git worktree add ../before HEAD^
      # Set the repository variable to where you install dsroundtrip from, such as a git URL.
      - run: uvx --from "$SOURCE" dsroundtrip bump "../before/$PINS" "$PINS" --out report
        env:
          SOURCE: ${{ vars.DSROUNDTRIP_SOURCE }}
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: report

  # Apart, so that the new releases never run beside a token that can write.
  comment:
    needs: bump
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: report
      - run: gh pr comment "$NUMBER" --body-file summary.md --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
