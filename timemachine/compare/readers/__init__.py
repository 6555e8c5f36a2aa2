"""One reader per file format: a path in, `content` values out. Loaded only in the worker process."""
