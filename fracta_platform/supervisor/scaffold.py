"""`fracta init`: the files that a project starts with. None that exists is touched."""

from pathlib import Path

from fracta_platform.config.project import CONFIG_NAME, Project
from fracta_platform.errors import ConfigError

_STARTER = """\
# Every key is optional. After a change: fracta down && fracta up

# The MCP servers whose tools agents get, each as <server>.<tool>.
#mcp_servers:
#  servers:
#    files:
#      local:
#        command: npx
#        args: [-y, "@modelcontextprotocol/server-filesystem", logs]
#      tool_policy:
#        allow_only: [read_*, list_*]
#    siem:
#      remote:
#        url: https://siem.example/mcp
#        auth: {type: bearer, token: {env: SIEM_TOKEN}}

# Describe your logs once, by what each field means, and every strategy that fits them runs with no binding.
#sources:
#  sign-ins:
#    mcp_server: siem
#    mcp_tool: search
#    mcp_args: {index: sign-ins}
#    items_path: hits
#    fields: {source.ip: source_ip, event.outcome: login_outcome}

strategy:
  # Your own strategies. The shipped library is offered beside them.
  dir: strategies
  # Lets a strategy call backend tools through ctx.mcp.
  gateway_access: true
#  # The only folders from which strategy_run may read log files.
#  data_dirs: [logs]

# Both listen on this machine alone, and ask for a token even there.
#gateway:
#  listen: 127.0.0.1:8080
#control_plane_api:
#  listen: 127.0.0.1:9090

# What `fracta spawn` starts: claude, codex or opencode.
#agents:
#  default_runtime: claude
"""


def initialise(root: Path, config: Path | None = None) -> list[Path]:
    """Returns the new paths. The state folder has its own .gitignore, so the project's is left alone."""
    project, path, made = Project(root), config or root / CONFIG_NAME, []
    try:
        root.mkdir(parents=True, exist_ok=True)
        if not (path.exists() or path.is_symlink()):
            path.write_text(_STARTER, encoding="utf-8")
            made.append(path)
        if not (root / "strategies").exists():
            (root / "strategies").mkdir()
            made.append(root / "strategies")
    except OSError as error:
        raise ConfigError(f"cannot write {error.filename}: {error.strerror}.") from None
    _ = project.state_dir
    return made
