server: elastic/mcp-server-elasticsearch
read_only: [search, esql, list_indices, get_mappings, get_shards]
tools:
  search:
    # Without this, Elasticsearch stops counting at 10,000, and the server does not pass on that it did.
    mcp_args: {query_body: {track_total_hits: true}}
    response_adapter: embedded_json
    # The hits come without their sort values, so search_after cannot be used.
    pagination: {mode: offset, page_size: 1000, offset_param: query_body.from, limit_param: query_body.size}
  esql:
    response_adapter: embedded_json
    # ES|QL's default limit and its highest. No reply says that it was cut.
    row_cap: [1000, 10000]
