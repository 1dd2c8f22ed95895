# CloudTrail records in OpenSearch, for cloudtrail-triage.
source_bindings:
  cloudtrail:
    preset: elasticsearch-mcp-server
    mcp_server: search
    mcp_args:
      index: cloudtrail-*
      body:
        query: {match_all: {}}
        # search_after skips rows that tie, so the last key must be unique, and mapped as a keyword.
        sort: [{eventTime: asc}, {eventID: asc}]
        track_total_hits: true
    max_rows: 1000000
    pagination:
      mode: cursor
      page_size: 2000
      limit_param: body.size
      cursor_param: body.search_after
      next_cursor_path: hits.hits.-1.sort
      total_path: hits.total.value
