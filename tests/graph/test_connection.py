import pytest

from gleanline.errors import GleanlineError, UsageError
from gleanline.graph.connection import connect, require_recent
from gleanline.settings.graph import Neo4jSettings
from tests.graph.estates import SHOP, harvest_and_load
from tests.support.servers import free_port


@pytest.mark.parametrize("scheme", ["http://", "", "bolt+routing://"])
def test_only_a_bolt_address_is_taken(scheme):
    settings = Neo4jSettings(uri=f"{scheme}127.0.0.1:{free_port()}", password="")
    with pytest.raises(UsageError, match="must look like neo4j://"), connect(settings):
        pass


def test_an_old_server_is_named():
    for agent in ("Neo4j/5.26.30", "Neo4j/5.27-aura", "Neo4j/2025.01.0"):
        require_recent(agent)
    with pytest.raises(UsageError, match=r"Neo4j/5\.9\.0.* 5\.26 or later"):
        require_recent("Neo4j/5.9.0")


def test_a_wrong_database_is_named(server):
    settings = Neo4jSettings(uri=server.uri, password=server.password, database="other")
    with pytest.raises(GleanlineError, match=r"Check neo4j\.database"), connect(settings):
        pass


def test_a_routing_address_loads(estate, server):
    done = harvest_and_load(estate.write(SHOP).configure(server.settings.replace("bolt://", "neo4j://")))
    assert server.run("RETURN COUNT { (:Lineage) } + COUNT { ()-->() }") == [(done.added,)]
