server: opensearch-mcp-server-py
read_only: [SearchIndexTool, ListIndexTool, IndexMappingTool, GetShardsTool, CountTool]
tools:
  SearchIndexTool:
    mcp_args: {query_dsl: {track_total_hits: true}}
    response_adapter: embedded_json
    items_path: hits.hits
    # The tool's own size replaces the query's, and is 100 at most.
    pagination: {mode: offset, page_size: 100, offset_param: query_dsl.from, limit_param: size}
