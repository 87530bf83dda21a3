# Copy this into .github/workflows/. It says on a pull request what its new pins do to your samples.
name: storage bump

on:
  pull_request:
    paths: [uv.lock] # Or your requirements file, poetry.lock or pylock.toml. Name it in PINS too.

permissions:
  contents: read

env:
  PINS: uv.lock
  # Where you install dsroundtrip from, such as a git URL. Write it here if forks send you pull requests, since their
  # runs may not see the repository's variables.
  SOURCE: ${{ vars.DSROUNDTRIP_SOURCE }}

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
      - run: uvx --from "${SOURCE:?Set SOURCE in this workflow}" dsroundtrip bump "../before/$PINS" "$PINS" --out report
      - name: Show the answer on the run's page
        if: ${{ !cancelled() }}
        run: |
          mkdir -p report
          [ -s report/summary.md ] || echo 'dsroundtrip gave no answer. The log of its run says why.' > report/summary.md
          cat report/summary.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: report
          path: report

  # Apart, so that the new releases never run beside a token that can write.
  comment:
    needs: bump
    # A fork's run has no such token. Its answer is on the run's page.
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: report
      # Every workflow comments as the same bot, so a hidden first line tells which comment is this one's.
      - name: Write or update the comment
        run: |
          export MARK="<!-- dsroundtrip-bump $PINS -->"
          { echo "$MARK"; head -c 60000 summary.md; } > comment.md
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith(env.MARK))) | .id'
          ids=$(gh api --paginate "repos/$GH_REPO/issues/$NUMBER/comments" --jq "$ours")
          if [ -n "$ids" ]; then
            gh api --method PATCH "repos/$GH_REPO/issues/comments/${ids%%[!0-9]*}" --field body=@comment.md
          else
            gh api --method POST "repos/$GH_REPO/issues/$NUMBER/comments" --field body=@comment.md
          fi
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
