"""The entry point of `timemachine hook AGENT`.

An agent calls it before every tool that it uses, so it loads the engine only when there is something to save.
"""

import json
import os
import sys
from contextlib import suppress

from timemachine.agents import hook_call
from timemachine.agents.hook_call import HookCall, Step
from timemachine.agents.hook_state import HookState
from timemachine.history.runs.markers import RunMarkers
from timemachine.system import places

HOME_FLAG = "--home"  # for an agent that is started without our TIMEMACHINE_HOME


def main(arguments: list[str]) -> int:
    """Handles one call. Always returns 0: an agent takes any other code for a refusal or a failure."""
    agent = arguments[0] if arguments else ""
    if arguments[1:2] == [HOME_FLAG] and arguments[2:]:
        os.environ["TIMEMACHINE_HOME"] = arguments[2]
    try:
        if agent in hook_call.NAMES and not sys.stdin.isatty():
            _handle(HookCall(agent, sys.stdin.buffer.read()))
        else:
            _explain()
    except BaseException as error:
        from timemachine.system.log import record_failure

        record_failure(f"The hook for {agent} failed", error)
    with suppress(OSError):  # the agent has gone
        sys.stdout.buffer.write(hook_call.answer(agent))
        sys.stdout.flush()
    return 0


def receipt() -> bytes:
    """The hook's answer to a test. It says where the hook would look for histories."""
    return json.dumps({"data_folder": os.path.normcase(os.path.realpath(places.data_folder()))}).encode()


def _handle(call: HookCall) -> None:
    if call.step is None:
        return
    if call.step is Step.CHECK:
        _answer_check()
        return
    markers = RunMarkers(call.owner)
    if call.step is Step.MAY_WRITE:
        is_handled = all(map(HookState(markers).covers, call.places)) and not markers.doubted.exists()
    else:
        is_handled = not call.opens_run and not markers.notes.exists()
    if not is_handled:
        from timemachine.agents.hook_runs import handle_call

        handle_call(call, markers)
    if call.step is Step.MAY_WRITE:
        markers.heard.touch(0o600)


def _answer_check() -> None:
    try:
        import timemachine.agents.hook_runs  # noqa: F401  # saving needs the engine, so it must load
    except Exception as error:
        print(error, file=sys.stderr)
        raise
    sys.stdout.buffer.write(receipt() + b"\n")


def _explain() -> None:
    from timemachine.system.language import _

    message = _(
        "This command is for an agent’s hooks, which give it JSON on standard input. "
        "Run “timemachine connect AGENT” with one of: {agents}."
    )
    print(message.format(agents=", ".join(hook_call.NAMES)), file=sys.stderr)
