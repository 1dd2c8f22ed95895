# Three sites under co.uk are three domains, and reverse lookups are no tunnel. No response codes, so no all-clear.
params: {min_subdomains: 2}
tables:
  dns:
    - {query: www.one.co.uk}
    - {query: www.two.co.uk}
    - {query: internationalisation.three.co.uk}
    - {query: 10.2.0.192.in-addr.arpa}
    - {query: 11.2.0.192.in-addr.arpa}
expect: {verdict: inconclusive, tunnels: [], failing_clients: [], odd_names: [], queries: 5, queries_examined: 3}
