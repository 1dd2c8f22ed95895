"""All that the platform may use beyond the public API. Each name is imported on first use.

This is no public API. It holds only names that the platform imports, which a test checks.
"""

from typing import TYPE_CHECKING

from fracta_strategies.util.lazy import lazy_names

if TYPE_CHECKING:
    # Describing and validating a strategy
    from fracta_strategies.analysis.dag import read_dag
    from fracta_strategies.analysis.summaries import details
    from fracta_strategies.analysis.validation import validate_directory

    # FalkorDB
    from fracta_strategies.connections.graph.client import (
        INT64,
        Graph,
        GraphConnectionError,
        GraphQueryError,
        GraphResultError,
        connect_graph,
    )
    from fracta_strategies.connections.graph.embedded import embedded_server
    from fracta_strategies.connections.graph.opener import DEFAULT_GRAPH, QUERY_SECONDS, open_graph
    from fracta_strategies.connections.graph.relay import (
        MAX_RELAYED_BYTES,
        GraphRequest,
        RelayedGraph,
        error_reply,
        result_reply,
    )

    # MCP servers and the gateway
    from fracta_strategies.connections.mcp.call_errors import CallNotDeliveredError, LoginRequiredError
    from fracta_strategies.connections.mcp.config_file import read_mcp_config
    from fracta_strategies.connections.mcp.connection import Connection, connect
    from fracta_strategies.connections.mcp.gateway import CAPTURE_HEADER, GatewayCaller
    from fracta_strategies.connections.mcp.oauth import describe_oauth_error
    from fracta_strategies.connections.mcp.payload import value_of
    from fracta_strategies.connections.mcp.servers import (
        INPUT_PREFIX,
        VARIABLE,
        LocalServer,
        RemoteServer,
        Server,
        expand_variables,
        variable_values,
    )
    from fracta_strategies.connections.mcp.tools import ToolReply

    # Finding and reading strategies, and YAML files
    from fracta_strategies.definition.binding import FieldMapping, SourceBinding, StringList
    from fracta_strategies.definition.contract import Column, Name, Param, Table, check_name
    from fracta_strategies.definition.discovery import LIBRARY, Roots, find_strategy, scan, strategy_directories
    from fracta_strategies.definition.files import (
        BINDING,
        CODE,
        CONTRACT,
        BindingFile,
        Definition,
        code_files,
        code_sha256,
        parse_binding,
        parse_contract,
        read_definition,
    )
    from fracta_strategies.definition.links import LINKS_OUTSIDE, leads_outside, own_file
    from fracta_strategies.definition.log_type_files import (
        LOG_TYPES,
        NO_LOG_TYPE,
        LogTypeFile,
        find_log_types,
        hash_for_kinds,
        log_types_by_kind,
        write_log_types,
    )
    from fracta_strategies.definition.params import check_params
    from fracta_strategies.definition.presets import find_preset
    from fracta_strategies.definition.template_values import TemplateValues
    from fracta_strategies.definition.yaml_file import Model, YamlDocument, parse_yaml, read_bounded, read_yaml
    from fracta_strategies.definition.yaml_tree import Location

    # Running a strategy
    from fracta_strategies.execution import database
    from fracta_strategies.execution.database import memory_bytes

    # Pages
    from fracta_strategies.execution.export import text_lines
    from fracta_strategies.execution.job import Environment, Job, RunObserver
    from fracta_strategies.execution.loader import loaded
    from fracta_strategies.execution.loading import load_table
    from fracta_strategies.execution.pipeline import execute
    from fracta_strategies.execution.plan import Plan, Sources, TablePlan, plan_tables
    from fracta_strategies.execution.profile import profile_table
    from fracta_strategies.execution.query import CompletedQuery, Query, QueryDefinition, execute_query, no_calls
    from fracta_strategies.execution.query_params import guessed_type
    from fracta_strategies.execution.query_tables import QueryTable
    from fracta_strategies.execution.result import bounded_warnings, failed, partial_warning
    from fracta_strategies.execution.statement import read_statement
    from fracta_strategies.execution.tables import PassedTables
    from fracta_strategies.report.layout import Layout
    from fracta_strategies.report.rendering import stylesheet, template_environment
    from fracta_strategies.report.views import run_view, scan_view
    from fracta_strategies.scaffold.query_case import sample_rows
    from fracta_strategies.scaffold.saved_query import strategy_files
    from fracta_strategies.scanning.collection import hidden_logs
    from fracta_strategies.scanning.pipeline import SIGMA_HUNT, ScanJob, calls_without_sources, run_scan
    from fracta_strategies.scanning.result import ScanResult, Skipped
    from fracta_strategies.staging.dataset import Dataset

    # Turning files, replies and rows into tables
    from fracta_strategies.staging.fetch.arguments import fetch_arguments
    from fracta_strategies.staging.fetch.discovery import Discovered, ToolDiscovery
    from fracta_strategies.staging.fetch.templates import check_templates, render
    from fracta_strategies.staging.locations import expand_location
    from fracta_strategies.staging.paths import MISSING, find
    from fracta_strategies.staging.pipeline import stage
    from fracta_strategies.staging.plan import FileSource, RowSource, StagingContext, StagingPlan
    from fracta_strategies.staging.sigma.rule_files import RuleFiles, read_rules
    from fracta_strategies.steps import steps_of

    # Test cases
    from fracta_strategies.testing.runner import CaseHost, run_cases
    from fracta_strategies.testing.yaml_text import yaml_text

    # Helpers shared by both packages
    from fracta_strategies.util import terminal
    from fracta_strategies.util.cypher import cypher_name
    from fracta_strategies.util.duration import Duration
    from fracta_strategies.util.http_client import http_request
    from fracta_strategies.util.json_values import count_fitting, jsonable, records, shorten, size_of
    from fracta_strategies.util.locks import exclusive_lock
    from fracta_strategies.util.scratch import scratch_folder
    from fracta_strategies.util.terminal import print_error, print_json, print_table, visible, warn
    from fracta_strategies.util.text import clip, counted, listing, nearest
    from fracta_strategies.util.validation_errors import describe_errors
else:
    __getattr__ = lazy_names(__file__)
