"""Fixtures for the servers that .ci/run starts. Without one, the tests that need it are skipped."""

import os
import uuid
from contextlib import contextmanager

import httpx
import pytest
from sqlalchemy import create_engine, make_url


@pytest.fixture
def cluster():
    with fresh_index() as variables:
        yield variables


@contextmanager
def fresh_index():
    """The variables of a fresh index on the cluster at TEST_ELASTICSEARCH_URL."""
    url = os.environ.get("TEST_ELASTICSEARCH_URL") or pytest.skip("needs a cluster: set TEST_ELASTICSEARCH_URL")
    index = f"test-{uuid.uuid4().hex[:12]}"
    yield {"ORBWEAVE_ELASTICSEARCH_URL": url, "ORBWEAVE_INDEX": index}
    with httpx.Client(base_url=url, timeout=60) as client:
        for name in client.get(f"/{index}*/_alias").json():
            client.delete(f"/{name}")
        client.delete(f"/_scripts/{index}")


@pytest.fixture
def postgres():
    with fresh_database() as variables:
        yield variables


@contextmanager
def fresh_database(encoding="UTF8"):
    """The variables of a fresh database on the server at TEST_DATABASE_URL."""
    url = os.environ.get("TEST_DATABASE_URL") or pytest.skip("needs PostgreSQL: set TEST_DATABASE_URL")
    name = f"test_{uuid.uuid4().hex[:12]}"
    server = create_engine(make_url(url).set(drivername="postgresql+psycopg"), isolation_level="AUTOCOMMIT")
    with server.connect() as db:
        db.exec_driver_sql(f"CREATE DATABASE {name} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
    yield {"ORBWEAVE_DATABASE_URL": make_url(url).set(database=name).render_as_string(hide_password=False)}
    with server.connect() as db:
        db.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")
    server.dispose()
