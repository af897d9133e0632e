"""The code location for the settings in the working directory: `dagster dev -m gleanline.orchestration.definitions`."""

from gleanline.orchestration.assembly import assemble
from gleanline.orchestration.cluster import executor
from gleanline.orchestration.site import Site

_site = Site.at()
defs = assemble(_site, executor(_site.workspace().settings.dagster))
