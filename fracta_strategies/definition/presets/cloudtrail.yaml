server: awslabs.cloudtrail-mcp-server
read_only: [lookup_events, lake_query, get_query_status, get_query_results, list_event_data_stores]
tools:
  lookup_events:
    items_path: events
    pagination:
      mode: cursor
      page_size: 50
      limit_param: max_results
      cursor_param: next_token
      next_cursor_path: next_token
      # A token is valid only with the very times that the first call came to, even from "1 day ago".
      pinned_args: {start_time: query_params.start_time, end_time: query_params.end_time}
  lake_query:
    mcp_args: {wait_for_completion: false}
    job:
      poll_tool: get_query_status
      poll_args: {query_id: "{{job.query_id}}"}
      state_path: query_status
      running: [QUEUED, RUNNING]
      done: FINISHED
      message_path: error_message
      results_tool: get_query_results
      results_args: {query_id: "{{job.query_id}}"}
      shared_args: region
    response_adapter: cloudtrail_lake
    items_path: query_result_rows
    pagination:
      mode: cursor
      page_size: 50
      limit_param: max_results
      cursor_param: next_token
      next_cursor_path: next_token
