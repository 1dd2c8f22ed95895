-- Functions for event kinds and log types. Each takes text, and is created only when an expression calls it.

-- NULL for a blank or a dash.
CREATE OR REPLACE TEMP MACRO present(v) AS CASE WHEN v NOT IN ('', '-') THEN v END;

-- The eight groups of an IPv6 address, as numbers.
CREATE OR REPLACE TEMP MACRO ipv6_groups(v) AS list_transform(
    list_filter(string_split(
        replace(v, '::', ':' || repeat('0:', 8 - len(regexp_extract_all(v, '[0-9a-f]+')))), ':'), lambda g: g <> ''),
    lambda g: TRY_CAST('0x' || g AS INTEGER));

-- RFC 5952's spelling of those groups, or the IPv4 address that they map.
CREATE OR REPLACE TEMP MACRO ipv6_text(n) AS CASE
    WHEN len(n) <> 8 OR list_count(n) <> 8 THEN NULL
    WHEN n[1:6] = [0, 0, 0, 0, 0, 65535] THEN concat_ws('.', n[7] // 256, n[7] % 256, n[8] // 256, n[8] % 256)
    ELSE list_transform([printf(':%x:%x:%x:%x:%x:%x:%x:%x:', n[1], n[2], n[3], n[4], n[5], n[6], n[7], n[8])], lambda t:
        regexp_replace(
            regexp_replace(t, coalesce(list_max(regexp_extract_all(t, ':0(?::0)+:')), 'none'), '::'),
            '^:([^:])|([^:]):$', '\1\2', 'g'))[1] END;

-- One spelling for an address: the first of a chain, with no port, brackets or zone. Other text is kept.
CREATE OR REPLACE TEMP MACRO address(v) AS CASE
    WHEN regexp_full_match(v, '[0-9.]+') THEN v
    WHEN trim(v) NOT IN ('', '-') THEN coalesce(list_transform(
        [regexp_extract(lower(v), '^\s*\[?(?:(?:[0:]+:ffff:)?(\d+\.\d+\.\d+\.\d+)\]?(?::\d+)?|([0-9a-f]*:[0-9a-f]*:[0-9a-f:]*)(?:%[\w.-]+)?(?:\](?::\d+)?)?)\s*(?:,|$)', ['four', 'six'])],
        lambda p: CASE WHEN p['four'] <> '' THEN p['four']
            WHEN p['six'] <> '' THEN list_transform([ipv6_groups(p['six'])], lambda n: ipv6_text(n))[1] END)[1], trim(v))
    END;

CREATE OR REPLACE TEMP MACRO addresses_in(v) AS list_transform(
    list_filter(regexp_extract_all(v, '[\w:.-]+'), lambda w:
        regexp_full_match(w, '(?i)([0:]+:ffff:)?\d{1,3}(\.\d{1,3}){3}|[0-9a-f:]*::[0-9a-f:]*|[0-9a-f]{1,4}(:[0-9a-f]{1,4}){7}')),
    lambda w: address(w));

-- Private, shared, loopback or link-local. Takes an address in its one spelling.
CREATE OR REPLACE TEMP MACRO is_private(v) AS regexp_matches(v,
    '^(10\.|127\.|192\.168\.|169\.254\.|172\.(1[6-9]|2\d|3[01])\.|100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7])\.|::1$|f[cd][0-9a-f]{2}:|fe[89ab][0-9a-f]:)');

-- The two parts of DOMAIN\name or name@domain, in lower case.
CREATE OR REPLACE TEMP MACRO windows_user(v) AS nullif(lower(regexp_extract(v, '^(?:.*\\)?(.[^@]*)', 1)), '');
CREATE OR REPLACE TEMP MACRO windows_domain(v) AS nullif(lower(regexp_replace(v, '^(.*)\\.*$|^.+@(.*)$|^.*$', '\1\2')), '');

-- 0x1a4 as 420. Other text is kept.
CREATE OR REPLACE TEMP MACRO decimal_text(v) AS
    CASE WHEN v ILIKE '0x%' THEN coalesce(CAST(TRY_CAST(v AS UBIGINT) AS VARCHAR), v) ELSE v END;

-- A 32-bit status as 0xc000006a or 0x0, from hexadecimal or signed decimal. Other text is kept.
CREATE OR REPLACE TEMP MACRO hex_code(v) AS coalesce(printf('0x%x', TRY_CAST(v AS BIGINT) & 4294967295), v);

-- NULL for the GUID of all zeros.
CREATE OR REPLACE TEMP MACRO guid(v) AS CASE WHEN regexp_full_match(v, '\{?[0-9a-fA-F-]{36}\}?')
    THEN nullif(lower(trim(v, '{}')), '00000000-0000-0000-0000-000000000000') ELSE present(v) END;

-- The last of a cell's values, whether they are a JSON list or lines.
CREATE OR REPLACE TEMP MACRO last_value_of(v) AS CASE
    WHEN starts_with(v, '["') THEN json_extract_string(TRY_CAST(v AS JSON), '$[#-1]')
    WHEN contains(v, chr(10)) THEN trim(string_split(v, chr(10))[-1]) ELSE v END;

-- Text from hexadecimal, with a space for each NUL. Other text is kept.
CREATE OR REPLACE TEMP MACRO hex_text(v) AS CASE WHEN regexp_full_match(v, '([0-9A-F]{2})+')
    THEN coalesce(trim(replace(try(decode(unhex(v))), chr(0), ' ')), v) ELSE v END;

-- A pattern's first group, or NULL.
CREATE OR REPLACE TEMP MACRO capture(v, pattern) AS nullif(regexp_extract(v, pattern, 1), '');

-- Also from (3)www(7)example(0).
CREATE OR REPLACE TEMP MACRO dns_name(v) AS present(lower(CASE
    WHEN starts_with(v, '(') THEN trim(regexp_replace(v, '\(\d+\)', '.', 'g'), '.')
    WHEN ends_with(v, '.') AND v <> '.' THEN rtrim(v, '.') ELSE v END));

CREATE OR REPLACE TEMP MACRO dns_type(v) AS CASE v WHEN '1' THEN 'A' WHEN '2' THEN 'NS' WHEN '5' THEN 'CNAME'
    WHEN '6' THEN 'SOA' WHEN '10' THEN 'NULL' WHEN '12' THEN 'PTR' WHEN '15' THEN 'MX' WHEN '16' THEN 'TXT'
    WHEN '28' THEN 'AAAA' WHEN '33' THEN 'SRV' WHEN '64' THEN 'SVCB' WHEN '65' THEN 'HTTPS' WHEN '252' THEN 'AXFR'
    WHEN '255' THEN 'ANY' WHEN '*' THEN 'ANY' ELSE upper(present(v)) END;

-- Windows adds 9000 to a response code, and has 9501 for a name with no record of that type.
CREATE OR REPLACE TEMP MACRO dns_rcode(v) AS CASE WHEN v IN ('0', '9501') THEN 'NOERROR'
    WHEN v IN ('1', '9001') THEN 'FORMERR' WHEN v IN ('2', '9002') THEN 'SERVFAIL' WHEN v IN ('3', '9003') THEN 'NXDOMAIN'
    WHEN v IN ('4', '9004') THEN 'NOTIMP' WHEN v IN ('5', '9005') THEN 'REFUSED' ELSE upper(present(v)) END;

CREATE OR REPLACE TEMP MACRO protocol_name(v) AS CASE v WHEN '6' THEN 'tcp' WHEN '17' THEN 'udp' WHEN '1' THEN 'icmp'
    WHEN '58' THEN 'icmp' WHEN '47' THEN 'gre' WHEN '50' THEN 'esp' WHEN '132' THEN 'sctp' ELSE lower(present(v)) END;
