name: sigma-hunt
version: 1.0.0
description: >-
  Runs your Sigma rules on logs, and says which rules could not have matched.
  For the events behind a finding, run it again with `rule`.
tags: [hunt, sigma, windows, cloud, linux]

params:
  min_level: {default: medium, choices: [informational, low, medium, high, critical], description: The lowest level of rule to run.}
  rule: {description: "The id or title of one rule to run, whatever its level. It shows up to `limit` examples."}
  limit: {type: int, default: 20, min: 1, max: 5000, description: The most findings to list.}

requires:
  tables:
    events:
      description: Logs of any type, as they were saved.
      sigma: events
    rules:
      description: Sigma rules, as a file, a folder or an archive.
      sigma: rules
      columns:
        path: {description: Where the rule came from.}
        text: {description: Its YAML.}
