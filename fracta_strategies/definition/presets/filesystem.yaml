server: "@modelcontextprotocol/server-filesystem"
read_only: [read_text_file, read_file, read_multiple_files, list_directory, directory_tree, search_files, get_file_info]
tools:
  read_text_file: {}
