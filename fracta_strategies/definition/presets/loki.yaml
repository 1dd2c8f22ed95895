server: grafana/mcp-grafana
read_only: [query_loki_logs, query_loki_stats, query_loki_patterns, list_loki_label_names, list_loki_label_values]
tools:
  query_loki_logs:
    mcp_args: {startRfc3339: now-1h}  # the tool's own default
    response_adapter: loki
    items_path: data
    pagination:
      mode: time
      page_size: 100
      limit_param: limit
      start_param: startRfc3339
      end_param: endRfc3339
      time_path: timestamp
      time_unit: ms
