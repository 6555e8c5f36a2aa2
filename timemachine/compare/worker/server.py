"""The worker process: it takes requests from the app, runs the engine on each, and replies."""

import gc
import os
import signal
import sys
import threading
import time
import traceback
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO

from msgspec import msgpack
from msgspec.structs import replace

from timemachine.compare import engine, limits
from timemachine.compare.edit.job import Refused
from timemachine.compare.edit.merge import merge
from timemachine.compare.edit.values import Merged, Refusal
from timemachine.compare.formats import kind_by_name
from timemachine.compare.limits import Unreadable
from timemachine.compare.readers import registry
from timemachine.compare.searchable import paragraphs_in
from timemachine.compare.values import Comparison, Kind, Status, gist_of
from timemachine.compare.worker.parsed import ParsedVersions
from timemachine.compare.worker.protocol import Reply, Request, Task, receive, send_reply
from timemachine.system.language import _
from timemachine.system.log import capture_logging
from timemachine.system.processes.limits import OUT_OF_MEMORY_EXIT, limit_memory, take_standard_streams

_NICE = 5
_LEASE_CHECK_SECONDS = 1
_KEPT_SECONDS = 120  # without a request


def serve_requests() -> None:
    """Answers requests from standard input, one at a time, until the parent process goes."""
    capture_logging()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the parent, whose exit ends this process
    if sys.platform != "win32":
        os.nice(_NICE)  # the window must stay quick meanwhile
    incoming, outgoing = take_standard_streams()
    requests: SimpleQueue[Request] = SimpleQueue()
    threading.Thread(target=_listen, args=(os.fdopen(incoming, "rb"), requests), daemon=True).start()
    replies = os.fdopen(outgoing, "wb")
    request = requests.get()
    limit_memory(request.memory_limit)
    # Comparing makes millions of small lists; collecting between requests instead is much faster.
    gc.disable()
    parsed, lease = ParsedVersions(), None
    while True:
        lease = request.lease or lease
        try:
            send_reply(replies, _answer(request, parsed.read if request.lease else registry.read))
        except MemoryError:
            os._exit(OUT_OF_MEMORY_EXIT)
        parsed.trim()
        gc.collect(1)
        request = _next_within(lease, requests, parsed) if lease else requests.get()


def _next_within(lease: bytes, requests: SimpleQueue[Request], parsed: ParsedVersions) -> Request:
    """Waits for a request. Only ending the process makes sure that nothing of a deleted version stays in it."""
    expiry = time.monotonic() + _KEPT_SECONDS
    while os.path.isdir(lease):
        try:
            return requests.get(timeout=_LEASE_CHECK_SECONDS)
        except Empty:
            if time.monotonic() > expiry:
                parsed.clear()
    os._exit(0)


def _listen(stream: IO[bytes], requests: SimpleQueue[Request]) -> None:
    """Queues incoming requests. It keeps reading during the work, so that the parent's death is noticed at once."""
    try:
        while True:
            requests.put(receive(stream, Request))
    except (EOFError, OSError):
        os._exit(0)


def _answer(request: Request, read: registry.Reader) -> Reply:
    before, after = (None if p is None else Path(os.fsdecode(p)) for p in (request.before, request.after))
    kind = kind_by_name(request.name)
    try:
        if request.task is Task.READ_WORDS:
            return _words_of(request)
        if request.task is Task.RENDER_PAGES:
            from timemachine.compare.pictures.pdf_pages import render_pair

            pages = render_pair(before, request.before_page, after, request.after_page)
            return Reply(Comparison(Kind.PDF, picture=pages))
        if request.task is Task.MERGE:
            assert before and after and request.today and request.selection
            merged = merge(request.name, after, Path(os.fsdecode(request.today)), before, request.selection)
            return Reply(merged.preview or Comparison(kind), merged=replace(merged, preview=None))
        if request.task is Task.EXPORT:
            from timemachine.compare.export.office import export_office

            assert before and after and request.export
            data, unmarked = export_office(request.name, before, after, request.export)
            return Reply(Comparison(kind, notes=unmarked), data=data)
        if request.task is Task.THUMBNAIL:
            from timemachine.compare.pictures.thumbnail import thumbnail

            assert after
            return Reply(Comparison(kind), data=thumbnail(request.name, after))
        if request.task is Task.EXTRACT:
            from timemachine.compare.extract import extract_of

            return Reply(
                Comparison(kind), data=msgpack.encode(extract_of(engine.content_of(request.name, after)))
            )
        result = engine.compare(
            request.name,
            before,
            after,
            previews=request.task is Task.COMPARE and not request.several,
            before_name=request.before_name,
            read=read,
        )
        if request.task is Task.SUMMARISE:
            return Reply(Comparison(result.kind, result.status), gist=gist_of(result))
        return Reply(result)
    except Refused as refusal:
        return Reply(Comparison(kind), traceback.format_exc(), Merged(refusals=[Refusal(str(refusal))]))
    except engine.VersionUnreadable as failure:
        return Reply(failure.comparison, traceback.format_exc())
    except Unreadable as problem:
        return Reply(problem.as_comparison(kind), traceback.format_exc())
    except MemoryError:
        return Reply(limits.out_of_memory().as_comparison(kind))
    except Exception as error:
        cause = _("This file could not be compared because of an unexpected error ({error}).")
        failed = Unreadable(Status.DAMAGED, cause.format(error=type(error).__name__))
        return Reply(failed.as_comparison(kind), traceback.format_exc())


def _words_of(request: Request) -> Reply:
    texts, traces, verdict = [], "", Comparison(Kind.TEXT)
    for path in request.several:
        name = os.path.basename(os.fsdecode(path))
        shown = _answer(
            replace(request, task=Task.COMPARE, name=name, before=path, after=path), registry.read_words
        )
        texts.append(paragraphs_in(shown.comparison))
        traces += shown.trace
        gc.collect(0)
        if shown.comparison.status is Status.TOO_LARGE:  # the app then starts a fresh process
            verdict = shown.comparison
    return Reply(verdict, traces, texts=texts)
