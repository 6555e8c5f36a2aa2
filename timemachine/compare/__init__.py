"""Comparing two versions of a file: bytes in, plain values out.

The app asks through `worker.client`. In the worker process, `engine` has `readers` turn each version into
`content`, and hands both to `text`, `tables` or `pictures`. The answer is made of `values`.
"""
