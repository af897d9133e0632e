"""A Celery worker for the settings in the working directory: `celery -A gleanline.orchestration.worker worker`."""

from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task

from gleanline.errors import GleanlineError
from gleanline.orchestration.cluster import broker_url, celery_options, check_cluster
from gleanline.settings import Workspace

try:
    _workspace = Workspace.load()
    check_cluster(_workspace)
except GleanlineError as error:
    raise SystemExit(f"gleanline: {error}") from None

app = make_app({"broker": broker_url(), "backend": broker_url()})  # type: ignore[no-untyped-call]
app.conf.update(celery_options(_workspace.settings.dagster))
execute_plan = create_task(app)  # type: ignore[no-untyped-call]
