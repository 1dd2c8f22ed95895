"""The real CloudWatch MCP server on standard input and output, with moto as its AWS. Run by that server's own Python.

An AWS client looks for a metadata service, so this refuses to start where there is any interface but loopback.
"""

import socket
import sys
import time

GROUP, EVENTS, PORT = "/synthetic/app", 250, 5000


def main():
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("This needs a network namespace that has loopback alone.")
    import boto3
    from awslabs.cloudwatch_mcp_server import server
    from moto.server import ThreadedMotoServer

    ThreadedMotoServer("127.0.0.1", PORT, verbose=False).start()
    logs = boto3.client("logs")
    logs.create_log_group(logGroupName=GROUP)
    logs.create_log_stream(logGroupName=GROUP, logStreamName="one")
    first = int(time.time()) - 1800
    events = [{"timestamp": (first + n // 2) * 1000, "message": str(n)} for n in range(EVENTS)]
    logs.put_log_events(logGroupName=GROUP, logStreamName="one", logEvents=events)
    server.main()


if __name__ == "__main__":
    main()
