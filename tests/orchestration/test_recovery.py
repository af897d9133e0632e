"""A run whose process has died must not stop the schedules."""

import os
import time

import dagster as dg
import pytest

from gleanline.orchestration import build_definitions
from gleanline.orchestration.instance import fail_dead_runs, instance_folder
from tests.graph.estates import SHOP

SETTINGS = '[sources.shop]\npath = "estate"\n[dagster]\nschedule = "0 2 * * *"\n'


@pytest.fixture
def instance(estate):
    estate.write(SHOP).configure(SETTINGS)
    with dg.DagsterInstance.from_config(str(instance_folder(estate.workspace))) as instance:
        yield instance


def definitions(estate):
    return build_definitions(estate.folder, estate.home, prefix="")


def tick(estate, instance):
    return (
        definitions(estate).resolve_schedule_def("harvest_schedule").evaluate_tick(dg.build_schedule_context(instance))
    )


def start_a_run(estate, instance, when):
    """As the schedule would, and as if this process had begun it at that time."""
    (request,) = tick(estate, instance).run_requests
    run = instance.create_run_for_job(definitions(estate).resolve_job_def("harvest"), tags=request.tags)
    event = dg.DagsterEvent(dg.DagsterEventType.RUN_START.value, "harvest", pid=os.getpid())
    instance.handle_new_event(dg.EventLogEntry(None, 10, "", run.run_id, when, job_name="harvest", dagster_event=event))
    return run


def test_a_schedule_waits_for_its_run_but_not_for_ever(estate, instance):
    run = start_a_run(estate, instance, time.time())
    assert instance.run_monitoring_enabled
    fail_dead_runs(estate.workspace)
    assert run.run_id[:8] in tick(estate, instance).skip_message
    time.sleep(1.1)
    assert tick(estate.configure(f"{SETTINGS}max_run_hours = 0.00001"), instance).run_requests


def test_a_run_from_before_a_restart_is_failed(estate, instance):
    run = start_a_run(estate, instance, time.time() - 10**6)
    fail_dead_runs(estate.workspace)
    assert instance.get_run_by_id(run.run_id).is_failure
    assert tick(estate, instance).run_requests
