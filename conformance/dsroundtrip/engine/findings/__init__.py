"""From differences to findings.

attribution     the cause of each difference. `required_calls` holds a user's adapter to what that cause needs
minimise        the smallest case that shows it. `known_causes` says whether that is new
remedy          tries the cause's remedies on that case
building        groups differences into findings
user_rows       the counts and examples in a user's own rows; `variations` does that for `--like`
wording         a difference, in one line
"""
