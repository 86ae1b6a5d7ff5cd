"""An MCP server that runs any SQL in the SQLite file that is named on its command line."""

import sqlite3
import sys
from contextlib import closing

from mcp.server import MCPServer

server = MCPServer("database")


@server.tool()
def execute_sql(query: str) -> str:
    with closing(sqlite3.connect(sys.argv[1], isolation_level=None)) as connection:
        return str(connection.execute(query).fetchall())


server.run()
