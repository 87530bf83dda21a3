"""Cells: real environments, resolved and built with uv, and cached for each user.

Making one: `building` is the way in. `resolving` finds the versions, `pin_check` holds the result against what was
asked for, and `cache` keeps it. `pythons` and `cpu_torch` choose the interpreter and torch's build. `bytecode` shares
what other environments have compiled.

Calling uv: `uv` runs it with the user's `indexes`, and `credentials` hides the secrets in their URLs.

What the user gives: `requirements` for one package, `pins/` for a project's files, and `sides` for the two of a bump.

Questions about a built one: `imports` and `advice`.
"""
