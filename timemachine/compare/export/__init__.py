"""Writing a comparison as a file to send: `tracked` for Word, `marked` for Excel, and `page` for HTML.

The first two run in the worker process. Each says what it could not mark, and `scrub` takes out of Office files
what names this computer, fetches or runs.
"""
