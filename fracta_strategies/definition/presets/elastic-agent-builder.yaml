server: Elastic Agent Builder
read_only: [platform_core_execute_esql, platform_core_list_indices, platform_core_get_index_mapping]
tools:
  platform_core_execute_esql:
    # Without a limit, the tool keeps 100 rows, whatever the query's own LIMIT. Elasticsearch gives 10,000 at most.
    mcp_args: {limit: 10000}
    response_adapter: agent_builder
    items_path: values
    columns_path: columns
    # No reply says that it was cut. Versions without `limit` leave ES|QL its default of 1,000.
    row_cap: [limit, 1000, 10000]
