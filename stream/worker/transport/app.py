"""A Faust app cut down to one agent and the consumer of whole fetches."""

import logging
from collections.abc import Callable, Iterable
from typing import Any, cast

import faust
from faust.app import base
from faust.tables import TableManager
from faust.types import AppT, ConsumerT, Message
from mode import ServiceT

from stream.settings import Settings
from stream.worker.pace import Pace
from stream.worker.records import Fetch
from stream.worker.transport.consumer import FetchConsumer, FetchMessage
from stream.worker.transport.internals import StatelessApp
from stream.worker.transport.member import GroupMember

# After a SIGKILL, this much work is done twice.
COMMIT_SECONDS = 1.0


class _NoTables(TableManager):
    async def wait_until_tables_registered(self) -> None:
        """There are none. Faust would sleep for a second before it found that out."""

    async def wait_until_recovery_completed(self) -> bool:
        return False


class _Undecoded(faust.Schema[None, Fetch]):
    """A record that Faust failed to decode would stop the stream without a word."""

    def loads_value(self, app: AppT, message: Message, **_options: Any) -> Fetch:
        return cast(FetchMessage, message).fetch


class FetchApp(StatelessApp):
    # Or its running commentary would be logged as ours.
    logger = logging.getLogger("faust")

    class BootStrategy(base.BootStrategy):
        def server(self) -> Iterable[ServiceT]:
            """No web server, no leader or reply topics, and no producer that only queues."""
            return [self.app.consumer, self.app.agents, self.app.topics]

    def __init__(
        self, settings: Settings, member: GroupMember, fail: Callable[[BaseException], None]
    ) -> None:
        self._member = member
        self._pace = Pace(settings.batch_size, settings.batch_interval)
        self._fail = fail
        super().__init__(
            "atn",
            broker=[f"aiokafka://{address}" for address in settings.broker_list],
            broker_commit_interval=COMMIT_SECONDS,
            Schema=_Undecoded,
            topic_allow_declare=False,
            web_enabled=False,
            TableManager=_NoTables,
        )

    @property
    def fetches(self) -> FetchConsumer:
        return cast(FetchConsumer, self.consumer)

    def make_consumer(self, *arguments: Any, **options: Any) -> ConsumerT:
        return FetchConsumer(*arguments, member=self._member, pace=self._pace, fail=self._fail, **options)
