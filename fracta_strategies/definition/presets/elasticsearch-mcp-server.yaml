server: elasticsearch-mcp-server
read_only: [search_documents, get_document, list_indices, get_index]
tools:
  search_documents:
    mcp_args: {body: {track_total_hits: true}}
    items_path: hits.hits
    # search_after would reach past 10,000 rows, but needs a sort by a unique key, which only the user knows.
    pagination: {mode: offset, page_size: 1000, offset_param: body.from, limit_param: body.size}
