"""Connecting AI agents, so that each of their runs can be undone."""

from dataclasses import dataclass
from functools import partial

from PySide6.QtWidgets import QWidget

from timemachine.agents import hook_check, install
from timemachine.agents.hook_call import NAMES
from timemachine.agents.install import Connection
from timemachine.errors import TimeMachineError
from timemachine.system.language import _
from timemachine.system.progress import Progress
from timemachine.ui.dialogs.basic import Dialog
from timemachine.ui.session import LatestJob, Session
from timemachine.ui.style.theme import theme
from timemachine.ui.widgets.basic import Button, Label, column, frame, row, set_role


@dataclass(frozen=True)
class _State:
    """What one agent's row shows."""

    connection: Connection | None  # none if its settings cannot be read
    problem: TimeMachineError | None = None


_Found = dict[str, _State]


class AgentsDialog(Dialog):
    """Lists the supported AI agents, each with a button that installs or removes our hook."""

    def __init__(self, parent: QWidget, session: Session) -> None:
        lead = _(
            "When a connected agent works in any protected folder, the folder is saved before its first change. "
            "Each run is one row in the timeline, and can be undone."
        )
        super().__init__(parent, _("AI agents"), lead, _("Close"), width=520)
        self._session = session
        self._found: _Found = {}
        self._loading = LatestJob(session)
        self.finished.connect(self._loading.abandon)
        self.states = {agent: Label(_("Looking…"), "small", wrap=True) for agent in NAMES}
        self.switches = {agent: Button(_("Connect"), partial(self._toggle, agent)) for agent in NAMES}
        self.body.setSpacing(8)
        for agent, name in NAMES.items():
            self.switches[agent].setEnabled(False)
            self.switches[agent].setMinimumWidth(theme().px(112))
            line = row(column(Label(name, "strong"), self.states[agent], spacing=0), self.switches[agent])
            line.setStretch(0, 1)
            self.body.addWidget(frame("rule"))
            self.body.addLayout(line)
        self.body.addWidget(frame("rule"))
        limits = _(
            "Your own edits during a run count as the run’s. Files that are not saved, "
            "and anything outside the folder, cannot be undone."
        )
        self.body.addWidget(Label(limits, "small", wrap=True))
        self.cancel_button.hide()
        self._loading.start(_load, self._show, self.show_problem)

    def _toggle(self, agent: str) -> None:
        wanted = self._found[agent].connection is not Connection.CONNECTED

        def work(_progress: Progress) -> None:
            install.set_connected(agent, wanted)

        def done(_result: None) -> None:
            state = _State(Connection.CONNECTED if wanted else Connection.NONE)
            self._show(self._found | {agent: state}, agent if wanted else None)

        def failed(problem: TimeMachineError) -> None:
            self._show(self._found)
            self.show_problem(problem)

        self.set_working(True)
        for switch in self.switches.values():
            switch.setEnabled(False)
        if wanted:
            self.states[agent].setText(_("Testing the hook…"))
        self._session.write(work, done, failed)

    def _show(self, found: _Found, just_connected: str | None = None) -> None:
        self._found = found
        words = {
            Connection.NONE: (_("Not connected"), _("Connect"), _("Connect {name}")),
            Connection.CONNECTED: (_("Connected"), _("Disconnect"), _("Disconnect {name}")),
            Connection.OUTDATED: (
                _("Its hook is out of date, or starts another copy of this app"),
                _("Reconnect"),
                _("Reconnect {name}"),
            ),
        }
        for agent, state in found.items():
            state_text, action, spoken = words[state.connection or Connection.NONE]
            if agent == just_connected:
                state_text = _("Connected. {next_step}").format(next_step=install.next_step(agent))
            self.states[agent].setText(str(state.problem or state_text))
            set_role(self.states[agent], "error" if state.problem else "small")
            self.switches[agent].set_label(action)
            self.switches[agent].setAccessibleName(spoken.format(name=NAMES[agent]))
            self.switches[agent].setEnabled(state.connection is not None)
        self.show_problem(None)


def _load(progress: Progress) -> _Found:
    found: _Found = {}
    for agent in NAMES:
        progress.stop_if_cancelled()
        found[agent] = _state_of(agent)
    return found


def _state_of(agent: str) -> _State:
    connection = None
    try:
        connection = install.connection(agent)
        if connection is Connection.CONNECTED:
            hook_check.check(agent)
    except TimeMachineError as error:  # shown in its row; the others can still be connected
        return _State(connection, error)
    return _State(connection)
