"""Running a history: a list of steps that one dataset goes through. The model is a plain list of its rows.

functions  what the steps call; `core/history.py` has the steps themselves
steps      the rows that a step writes, and what taking it can show
stored     the dataset that they work on
writing    write, append, overwrite and merge; `killing` ends a writer half way
deriving   datasets that are made from others in memory
delivery   epochs, ranks and resumes; `restarting` reads again in a new interpreter
playing    takes a history's steps in turn
variants   the functions that an adapter has for all this
trial      turns what was seen into differences

Standalone scripts copy all but the last two.
"""
