"""Sends plans to Neo4j, while the next ones are being made."""

from collections import Counter, deque
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor

import neo4j
from neo4j.exceptions import ConstraintError

from gleanline.graph.connection import Sessions
from gleanline.graph.creating import Write
from gleanline.graph.reconciling import Plan
from gleanline.graph.state import Lease


def write_plans(sessions: Sessions, lease: Lease, plans: Iterable[Plan], writers: int) -> Counter[str]:
    """The plans must not depend on each other. At most one waits for a writer, which bounds the memory."""
    done: Counter[str] = Counter()
    pending: deque[Future[None]] = deque()
    pool = ThreadPoolExecutor(writers)
    try:
        for plan in plans:
            if writes := list(plan.writes()):
                pending.append(pool.submit(_apply, sessions, lease, writes))
                done += plan.changes
            if len(pending) > writers:
                pending.popleft().result()
        for future in pending:
            future.result()
    finally:
        pool.shutdown(cancel_futures=True)
    return done


def _apply(sessions: Sessions, lease: Lease, writes: list[Write]) -> None:
    """The driver tries a transaction again only if it surely did not commit. Any other is left to the next load."""
    with sessions() as session:
        try:
            for write in writes:
                session.execute_write(_transact, lease, write)
                write.values.clear()  # the driver keeps them in a reference cycle, until the collector runs
        except ConstraintError:
            session.execute_write(lease.record)  # the usual cause: a later load has made that node
            raise


def _transact(transaction: neo4j.ManagedTransaction, lease: Lease, write: Write) -> None:
    transaction.run(write.statement, all=write.values).consume()
    lease.record(transaction)
