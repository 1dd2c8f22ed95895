"""What `sql:postgres` writes, read by a real PostgreSQL."""

import itertools

import psycopg
import pytest

from fracta_strategies.definition.contract import Param
from fracta_strategies.definition.template_values import TemplateValues
from fracta_strategies.staging.fetch.templates import render


@pytest.mark.parametrize("conforming", ["on", "off"])
def test_any_text_comes_back_however_the_server_reads_a_backslash(postgres, conforming):
    with psycopg.connect(postgres.new_database(), autocommit=True) as db:
        db.execute(f"SET standard_conforming_strings = {conforming}")
        for text in map("".join, itertools.product("n'\\\n$-", repeat=3)):
            query = render("SELECT {{p|sql:postgres}}", TemplateValues({"p": text}, {"p": Param()}))
            assert db.execute(query).fetchall() == [(text,)]
