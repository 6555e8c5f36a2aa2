"""The `timemachine` command line.

`main` parses the arguments and loads the one module of `commands` that is needed. A command calls the engine
and answers through its `Context`, in text or in JSON, with the shared wording in `output`.
"""
